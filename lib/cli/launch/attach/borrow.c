#include "cli/launch/attach/borrow.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/os.h"

enum { ALIGNMENT = 64, SET_IDS_SIGNAL = 33 };

static size_t agent_size(void)
{
    return ct_in_agent(0, ct_agent_end);
}

/* An earlier agent's fork handler may be registered, so that code must stay as it is. */
static bool is_free_or_ours(const struct ct_host *host, uintptr_t place)
{
    const size_t head = sizeof(struct ct_agent_head);
    uint8_t bytes[CT_PAGE];
    return ct_host_read(host, place, bytes, agent_size()) &&
           (memcmp(bytes, CT_AGENT_MAGIC, strlen(CT_AGENT_MAGIC)) != 0 ||
            memcmp(bytes + head, ct_agent_start + head, agent_size() - head) == 0);
}

static uintptr_t place_in(const struct ct_host *host, const struct ct_host_object *object)
{
    uintptr_t page_size = CT_MAX(ct_host_auxv(host, AT_PAGESZ), CT_PAGE);
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        uintptr_t end = object->bias + segment->p_vaddr + segment->p_memsz;
        uintptr_t place = (end + 15) & ~(uintptr_t)15, room = -end & (page_size - 1);
        const struct ct_mapping *mapping = ct_host_mapping_at(host, place);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            place - end + agent_size() <= room && mapping && mapping->is_executable &&
            !mapping->is_shared && is_free_or_ours(host, place))
            return place;
    }
    return 0;
}

bool ct_find_agent_place(struct ct_host *host, const struct ct_runtime *runtime, uintptr_t *place)
{
    const struct ct_host_object *permanent[] = { &runtime->libc, &runtime->loader,
                                                 &runtime->program, &runtime->allocator };
    for (size_t i = 0; i < CT_COUNT(permanent); i++)
        if ((*place = place_in(host, permanent[i])))
            return true;
    return ct_host_fail(host,
                        "neither it nor its libc has %zu spare bytes after its code. Start it with "
                        "`comptrace run`",
                        agent_size());
}

static bool install_agent(const struct ct_host *host, uintptr_t place)
{
    struct ct_agent_head head;
    return (ct_host_read(host, place, &head, sizeof head) &&
            memcmp(head.magic, CT_AGENT_MAGIC, sizeof head.magic) == 0) ||
           ct_host_write(host, place, ct_agent_start, agent_size());
}

/* One that does nothing, should it arrive. Any program must expect a stray SIGURG. */
static int choose_pause_signal(pid_t id)
{
    static const int ignored_by_default[] = { SIGURG, SIGWINCH, SIGCHLD };
    struct ct_task_status status = { 0 };
    ct_read_task_status(id, &status);
    for (size_t i = 0; i < CT_COUNT(ignored_by_default); i++)
        if (!((status.caught | status.pending) & ct_signal_bit(ignored_by_default[i])))
            return ignored_by_default[i];
    return status.ignored & ct_signal_bit(SIGPIPE) ? SIGPIPE : SIGURG;
}

bool ct_borrow(struct ct_borrowed_thread *thread)
{
    struct ct_tracee *tracee = &thread->tracee;
    struct ct_parcel *parcel = &thread->parcel;
    int signal = choose_pause_signal(tracee->id);
    /* Another thread's setuid waits for our handler, with a lock that dlopen needs. */
    *parcel = (struct ct_parcel){
        .blocked_signals = ~(ct_signal_bit(signal) | ct_signal_bit(SET_IDS_SIGNAL)),
        .pause_signal = (uint64_t)signal,
        .errno_function = parcel->errno_function,
        .dlerror_offset = parcel->dlerror_offset,
        .descriptor = -1,
    };
    thread->original = tracee->state;
    thread->call_count = 0;
    size_t size =
        ct_machine_resume_state(thread->host, tracee->id, &tracee->state, thread->resume_state);
    uintptr_t address = thread->parcel_address =
        (ct_machine_sp(&tracee->state) - CT_RED_ZONE - size - sizeof *parcel) &
        -(uintptr_t)ALIGNMENT;
    if (size && !install_agent(thread->host, thread->agent))
        ct_host_fail(thread->host, "the kernel does not let us change its code; see "
                                   "proc_mem.force_override. Start it with `comptrace run`");
    else if (size && ct_host_write(thread->host, address, parcel, sizeof *parcel) &&
             ct_host_write(thread->host, address + sizeof *parcel, thread->resume_state, size))
        return true;
    ct_tracee_release(tracee);
    return false;
}

size_t ct_add_call(struct ct_borrowed_thread *thread, struct ct_remote_call call)
{
    size_t index = thread->call_count++;
    if (!call.result_address)
        call.result_address = CT_IN_PARCEL(thread, results) + index * sizeof(uintptr_t);
    thread->parcel.calls[index] = call;
    thread->parcel.calls[index + 1].function = 0;
    return index;
}

static bool jump_to(struct ct_borrowed_thread *thread, const uint8_t *label)
{
    struct user_regs_struct registers = ct_machine_enter_agent(
        &thread->original, ct_in_agent(thread->agent, label), thread->parcel_address);
    thread->tracee.state.is_rewound = false;
    return ct_tracee_set_registers(&thread->tracee, &registers);
}

/*
 * Where signals come fast, one is always waiting by now, so they are blocked from here. Not in a
 * system call, which may have a mask of its own in force.
 */
