/* A handler compresses, on a stack of its own, while the program is in zstd or malloc. */
#include "host.h"

#include <sys/time.h>

enum { TICKS = 1500 };
static ZSTD_CCtx *handler_context;
static volatile sig_atomic_t ticks;

static void on_tick(int number)
{
    (void)number;
    int saved_errno = errno;
    host_compress(handler_context, 1);
    if (++ticks < TICKS)
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 100 }, NULL);
    errno = saved_errno;
}

static void run_ticks(int flags)
{
    ticks = 0;
    CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick, .sa_flags = flags },
                    NULL) == 0);
    raise(SIGALRM); /* so the very first call is made in a handler */
    while (ticks < TICKS) {
        void *volatile blocks[16];
        for (size_t i = 0; i < COUNT(blocks); i++)
            blocks[i] = malloc(100 + 400 * i);
        host_compress(NULL, 1);
        for (size_t i = 0; i < COUNT(blocks); i++)
            free(blocks[i]);
    }
}

int main(void)
{
    char above_the_calls[1 << 16];
    host_start();
    handler_context = static_context();
    CHECK(sigaltstack(&(stack_t){ .ss_sp = above_the_calls, .ss_size = sizeof above_the_calls },
                      NULL) == 0);
    run_ticks(0);
    run_ticks(SA_ONSTACK);
    return host_finish();
}
