#include "cli/launch/foreground.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compiler.h"
#include "cli/launch/witness.h"
#include "cli/support/child.h"
#include "cli/support/messages.h"

static sigset_t blocked;
/* What we inherited, and so what the command must get. */
static sigset_t original_mask;
static struct sigaction original_sigchld;

void ct_block_signals(void)
{
    /* Job control stops and resumes the whole group, which must include us. */
    static const int job_control[] = { SIGTSTP, SIGTTIN, SIGTTOU };
    sigfillset(&blocked);
    for (size_t i = 0; i < CT_COUNT(job_control); i++)
        sigdelset(&blocked, job_control[i]);
    sigprocmask(SIG_BLOCK, &blocked, &original_mask);
    sigaction(SIGCHLD, NULL, &original_sigchld);
}

static void exec_with_original_signals(char *const *argv, const void *witness)
{
    /* What the group was sent before the fork has missed the command, and must be passed on. */
    ct_witness_forget_all(witness);
    sigaction(SIGCHLD, &original_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    execvp(argv[0], argv);
}

static bool should_pass_on(const siginfo_t *signal, pid_t child, const struct ct_witness *witness)
{
    if (ct_is_sent_by_process(signal)) {
        bool command_has_it =
            ct_witness_saw(witness, signal->si_signo) && getpgid(child) == getpgrp();
        return !command_has_it && signal->si_pid != child && signal->si_pid != getpid();
    }
    /* Signals from the terminal go to the whole group, so the command has had them already. */
    /* A hang-up goes only to a session's leader, and an inherited alarm only to us. */
    return (signal->si_signo == SIGHUP && getsid(0) == getpid()) || signal->si_signo == SIGALRM;
}

bool ct_run_in_foreground(char **argv, struct ct_child *child, const struct ct_chore *chore)
{
    const struct timespec interval = { .tv_nsec = chore ? (long)chore->interval_ns : 0 };
    struct ct_witness witness;
    ct_witness_start(&witness);
    int error = ct_child_start(child, argv, exec_with_original_signals, &witness);
    while (!error && !ct_child_wait(child, WNOHANG) && (!chore || chore->run(chore->context))) {
        siginfo_t signal;
        if (sigtimedwait(&blocked, &signal, chore ? &interval : NULL) > 0 &&
            should_pass_on(&signal, child->pid, &witness))
            kill(child->pid, signal.si_signo);
    }
    ct_witness_end(&witness);
    return !error || ct_error("cannot %s %s: %s", child->pid < 0 ? "start" : "run", argv[0],
                              strerror(-error));
}

int ct_exit_like(const struct ct_child *child)
{
    if (WIFSIGNALED(child->wait_status)) {
        int number = WTERMSIG(child->wait_status);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the command's */
        signal(number, SIG_DFL);
        raise(number);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
    }
    return ct_child_exit_status(child);
}
