#include "cli/support/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/support/messages.h"

/* As a shell has them. */
enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, SIGNALLED = 128 };

static sigset_t held, original_mask;
static struct sigaction original_child_action;

void ct_block_signals(void)
{
    /* Job control stops and resumes the whole group, which must include us. */
    static const int left_alone[] = { SIGTSTP, SIGTTIN, SIGTTOU };
    sigfillset(&held);
    for (size_t i = 0; i < sizeof left_alone / sizeof *left_alone; i++)
        sigdelset(&held, left_alone[i]);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    /* If SIGCHLD came to us ignored, the command's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &original_child_action);
}

static _Noreturn void become_command(char **argv, int error_pipe)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    execvp(argv[0], argv);
    int error = errno;
    bool told = write(error_pipe, &error, sizeof error) == sizeof error;
    _exit(told && error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

/* The terminal signals the whole group, so the command has had those already. */
static bool should_pass_on(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code == SI_USER || signal->si_code == SI_QUEUE || signal->si_code == SI_TKILL)
        return signal->si_pid != child && signal->si_pid != getpid();
    /* A hang-up goes only to a session's leader, and an inherited alarm only to us. */
    return (signal->si_signo == SIGHUP && getsid(0) == getpid()) || signal->si_signo == SIGALRM;
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * CT_NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static void wait_for(struct ct_child *child)
{
    struct rusage usage = { 0 };
    while (wait4(child->pid, &child->wait_status, WNOHANG, &usage) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&held, &signal) > 0 && should_pass_on(&signal, child->pid))
            kill(child->pid, signal.si_signo);
    }
    child->cpu_ns = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
}

bool ct_run_child(char **argv, struct ct_child *child)
{
    int error_pipe[2], error = 0;
    *child = (struct ct_child){ .wait_status = W_EXITCODE(CANNOT_EXECUTE, 0) };
    if (pipe2(error_pipe, O_CLOEXEC) != 0 || (child->pid = fork()) < 0)
        return ct_error("cannot start %s: %s", argv[0], strerror(errno));
    if (child->pid == 0)
        become_command(argv, error_pipe[1]);
    close(error_pipe[1]);
    bool failed = read(error_pipe[0], &error, sizeof error) > 0;
    close(error_pipe[0]);
    wait_for(child);
    return !failed || ct_error("cannot run %s: %s", argv[0], strerror(error));
}

int ct_exit_like(const struct ct_child *child)
{
    if (!WIFSIGNALED(child->wait_status))
        return WEXITSTATUS(child->wait_status);
    int number = WTERMSIG(child->wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the command's */
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    return SIGNALLED + number;
}
