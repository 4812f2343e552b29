/*
 * Forks, with and without handlers, while one thread holds the loader's lock and two are inside
 * the unwinder. No child may wait for a lock that it inherited.
 */
#include "host.h"

#include <alloca.h>
#include <link.h>
#include <semaphore.h>

enum { CHILDREN = 100 };
static atomic_bool stop;
static sem_t lock_wanted, lock_held;

/* A realigned frame is beyond the stack cache, so each sample from here runs libunwind. */
static NOINLINE void compress_realigned(ZSTD_CCtx *context, size_t size)
{
    _Alignas(256) volatile char aligned[256];
    volatile char *room = alloca(size);
    aligned[0] = room[0] = 1;
    host_compress(context, aligned[0]);
}

static void *keep_compressing(void *context)
{
    while (!stop)
        compress_realigned(context, 1 + *host_total % 7);
    return NULL;
}

static int hold_the_lock(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    sem_post(&lock_held);
    usleep(2000);
    return 1;
}

static void *keep_locking(void *unused)
{
    for (int i = 0; i < CHILDREN; i++) {
        CHECK(sem_wait(&lock_wanted) == 0);
        dl_iterate_phdr(hold_the_lock, NULL);
    }
    return unused;
}

int main(void)
{
    host_start();
    sem_init(&lock_wanted, 0, 0);
    sem_init(&lock_held, 0, 0);
    ZSTD_CCtx *context = static_context();
    pthread_t threads[] = { start_thread(keep_locking, NULL),
                            start_thread(keep_compressing, static_context()),
                            start_thread(keep_compressing, static_context()) };
    for (size_t i = 0; i < CHILDREN; i++) {
        sem_post(&lock_wanted);
        CHECK(sem_wait(&lock_held) == 0);
        pid_t child = i % 2 ? fork() : _Fork();
        if (child == 0) {
            alarm(HANG_SECONDS);
            compress_realigned(context, 1 + i);
            host_compress(context, 5);
            _exit(0);
        }
        CHECK(host_wait(child) == 0);
    }
    stop = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
    return host_finish();
}
