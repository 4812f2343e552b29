#include "cli/launch/attach/tracee.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, EPOLL_PWAIT2 = 441, HIGHEST_PRIORITY = -20 };

/* Released before they had stopped. They may hold a lock that a borrowed thread will need. */
static struct ct_tracee *stragglers;
static size_t straggler_count;

struct job {
    bool (*work)(void *);
    void *argument;
    bool result;
};

static void *run_job(void *argument)
{
    struct job *job = argument;
    /* The host waits for us, so we should not wait for its other threads. It may be refused. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), HIGHEST_PRIORITY);
    job->result = job->work(job->argument);
    free(stragglers);
    stragglers = NULL;
    straggler_count = 0;
    return NULL;
}

bool ct_run_as_tracer(bool (*work)(void *), void *argument)
{
    struct job job = { work, argument, false };
    sigset_t stops, before;
    pthread_t thread;
    sigemptyset(&stops);
    sigaddset(&stops, SIGCHLD);
    sigaddset(&stops, SIGTSTP); /* Ctrl-Z would leave the host stopped */
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    int error = pthread_create(&thread, NULL, run_job, &job);
    if (error)
        ct_fail("cannot start a thread: %s", strerror(error));
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return job.result;
}

static bool has_ended(pid_t id)
{
    struct ct_task_status status;
    return !ct_read_task_status(id, &status) || ct_has_ended(&status);
}

void ct_tracee_interrupt(struct ct_tracee *tracee)
{
    if (ct_machine_hides_restarts && !ct_read_sleep(tracee->id, &tracee->state.sleep))
        tracee->state.sleep = (struct ct_sleep){ .number = -1 };
    ptrace(PTRACE_INTERRUPT, tracee->id, 0, 0);
}

int ct_tracee_seize(struct ct_tracee *tracee, const struct ct_host *host, pid_t id)
{
    for (size_t i = 0; i < straggler_count; i++) {
        if (stragglers[i].id == id) {
            *tracee = stragglers[i];
            stragglers[i] = stragglers[--straggler_count];
            return 0;
        }
    }
    *tracee = (struct ct_tracee){ .host = host, .id = id };
    if (ptrace(PTRACE_SEIZE, id, 0, PTRACE_O_TRACESYSGOOD) != 0) {
        int error = errno;
        return has_ended(id) ? -ESRCH : -error;
    }
    tracee->phase = CT_TRACEE_RUNNING;
    ct_tracee_interrupt(tracee);
    return 0;
}

bool ct_explain_failed_seize(struct ct_host *host, pid_t id, int error)
{
    struct ct_task_status status, tracer;
    if (ct_read_task_status(id, &status) && status.tracer &&
        ct_read_task_status(status.tracer, &tracer))
        return ct_host_fail(host, "it is already traced by %s (%d). Detach that first", tracer.name,
                            tracer.process);
    return ct_host_fail(host,
                        "no permission: ptrace says \"%s\". A seccomp filter or a security module "
                        "may forbid it to us, or a debugger that we cannot see is attached",
                        strerror(-error));
}

static bool transfer_registers(enum __ptrace_request request, struct ct_tracee *tracee)
{
    struct iovec registers = { &tracee->state.registers, sizeof tracee->state.registers };
    return ptrace(request, tracee->id, NT_PRSTATUS, &registers) == 0;
}

bool ct_tracee_set_registers(struct ct_tracee *tracee, const struct user_regs_struct *registers)
{
    tracee->state.registers = *registers;
    return transfer_registers(PTRACE_SETREGSET, tracee);
}

/* These fail with EINTR after any stop, though no handler has run. Sockets do if they can time out.
 */
