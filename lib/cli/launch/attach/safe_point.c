#include "cli/launch/attach/safe_point.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "cli/support/stop_signals.h"

enum { STOP_WAIT_MS = 100, PATIENCE_MS = 200, REST_US = 200, ROOM_ON_STACK = 8 << 10 };
enum { EPOLL_PWAIT2 = 441, GET_RSEQ_CONFIGURATION = 0x420f };

enum place { IN_HOST, IN_GLIBC, IN_VDSO, IN_LOADER_OR_ALLOCATOR, IN_LIBRARY };

static bool has_own_malloc(const struct ct_runtime *runtime)
{
    return runtime->allocator.range.size &&
           runtime->allocator.range.start == runtime->program.range.start;
}

static enum place place_of(const struct ct_safe_point_search *search, uintptr_t pc)
{
    const struct ct_runtime *runtime = search->runtime;
    if (ct_range_holds(runtime->libc.range, pc) || ct_range_holds(runtime->libpthread.range, pc))
        return IN_GLIBC;
    if (ct_range_holds(runtime->vdso.range, pc))
        return IN_VDSO;
    if (ct_range_holds(runtime->loader.range, pc) ||
        (ct_range_holds(runtime->allocator.range, pc) && !has_own_malloc(runtime)))
        return IN_LOADER_OR_ALLOCATOR;
    return ct_range_holds(search->library, pc) ? IN_LIBRARY : IN_HOST;
}

/* A call for input, output or time. malloc and the loader sleep only in plain FUTEX_WAIT. */
static bool is_hosts_own_business(const struct ct_safe_point_search *search,
                                  struct ct_system_call call, uintptr_t pc)
{
    static const long numbers[] = {
#ifdef SYS_epoll_wait
        SYS_epoll_wait,      SYS_poll,          SYS_select,
        SYS_pause,
#endif
        SYS_epoll_pwait,     EPOLL_PWAIT2,      SYS_ppoll,
        SYS_pselect6,        SYS_nanosleep,     SYS_clock_nanosleep,
        SYS_restart_syscall, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
        SYS_wait4,           SYS_waitid,        SYS_accept,
        SYS_accept4,         SYS_connect,       SYS_read,
        SYS_readv,           SYS_recvfrom,      SYS_recvmsg,
        SYS_recvmmsg,        SYS_write,         SYS_writev,
        SYS_sendto,          SYS_sendmsg,       SYS_semop,
        SYS_semtimedop,      SYS_msgrcv,        SYS_mq_timedreceive,
        SYS_flock,           SYS_fcntl,         SYS_openat,
        SYS_io_getevents,    SYS_io_uring_enter
    };
    /* Before glibc 2.34, conditions wait so too, but in a library of their own. */
    if (call.number == SYS_futex)
        return ((int)call.second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ||
               (call.was_asleep && ct_range_holds(search->runtime->libpthread.range, pc));
    for (size_t i = 0; i < CT_COUNT(numbers); i++)
        if (numbers[i] == call.number)
            return true;
    return false;
}

/* A goroutine's stack, or a coroutine's, may end right below its pointer. */
static bool has_room_on_stack(const struct ct_host *host, const struct ct_tracee *tracee)
{
    uintptr_t sp = ct_machine_sp(&tracee->state);
    const struct ct_mapping *stack = ct_host_mapping_at(host, sp);
    if (stack && strcmp(stack->path, "[stack]") == 0)
        return true;
    return stack && sp - stack->range.start >= ROOM_ON_STACK &&
           ct_range_holds(stack->range, ct_machine_thread_pointer(tracee->id, &tracee->state) - 1);
}

/* The kernel would not abort a sequence that we have taken the thread out of. */
static bool is_in_restartable_sequence(const struct ct_host *host, const struct ct_tracee *tracee)
{
    struct {
        uint64_t area;
        uint32_t size, signature, flags, padding;
    } registered = { 0 };
    struct {
        uint64_t version_and_flags;
        struct ct_range code;
    } sequence;
    syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, tracee->id, sizeof registered, &registered);
    return registered.area &&
           ct_host_read(host, ct_host_word(host, registered.area + sizeof(uint64_t)), &sequence,
                        sizeof sequence) &&
           ct_range_holds(sequence.code, ct_machine_pc(&tracee->state));
}

static size_t skip_frames(const struct ct_safe_point_search *search,
                          const struct ct_remote_stack *stack, size_t next, unsigned places)
{
    while (next < stack->depth && places >> place_of(search, stack->frames[next]) & 1)
        next++;
    return next;
}

/*
 * From the innermost frame, a safe stack has a little of glibc, then the host's code, and then
 * only what started the thread. glibc between two frames of the host may be in the middle of
 * anything.
 */
