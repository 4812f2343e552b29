#include "cli/launch/scan/permission.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compiler.h"
#include "cli/launch/scan/tasks.h"
#include "cli/support/strings.h"

enum { OWN_PROCESSES_ALLOWED = 2 };

int ct_perf_event_open(struct perf_event_attr *attributes, pid_t thread, int cpu)
{
    attributes->size = sizeof *attributes;
    long fd = syscall(SYS_perf_event_open, attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

static int try_event(pid_t thread, bool with_kernel, uint64_t read_format)
{
    struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_CPU_CLOCK,
                                          .read_format = read_format,
                                          .disabled = true,
                                          .exclude_kernel = !with_kernel };
    int fd = ct_perf_event_open(&attributes, thread, CT_MAX(sched_getcpu(), 0));
    return fd < 0 ? fd : close(fd);
}

static bool is_filtered(void)
{
    return ct_task_status(getpid(), "Seccomp") > 0;
}

/* A filter may kill for the call, so a child goes first. It signals nobody when it ends. */
static bool survives_call(void)
{
    pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        try_event(0, false, 0);
        _exit(0);
    }
    int status;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child && !status;
}

struct ct_permission ct_find_permission(void)
{
    int error = is_filtered() && !survives_call() ? -EPERM : try_event(0, false, 0);
    if (error)
        return (struct ct_permission){ .error = error };
    return (struct ct_permission){ .samples_kernel = !try_event(0, true, 0),
                                   .samples_whole_cpus = !try_event(-1, true, 0),
                                   .counts_lost_records = !try_event(0, false, CT_FORMAT_LOST) };
}

static long paranoia(void)
{
    char text[32] = "";
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    bool is_known = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return is_known ? strtol(text, NULL, 10) : OWN_PROCESSES_ALLOWED;
}

char *ct_explain_refusal(int error)
{
    long level = paranoia();
    bool is_denied = error == -EACCES || error == -EPERM;
    if (is_denied && level > OWN_PROCESSES_ALLOWED)
        return ct_asprintf(
            "kernel.perf_event_paranoid is %ld. `sysctl kernel.perf_event_paranoid=2` "
            "allows your own processes, and root or CAP_SYS_ADMIN allows all.",
            level);
    if ((is_denied || error == -ENOSYS) && is_filtered())
        return ct_asprintf("a seccomp filter forbids perf_event_open. Give a container CAP_PERFMON "
                           "(`--cap-add PERFMON`), or add the call to a unit's SystemCallFilter.");
    if (is_denied)
        return ct_asprintf("perf_event_open is denied, although kernel.perf_event_paranoid is %ld. "
                           "Give the command CAP_PERFMON, or allow perf_event in the SELinux or "
                           "AppArmor policy.",
                           level);
    if (error == -ENOBUFS)
        return ct_asprintf("too little memory may be locked. Raise " CT_LOCKED_MEMORY_LIMITS ".");
    if (error == -EMFILE)
        return ct_asprintf("too few descriptors are allowed. Raise `ulimit -n`.");
    if (error == -ENOSYS || error == -ENOENT || error == -ENODEV)
        return ct_asprintf("this kernel has no perf events. It needs CONFIG_PERF_EVENTS.");
    return ct_asprintf("perf_event_open: %s.", strerror(-error));
}

char *ct_explain_refused_process(int error, pid_t pid)
{
    if (error == -ESRCH)
        return ct_asprintf("no such process");
    if (error != -EACCES && error != -EPERM)
        return ct_explain_refusal(error);
    return ct_asprintf("it %s. Scan it as root, or with CAP_PERFMON and CAP_SYS_PTRACE.",
                       ct_task_status(pid, "Uid") != (long)getuid()
                           ? "belongs to another user"
                           : "has privileges, or has forbidden tracing");
}