static bool start_agent(struct ct_borrowed_thread *thread)
{
    struct ct_parcel *parcel = &thread->parcel;
    const size_t size = sizeof parcel->hosts_signal_mask;
    if (ct_machine_system_call(thread->host, &thread->original).number >= 0)
        return jump_to(thread, ct_agent_entry);
    return ptrace(PTRACE_GETSIGMASK, thread->tracee.id, size, &parcel->hosts_signal_mask) == 0 &&
           ct_host_write(thread->host, CT_IN_PARCEL(thread, hosts_signal_mask),
                         &parcel->hosts_signal_mask, size) &&
           jump_to(thread, ct_agent_signals_blocked) &&
           ptrace(PTRACE_SETSIGMASK, thread->tracee.id, size, &parcel->blocked_signals) == 0;
}

/* The first word goes last, so the agent sees all of the calls or none. */
static bool send_calls(struct ct_borrowed_thread *thread)
{
    const uint8_t *calls = (const uint8_t *)thread->parcel.calls;
    const size_t word = sizeof(uintptr_t);
    uintptr_t address = CT_IN_PARCEL(thread, calls);
    thread->call_count = 0;
    return ct_host_write(thread->host, address + word, calls + word,
                         sizeof thread->parcel.calls - word) &&
           ct_host_write(thread->host, address, calls, word) &&
           (thread->parcel.scratch || start_agent(thread));
}

static bool is_between(const struct ct_borrowed_thread *thread, const uint8_t *first,
                       const uint8_t *end)
{
    uintptr_t pc = ct_machine_pc(&thread->tracee.state);
    return pc >= ct_in_agent(thread->agent, first) && pc < ct_in_agent(thread->agent, end);
}

/* Whether or not it was installed with SA_RESTART. */
static bool ends_for_any_handler(struct ct_system_call call)
{
    return call.number == SYS_ppoll || call.number == SYS_pselect6 ||
           call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep ||
           call.number == SYS_restart_syscall || call.number == SYS_rt_sigsuspend;
}

/* From a stop, the kernel can go on with a system call just as it would have, signals and all. */
static enum ct_agent_event put_back(struct ct_borrowed_thread *thread)
{
    struct ct_tracee *tracee = &thread->tracee;
    struct ct_system_call call = ct_machine_system_call(thread->host, &thread->original);
    if (ct_tracee_set_registers(tracee, &thread->original.registers))
        tracee->state.is_rewound = ct_machine_hides_restarts && call.was_asleep &&
                                   (thread->original.is_rewound || ends_for_any_handler(call));
    ct_tracee_release(tracee);
    return CT_AGENT_IS_GONE;
}

/* The agent would do the same, so it does no harm if we die half way. */
static enum ct_agent_event finish(struct ct_borrowed_thread *thread)
{
    uint64_t *mask = &thread->parcel.hosts_signal_mask;
    if (ct_machine_restore_rest(thread->tracee.id, thread->resume_state) &&
        ptrace(PTRACE_SETSIGMASK, thread->tracee.id, sizeof *mask, mask) == 0)
        return put_back(thread);
    ct_tracee_release(&thread->tracee);
    return CT_AGENT_IS_GONE;
}

static bool is_pause(const struct ct_borrowed_thread *thread)
{
    siginfo_t sent;
    return thread->tracee.phase == CT_TRACEE_STOPPED &&
           thread->tracee.signal == (int)thread->parcel.pause_signal &&
           ptrace(PTRACE_GETSIGINFO, thread->tracee.id, 0, &sent) == 0 && sent.si_code == SI_TKILL;
}

enum ct_agent_event ct_run_agent(struct ct_borrowed_thread *thread, uint64_t deadline_ns)
{
    struct ct_tracee *tracee = &thread->tracee;
    if (thread->call_count && !send_calls(thread))
        ct_tracee_release(tracee);
    for (;;) {
        if (!is_pause(thread)) /* or else ct_abandon_call has met one */
            ct_tracee_resume(tracee);
        if (!ct_tracee_await(tracee, deadline_ns))
            return tracee->phase == CT_UNTRACED ? CT_AGENT_IS_GONE : CT_AGENT_IS_LATE;
        /* A signal has come first. It may have to end the system call that the thread was in. */
        if (is_between(thread, ct_agent_entry, ct_agent_signals_blocked))
            return put_back(thread);
        if (!is_pause(thread))
            continue;
        tracee->signal = 0;
        if (!ct_host_read(thread->host, thread->parcel_address, &thread->parcel,
                          sizeof thread->parcel))
            continue;
        if (thread->parcel.is_finished)
            return finish(thread);
        return is_between(thread, ct_agent_start, ct_agent_end) ? CT_CALLS_MADE : CT_LIBRARY_PAUSED;
    }
}

bool ct_abandon_call(struct ct_borrowed_thread *thread)
{
    struct ct_tracee *tracee = &thread->tracee;
    ct_tracee_interrupt(tracee);
    if (!ct_tracee_await(tracee, ct_now_ns() + CT_NS_PER_SECOND))
        return false;
    struct ct_system_call call = ct_machine_system_call(thread->host, &tracee->state);
    return !tracee->signal && call.was_asleep && call.number == SYS_futex &&
           ct_host_word(thread->host, CT_IN_PARCEL(thread, dlerror_address)) &&
           jump_to(thread, ct_agent_finish);
}

void ct_give_back(struct ct_borrowed_thread *thread)
{
    uint64_t deadline_ns = ct_now_ns() + CT_NS_PER_SECOND;
    thread->call_count = 0;
    while (thread->tracee.phase != CT_UNTRACED &&
           ct_run_agent(thread, deadline_ns) != CT_AGENT_IS_LATE)
        continue;
    if (thread->tracee.phase == CT_TRACEE_RUNNING) {
        ct_tracee_interrupt(&thread->tracee);
        ct_tracee_release(&thread->tracee);
    }
}