static bool has_safe_stack(const struct ct_safe_point_search *search,
                           const struct ct_tracee *tracee, bool is_asleep, bool is_in_call)
{
    enum { STARTING_FRAMES = 2 };
    struct ct_remote_stack stack;
    ct_unwind_tracee(search->unwinder, tracee, &stack);
    size_t in_vdso = skip_frames(search, &stack, 0, 1 << IN_VDSO);
    size_t host = skip_frames(search, &stack, in_vdso, 1 << IN_GLIBC);
    size_t start =
        skip_frames(search, &stack, host, 1 << IN_HOST | (is_asleep ? 1 << IN_LIBRARY : 0));
    size_t entry = skip_frames(search, &stack, start, 1 << IN_GLIBC);
    if (stack.crosses_signal || !stack.depth || entry - start > STARTING_FRAMES ||
        skip_frames(search, &stack, entry, 1 << IN_HOST) != stack.depth || stack.depth - entry > 1)
        return false;
    if (is_asleep)
        return true;
    if (start == host || host - in_vdso > (is_in_call || in_vdso))
        return false;
    if (!is_in_call && has_own_malloc(search->runtime) &&
        ct_range_holds(search->runtime->program.range, stack.frames[host]))
        return false;
    /* Where unwind data ends, as at a JIT's code, the rest is unknown. That is the last resort. */
    return entry > start || ct_now_ns() - search->start_ns > PATIENCE_MS * CT_NS_PER_MS;
}

static bool is_at_safe_point(const struct ct_safe_point_search *search,
                             const struct ct_tracee *tracee)
{
    uintptr_t pc = ct_machine_pc(&tracee->state);
    struct ct_system_call call = ct_machine_system_call(search->host, &tracee->state);
    bool is_in_call = is_hosts_own_business(search, call, pc);
    enum place place = place_of(search, pc);
    if (tracee->signal || tracee->is_in_group_stop || place == IN_LOADER_OR_ALLOCATOR ||
        (!is_in_call && (place == IN_GLIBC || call.was_asleep)))
        return false;
    return has_room_on_stack(search->host, tracee) &&
           !is_in_restartable_sequence(search->host, tracee) &&
           has_safe_stack(search, tracee, is_in_call && call.was_asleep, is_in_call);
}

/* Where the kernel keeps the time that is left, and not in the registers. */
static bool may_go_on_by_restart(struct ct_system_call call)
{
    return call.was_asleep && (call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep ||
                               call.number == SYS_futex);
}

static bool try_thread(struct ct_safe_point_search *search, struct ct_tracee *tracee, pid_t id)
{
    int error = ct_tracee_seize(tracee, search->host, id);
    if (error)
        return error != -ESRCH && ct_explain_failed_seize(search->host, id, error);
    search->stops++;
    uint64_t deadline_ns = ct_now_ns() + STOP_WAIT_MS * CT_NS_PER_MS;
    bool is_stopped = ct_tracee_await(tracee, deadline_ns);
    if (is_stopped && ct_machine_hides_restarts && !tracee->signal &&
        may_go_on_by_restart(ct_machine_system_call(search->host, &tracee->state)))
        is_stopped = ct_tracee_reveal_restart(tracee, deadline_ns);
    if (is_stopped && is_at_safe_point(search, tracee))
        return true;
    ct_tracee_release(tracee);
    return false;
}

/* The newest threads come first, since the main one is the likeliest to be missed. */
static bool try_each_thread(struct ct_safe_point_search *search, struct ct_tracee *tracee,
                            struct ct_ids tasks, char state)
{
    struct ct_task_status status;
    for (size_t i = 0; i < tasks.count && !search->host->failure[0]; i++) {
        pid_t id = tasks.ids[tasks.count - 1 - (search->turn + i) % tasks.count];
        if (ct_read_task_status(id, &status) && status.state == state &&
            try_thread(search, tracee, id)) {
            search->turn += i + 1;
            return true;
        }
    }
    return false;
}

/* On a busy machine each stop takes long, and it is their number that gives a chance. */
static bool should_give_up(const struct ct_safe_point_search *search)
{
    enum { USUAL_SECONDS = 5, MOST_SECONDS = 30, ENOUGH_STOPS = 5000 };
    uint64_t seconds = (ct_now_ns() - search->start_ns) / CT_NS_PER_SECOND;
    return ct_stop_requested() ||
           seconds >= (search->stops < ENOUGH_STOPS ? MOST_SECONDS : USUAL_SECONDS);
}

bool ct_stop_at_safe_point(struct ct_safe_point_search *search, struct ct_tracee *tracee)
{
    struct ct_host *host = search->host;
    while (!host->failure[0] && ct_host_is_same(host)) {
        if (should_give_up(search))
            return ct_host_fail(host,
                                "none of its threads came to a point where it is safe to load "
                                "a library. Try again, or start it with `comptrace run`");
        ct_host_read_maps(host);
        ct_remote_unwinder_refresh(search->unwinder);
        struct ct_ids tasks = ct_list_tasks(host->pid);
        /* A sleeping thread is missed least. One in an uninterruptible sleep would not stop. */
        bool found = try_each_thread(search, tracee, tasks, 'S') ||
                     try_each_thread(search, tracee, tasks, 'R');
        free(tasks.ids);
        if (found && ct_host_is_same(host))
            return true;
        if (found)
            ct_tracee_release(tracee);
        usleep(REST_US);
    }
    return ct_host_fail(host, CT_HOST_IS_GONE);
}
