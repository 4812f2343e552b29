/* 10,000 short threads compress once, and again from a destructor. Memory must not grow. */
#include "host.h"

enum { BATCH = 8, THREADS = 10000, FIRST_THREADS = 400, GROWTH_LIMIT = 4 << 20 };
static pthread_key_t key;
static ZSTD_CCtx *contexts[BATCH];

static void at_thread_exit(void *context)
{
    host_compress(context, 1);
}

static void *work(void *context)
{
    host_compress(context, 1);
    CHECK(pthread_setspecific(key, context) == 0);
    return NULL;
}

static void run_threads(int count)
{
    pthread_t threads[BATCH];
    for (; count > 0; count -= BATCH) {
        for (int i = 0; i < BATCH; i++)
            threads[i] = start_thread(work, contexts[i]);
        for (int i = 0; i < BATCH; i++)
            join_thread(threads[i]);
    }
}

int main(void)
{
    pthread_attr_t small;
    host_start();
    CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 256 << 10) &&
          !pthread_setattr_default_np(&small) && !pthread_key_create(&key, at_thread_exit));
    for (int i = 0; i < BATCH; i++)
        contexts[i] = static_context();
    run_threads(FIRST_THREADS);
    long before = resident_bytes();
    run_threads(THREADS - FIRST_THREADS);
    CHECK(resident_bytes() - before < GROWTH_LIMIT);
    return host_finish();
}
