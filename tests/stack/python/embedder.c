/* A program that runs the Python in the library that its first argument names. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!python) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*run)(int, char **);
    *(void **)&run = dlsym(python, "Py_BytesMain");
    return run(argc - 2, argv + 2);
}