static bool fails_when_stopped(long number)
{
    static const long numbers[] = {
#ifdef SYS_epoll_wait
        SYS_epoll_wait,
#endif
        SYS_epoll_pwait,  EPOLL_PWAIT2,       SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop,
        SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4, SYS_connect,
        SYS_read,         SYS_readv,          SYS_recvfrom,        SYS_recvmsg, SYS_recvmmsg,
        SYS_write,        SYS_writev,         SYS_sendto,          SYS_sendmsg, SYS_sendmmsg,
        SYS_sendfile,     SYS_splice
    };
    for (size_t i = 0; i < CT_COUNT(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static void note_stop(struct ct_tracee *tracee, int status)
{
    int signal = status & 0xff;
    bool is_event = status >> 8;
    tracee->phase = CT_TRACEE_STOPPED;
    tracee->signal = is_event || signal == SYSTEM_CALL_STOP ? 0 : signal;
    tracee->is_in_group_stop = is_event && signal != SIGTRAP;
    tracee->state.is_rewound = false;
    if (transfer_registers(PTRACE_GETREGSET, tracee) && !tracee->is_in_group_stop &&
        fails_when_stopped(ct_machine_system_call(tracee->host, &tracee->state).number) &&
        ct_machine_undo_interruption(tracee->host, &tracee->state))
        transfer_registers(PTRACE_SETREGSET, tracee);
}

/* A main thread that has ended is not reported while others live. */
static void look_for_stop(struct ct_tracee *tracee)
{
    const int options = WEXITED | WSTOPPED | WNOHANG | __WALL;
    siginfo_t event = { 0 };
    if (waitid(P_PID, (id_t)tracee->id, &event, options | WNOWAIT) != 0) {
        tracee->phase = CT_UNTRACED;
    } else if (event.si_pid && event.si_code == CLD_TRAPPED) {
        note_stop(tracee, event.si_status);
    } else if (event.si_pid) {
        waitid(P_PID, (id_t)tracee->id, &event, options);
        tracee->phase = CT_UNTRACED;
    }
}

static void release_stragglers(void)
{
    for (size_t i = straggler_count; i-- > 0;) {
        look_for_stop(&stragglers[i]);
        if (stragglers[i].phase == CT_TRACEE_RUNNING)
            continue;
        ct_tracee_release(&stragglers[i]);
        stragglers[i] = stragglers[--straggler_count];
    }
}

bool ct_tracee_await(struct ct_tracee *tracee, uint64_t deadline_ns)
{
    enum { LONGEST_SLEEP_NS = 5000000 };
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGCHLD);
    while (tracee->phase == CT_TRACEE_RUNNING) {
        release_stragglers();
        look_for_stop(tracee);
        uint64_t now = ct_now_ns();
        if (tracee->phase != CT_TRACEE_RUNNING || now >= deadline_ns)
            break;
        struct timespec sleep = { .tv_nsec = (long)CT_MIN(deadline_ns - now, LONGEST_SLEEP_NS) };
        if (sigtimedwait(&stops, NULL, &sleep) < 0 && has_ended(tracee->id)) {
            look_for_stop(tracee);
            tracee->phase = CT_UNTRACED;
        }
    }
    return tracee->phase == CT_TRACEE_STOPPED;
}

static void go_on(enum __ptrace_request request, struct ct_tracee *tracee)
{
    if (tracee->phase != CT_TRACEE_STOPPED)
        return;
    /* It fails only for a thread that has been killed. */
    ptrace(request, tracee->id, 0, (uintptr_t)tracee->signal);
    tracee->phase = request == PTRACE_DETACH ? CT_UNTRACED : CT_TRACEE_RUNNING;
}

bool ct_tracee_reveal_restart(struct ct_tracee *tracee, uint64_t deadline_ns)
{
    go_on(PTRACE_SYSCALL, tracee);
    if (!ct_tracee_await(tracee, deadline_ns) || tracee->signal)
        return false;
    ptrace(PTRACE_INTERRUPT, tracee->id, 0, 0);
    go_on(PTRACE_CONT, tracee);
    return ct_tracee_await(tracee, deadline_ns);
}

void ct_tracee_resume(struct ct_tracee *tracee)
{
    go_on(PTRACE_CONT, tracee);
}

static bool has_handler_to_run(const struct ct_tracee *tracee)
{
    struct ct_task_status status;
    uint64_t taken = tracee->signal ? ct_signal_bit(tracee->signal) : 0;
    return ct_read_task_status(tracee->id, &status) &&
           ((status.pending & ~status.blocked) | taken) & status.caught;
}

void ct_tracee_release(struct ct_tracee *tracee)
{
    if (tracee->phase == CT_TRACEE_RUNNING) {
        stragglers = ct_check_alloc(reallocarray(stragglers, straggler_count + 1, sizeof *tracee));
        stragglers[straggler_count++] = *tracee;
        tracee->phase = CT_UNTRACED;
    }
    if (tracee->phase == CT_TRACEE_STOPPED && tracee->state.is_rewound &&
        has_handler_to_run(tracee)) {
        ct_machine_interrupt(&tracee->state);
        transfer_registers(PTRACE_SETREGSET, tracee);
    }
    go_on(PTRACE_DETACH, tracee);
}
