/* An ordinary program, with threads and a child, that the Makefile builds in awkward ways. */
#include "host.h"

static void *work(void *unused)
{
    host_compress(NULL, 100);
    return unused;
}

int main(void)
{
    host_start();
    pthread_t thread = start_thread(work, NULL);
    work(NULL);
    join_thread(thread);
    pid_t child = host_fork();
    if (child == 0) {
        host_compress(NULL, 7);
        exit(0);
    }
    CHECK(host_wait(child) == 0);
    return host_finish();
}
