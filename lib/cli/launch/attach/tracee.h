/*
 * One thread under ptrace. Nothing here needs the command to live on: a stop is only peeked at, so
 * the kernel still delivers its signal, and no trap is ever set.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_TRACEE_H
#define CT_CLI_LAUNCH_ATTACH_TRACEE_H

#include "cli/launch/attach/machine.h"

enum ct_tracee_phase { CT_UNTRACED, CT_TRACEE_RUNNING, CT_TRACEE_STOPPED };

struct ct_tracee {
    const struct ct_host *host;
    pid_t id;
    enum ct_tracee_phase phase;
    /* While it is stopped. */
    int signal; /* that it was about to take, or 0 */
    bool is_in_group_stop;
    struct ct_thread_state state;
};

/*
 * Runs `work` in a thread of its own. When that ends, the kernel lets go of whatever it still
 * traces, such as a thread that never came to a stop.
 */
bool ct_run_as_tracer(bool (*work)(void *), void *argument);

/* Asks the thread to stop. Returns 0 or -errno, which is -ESRCH if it has ended. */
int ct_tracee_seize(struct ct_tracee *tracee, const struct ct_host *host, pid_t id);
void ct_tracee_interrupt(struct ct_tracee *tracee);
/* Until a time of ct_now_ns. Returns whether it is stopped; if it has ended, it is untraced. */
bool ct_tracee_await(struct ct_tracee *tracee, uint64_t deadline_ns);
/* For a machine that hides restarts: lets a sleep begin again, and stops the thread once more. */
bool ct_tracee_reveal_restart(struct ct_tracee *tracee, uint64_t deadline_ns);

bool ct_tracee_set_registers(struct ct_tracee *tracee, const struct user_regs_struct *registers);
/* Both pass on `signal`. The first does nothing unless it is stopped. */
void ct_tracee_resume(struct ct_tracee *tracee);
/* One that has not stopped yet is let go during a later wait, as soon as it has. */
void ct_tracee_release(struct ct_tracee *tracee);

/* Fails the host, with the cause of a failed ct_tracee_seize. */
bool ct_explain_failed_seize(struct ct_host *host, pid_t id, int error);

#endif
