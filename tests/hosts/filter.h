/* The seccomp filters of the hosts that have one. Each kills the process for clock_gettime. */
#ifndef FILTER_H
#define FILTER_H

#include "host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define ANSWER(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define ON(call, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), ANSWER(verdict)
#define ALLOW(call) ON(call, SECCOMP_RET_ALLOW)

/* What doc/hosts.md lists, and what the host needs to report and end. */
#define ALLOW_PROMISED                                                                             \
    LOAD_NUMBER, ALLOW(SYS_rt_sigprocmask), ALLOW(SYS_write), ALLOW(SYS_exit_group)

enum filter { ONE_THREAD, MANY_THREADS, WITH_CLOCK, ALL_BUT_CLOCK };

static inline struct sock_fprog *filter_program(enum filter filter)
{
    static struct sock_filter one_thread[] = { ALLOW_PROMISED, ANSWER(SECCOMP_RET_KILL_PROCESS) };
    static struct sock_filter many_threads[] = { ALLOW_PROMISED, ALLOW(SYS_futex), ALLOW(SYS_mmap),
                                                 ANSWER(SECCOMP_RET_KILL_PROCESS) };
    static struct sock_filter with_clock[] = { ALLOW_PROMISED, ALLOW(SYS_clock_gettime),
                                               ANSWER(SECCOMP_RET_KILL_PROCESS) };
    static struct sock_filter all_but_clock[] = { LOAD_NUMBER,
                                                  ON(SYS_clock_gettime, SECCOMP_RET_KILL_PROCESS),
                                                  ANSWER(SECCOMP_RET_ALLOW) };
    static struct sock_fprog programs[] = {
        [ONE_THREAD] = { COUNT(one_thread), one_thread },
        [MANY_THREADS] = { COUNT(many_threads), many_threads },
        [WITH_CLOCK] = { COUNT(with_clock), with_clock },
        [ALL_BUT_CLOCK] = { COUNT(all_but_clock), all_but_clock },
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return &programs[filter];
}

static inline void install_by_prctl(enum filter filter)
{
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter_program(filter)) == 0);
}

static inline long install_by_syscall(enum filter filter, unsigned long flags)
{
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, filter_program(filter));
}

#endif
