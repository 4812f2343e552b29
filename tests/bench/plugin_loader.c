/* plugin_loader PLUGIN ARGUMENT...: runs host.c as a plugin, which brings its codecs along. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*start)(int, char **) = plugin ? (int (*)(int, char **))dlsym(plugin, "main") : NULL;
    return start ? start(argc - 1, argv + 1) : 2;
}
