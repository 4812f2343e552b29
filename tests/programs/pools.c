/*
 * pools NAME...   A thread of each name makes one call, all from the same stack, and then so does
 * the main thread. The thread of the first name compresses 1,000 bytes, the second 2,000, and so
 * on.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <zstd.h>

enum { STEP = 1000, MOST_THREADS = 32 };

struct job {
    const char *name;
    size_t size;
};

static void *work(void *context)
{
    static const char input[STEP * MOST_THREADS];
    char output[STEP];
    const struct job *job = context;
    if ((job->name && prctl(PR_SET_NAME, job->name) != 0) ||
        ZSTD_isError(ZSTD_compress(output, sizeof output, input, job->size, 1)))
        abort();
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc && i < MOST_THREADS; i++) {
        struct job job = { argv[i], STEP * (size_t)i };
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, &job) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return work(&(struct job){ NULL, 1 }) != NULL;
}
