#include "cli/launch/attach/seccomp_filters.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "cli/launch/attach/tracee.h"
#include "cli/support/memory.h"

#if defined(__x86_64__)
#define THIS_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define THIS_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define WAY_OUT "Start it with `comptrace run`, or use `comptrace scan`"

/* From the best to the worst. */
enum verdict { ALLOWS, MAY_FAIL, MAY_KILL };

struct needed_call {
    const char *name;
    uint32_t number;
    enum verdict worst; /* that does no harm */
};

/* clang-format off */
#define NEEDED(name) { #name, SYS_##name, ALLOWS }
#define TRIED(name) { #name, SYS_##name, MAY_FAIL }

/* Those of the agent, the loader, malloc, libunwind and the library. doc/attach.md has the same list. */
static const struct needed_call needed_calls[] = {
    NEEDED(rt_sigprocmask), NEEDED(rt_sigreturn), NEEDED(getpid), NEEDED(gettid), NEEDED(tgkill),
    NEEDED(memfd_create), NEEDED(mremap), NEEDED(munmap), NEEDED(close),
    TRIED(mmap), TRIED(mprotect), TRIED(madvise), TRIED(brk), TRIED(openat), TRIED(read),
    TRIED(pread64), TRIED(pwrite64), TRIED(lseek), TRIED(newfstatat), TRIED(fstat), TRIED(getcwd),
    TRIED(getrandom), TRIED(geteuid), TRIED(prlimit64), TRIED(futex), TRIED(sched_yield),
    TRIED(sched_getaffinity), TRIED(clock_gettime), TRIED(restart_syscall), TRIED(mincore),
    TRIED(msync), TRIED(sysinfo),
#ifdef SYS_readlink
    TRIED(readlink),
#else
    TRIED(readlinkat),
#endif
};
/* clang-format on */
static const struct needed_call thread_name_call = TRIED(prctl);

/* The accumulator, on the ways that lead to an instruction. */
struct knowledge {
    bool is_reached, is_known;
    uint32_t value;
};

static void reach(struct knowledge *each, size_t count, size_t target, struct knowledge now)
{
    if (target >= count)
        return;
    now.is_known &=
        !each[target].is_reached || (each[target].is_known && each[target].value == now.value);
    each[target] = now;
}

static enum verdict verdict_of(uint32_t action)
{
    action &= SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ? ALLOWS
           : action == SECCOMP_RET_ERRNO                            ? MAY_FAIL
                                                                    : MAY_KILL;
}

static bool passes_test(struct sock_filter step, uint32_t value)
{
    switch (BPF_OP(step.code)) {
    case BPF_JEQ:
        return value == step.k;
    case BPF_JGT:
        return value > step.k;
    case BPF_JGE:
        return value >= step.k;
    default:
        return value & step.k;
    }
}

static struct knowledge after_step(struct sock_filter step, struct knowledge now, uint32_t number)
{
    if (step.code == (BPF_LD | BPF_W | BPF_ABS)) {
        now.is_known = step.k < offsetof(struct seccomp_data, instruction_pointer);
        now.value = step.k == offsetof(struct seccomp_data, nr) ? number : THIS_ARCHITECTURE;
    } else if (step.code == (BPF_ALU | BPF_AND | BPF_K)) {
        now.value &= step.k;
    } else {
        now.is_known = false;
    }
    return now;
}

/* A filter jumps only forwards, so one pass follows every way through it. */
static enum verdict judge(const struct sock_filter *steps, size_t count, uint32_t number)
{
    struct knowledge *each = ct_check_alloc(calloc(count, sizeof *each));
    enum verdict worst = ALLOWS;
    each[0].is_reached = true;
    for (size_t i = 0; i < count; i++) {
        struct sock_filter step = steps[i];
        struct knowledge now = each[i];
        if (!now.is_reached)
            continue;
        if (BPF_CLASS(step.code) == BPF_RET) {
            worst = CT_MAX(worst, BPF_RVAL(step.code) == BPF_K ? verdict_of(step.k) : MAY_KILL);
        } else if (BPF_CLASS(step.code) != BPF_JMP) {
            reach(each, count, i + 1, after_step(step, now, number));
        } else if (BPF_OP(step.code) == BPF_JA) {
            reach(each, count, i + 1 + step.k, now);
        } else {
            bool is_decided = now.is_known && BPF_SRC(step.code) == BPF_K;
            if (!is_decided || passes_test(step, now.value))
                reach(each, count, i + 1 + step.jt, now);
            if (!is_decided || !passes_test(step, now.value))
                reach(each, count, i + 1 + step.jf, now);
        }
    }
    free(each);
    return worst;
}

static bool allows(struct ct_host *host, const struct sock_filter *steps, size_t count,
                   const struct needed_call *call)
{
    enum verdict verdict = judge(steps, count, call->number);
    return verdict <= call->worst ||
           ct_host_fail(host, "its seccomp filter %s %s. " WAY_OUT,
                        verdict == MAY_KILL ? "might kill it for calling" : "forbids", call->name);
}

static bool check_stopped_thread(struct ct_host *host, pid_t id, bool reads_thread_names)
{
    static struct sock_filter steps[BPF_MAXINSNS];
    for (uintptr_t index = 0; !host->failure[0]; index++) {
        long count = ptrace(PTRACE_SECCOMP_GET_FILTER, id, index, steps);
        if (count <= 0 && (errno == ENOENT || errno == ESRCH))
            return true;
        if (count <= 0)
            return ct_host_fail(
                host, "it has a seccomp filter that might kill it, and reading that takes "
                      "CAP_SYS_ADMIN, and no filter on us. If it allows the calls that "
                      "the manual lists, as Docker's does, add --trust-seccomp");
        for (size_t i = 0; i < CT_COUNT(needed_calls); i++)
            allows(host, steps, (size_t)count, &needed_calls[i]);
        if (reads_thread_names)
            allows(host, steps, (size_t)count, &thread_name_call);
    }
    return false;
}

bool ct_check_seccomp_filters(struct ct_host *host, pid_t id, bool reads_thread_names)
{
    struct ct_tracee tracee;
    int error = ct_tracee_seize(&tracee, host, id);
    if (error)
        return error == -ESRCH || ct_explain_failed_seize(host, id, error);
    if (!ct_tracee_await(&tracee, ct_now_ns() + CT_NS_PER_SECOND))
        return tracee.phase == CT_UNTRACED ||
               ct_host_fail(host, "a thread would not stop, so its seccomp filter cannot be read");
    bool is_allowed = check_stopped_thread(host, id, reads_thread_names);
    ct_tracee_release(&tracee);
    return is_allowed;
}
