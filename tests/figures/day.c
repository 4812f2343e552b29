/* day (PLUGIN SITES CALLS)...: one day of a service, which runs each plugin of its release. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = 1; i + 2 < argc; i += 3) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        if (!plugin)
            return 1;
        ((void (*)(int, int))dlsym(plugin, "work"))((int)strtol(argv[i + 1], NULL, 10),
                                                    (int)strtol(argv[i + 2], NULL, 10));
    }
    return 0;
}
