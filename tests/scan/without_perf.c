/* without-perf refuse|kill COMMAND...: as under Docker's filter, or under systemd's. */
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    uint32_t action = strcmp(argv[1], "kill") == 0 ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(EPERM);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (seccomp_rule_add(filter, action, SCMP_SYS(perf_event_open), 0) == 0 &&
        seccomp_load(filter) == 0)
        execvp(argv[2], argv + 2);
    return 126;
}
