/*
 * A host that has no libpthread until a plugin brings it. It uses zlib, since zstd would bring one
 * at the start. It is built twice: as the program, and with -DPLUGIN.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { CALLS = 20, SIZE = 1000, THREADS = 3 };

static void *work(void *unused)
{
    static const unsigned char input[SIZE];
    for (int call = 0; call < CALLS; call++) {
        unsigned char output[SIZE];
        if (compress(output, &(uLongf){ sizeof output }, input, sizeof input) != Z_OK)
            abort();
    }
    return unused;
}

#ifdef PLUGIN

void work_in_threads(void);

void work_in_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

#else

int main(int count, char **arguments)
{
    work(NULL);
    if (count != 2 || dlopen("libpthread.so.0", RTLD_NOW | RTLD_NOLOAD))
        return 1;
    ((void (*)(void))dlsym(dlopen(arguments[1], RTLD_NOW), "work_in_threads"))();
    work(NULL);
    printf("bytes %d\n", (THREADS + 2) * CALLS * SIZE);
    return 0;
}

#endif
