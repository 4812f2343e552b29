/* Children compress and then end with no destructors: by SIGKILL, _exit and exec. */
#include "host.h"

#include <grp.h>

enum { CALLS_AFTER_EXEC = 30 };

static pid_t fork_and_compress(int calls)
{
    pid_t child = host_fork();
    if (child == 0)
        host_compress(NULL, calls);
    return child;
}

int main(int argc, char **argv)
{
    host_start();
    if (argc > 1) {
        host_compress(NULL, CALLS_AFTER_EXEC);
        return 9;
    }
    pid_t child = fork_and_compress(100);
    if (child == 0)
        raise(SIGKILL);
    CHECK(host_wait(child) == W_EXITCODE(0, SIGKILL));

    if ((child = fork_and_compress(200)) == 0)
        _exit(7);
    CHECK(host_wait(child) == W_EXITCODE(7, 0));

    if ((child = fork_and_compress(400)) == 0) {
        if (geteuid() == 0)
            CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
        CHECK(execl("/proc/self/exe", argv[0], "again", (char *)NULL) != -1);
    }
    CHECK(host_wait(child) == W_EXITCODE(9, 0));
    host_count((uint64_t)CALLS_AFTER_EXEC * INPUT_SIZE);
    return host_finish();
}
