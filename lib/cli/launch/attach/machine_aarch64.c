/*
 * Before a stop, the kernel has already rewound a system call that it will make again. One that
 * ends in EINTR has lost its first argument, which only /proc showed while it was asleep.
 */
#include "cli/launch/attach/machine.h"

#if defined(__aarch64__)

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

#define SVC UINT32_C(0xd4000001)
enum { NUMBER = 8, PARCEL = 19, FRAME_POINTER = 29, LINK = 30, BRANCH_TYPE = 3 << 10 };
enum { STREAMING_SVE_REGISTERS = 0x40b, SHADOW_STACK_REGISTERS = 0x410 };

const bool ct_machine_hides_restarts = true;

static bool transfer(enum __ptrace_request request, pid_t id, uintptr_t set, void *bytes,
                     size_t size)
{
    return ptrace(request, id, set, &(struct iovec){ bytes, size }) == 0;
}

uintptr_t ct_machine_pc(const struct ct_thread_state *state)
{
    return state->registers.pc;
}

uintptr_t ct_machine_sp(const struct ct_thread_state *state)
{
    return state->registers.sp;
}

uintptr_t ct_machine_thread_pointer(pid_t id, const struct ct_thread_state *state)
{
    (void)state;
    uintptr_t pointer = 0;
    transfer(PTRACE_GETREGSET, id, NT_ARM_TLS, &pointer, sizeof pointer);
    return pointer;
}

struct ct_system_call ct_machine_system_call(const struct ct_host *host,
                                             const struct ct_thread_state *state)
{
    uint32_t code[2] = { 0 };
    ct_host_read(host, state->registers.pc - sizeof *code, code, sizeof code);
    return (struct ct_system_call){ code[0] == SVC || code[1] == SVC
                                        ? (int)state->registers.regs[NUMBER]
                                        : -1,
                                    state->registers.regs[1], code[1] == SVC };
}

bool ct_machine_undo_interruption(const struct ct_host *host, struct ct_thread_state *state)
{
    (void)host;
    struct user_regs_struct *registers = &state->registers;
    if ((long)registers->regs[0] != -EINTR || registers->pc != state->sleep.pc ||
        registers->sp != state->sleep.sp || (int)registers->regs[NUMBER] != state->sleep.number)
        return false;
    registers->regs[0] = state->sleep.arguments[0];
    registers->pc -= sizeof(uint32_t);
    return state->is_rewound = true;
}

void ct_machine_interrupt(struct ct_thread_state *state)
{
    state->registers.regs[0] = (uint64_t)-EINTR;
    state->registers.pc += sizeof(uint32_t);
}

/* What rt_sigreturn takes. */
struct signal_frame {
    siginfo_t unused;
    ucontext_t context;
};

_Static_assert(sizeof(struct signal_frame) <= CT_LARGEST_RESUME_STATE &&
                   offsetof(struct signal_frame, context.uc_sigmask) == 168,
               "the agent writes the mask");

/* The start of the register set NT_ARM_SVE. What follows is laid out as in a signal frame. */
struct sve_header {
    uint32_t size, largest_size;
    uint16_t vector_size, largest_vector_size, is_live : 1, other_flags : 15, reserved;
};

static bool has_unsaved_state(pid_t id)
{
    struct sve_header streaming = { 0 };
    uint64_t shadow_stack = 0;
    transfer(PTRACE_GETREGSET, id, STREAMING_SVE_REGISTERS, &streaming, sizeof streaming);
    transfer(PTRACE_GETREGSET, id, SHADOW_STACK_REGISTERS, &shadow_stack, sizeof shadow_stack);
    return streaming.is_live || shadow_stack;
}

/* After a system call SVE's registers are dead, and the record is left out. */
static bool add_sve_record(pid_t id, uint8_t *record, size_t room)
{
    struct sve_header header = { 0 };
    if (!transfer(PTRACE_GETREGSET, id, NT_ARM_SVE, &header, sizeof header) || !header.is_live)
        return true;
    size_t size = (SVE_SIG_CONTEXT_SIZE(header.vector_size / 16U) + 15) & ~(size_t)15;
    if (size + sizeof(struct _aarch64_ctx) > room ||
        !transfer(PTRACE_GETREGSET, id, NT_ARM_SVE, record, size))
        return false;
    struct sve_context context = { .head = { SVE_MAGIC, (uint32_t)size },
                                   .vl = header.vector_size };
    memcpy(record, &context, sizeof context);
    return true;
}

size_t ct_machine_resume_state(const struct ct_host *host, pid_t id,
                               const struct ct_thread_state *state,
                               uint8_t bytes[CT_LARGEST_RESUME_STATE])
{
    /* With flags that make no sense, the thread keeps the signal stack that it has. */
    struct signal_frame frame = { .context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE };
    mcontext_t *machine = &frame.context.uc_mcontext;
    memcpy(machine->regs, state->registers.regs, sizeof machine->regs);
    machine->sp = state->registers.sp;
    machine->pc = state->registers.pc;
    machine->pstate = state->registers.pstate;
    /* rt_sigreturn forgets what restart_syscall would go on with. */
    struct ct_system_call call = ct_machine_system_call(host, state);
    if (call.was_asleep && call.number == SYS_restart_syscall && state->sleep.pc == machine->pc + 4)
        machine->regs[NUMBER] = (uint64_t)state->sleep.number;

    struct user_fpsimd_struct floats;
    struct fpsimd_context record = { .head = { FPSIMD_MAGIC, sizeof record } };
    if (has_unsaved_state(id) ||
        !transfer(PTRACE_GETREGSET, id, NT_PRFPREG, &floats, sizeof floats) ||
        !add_sve_record(id, machine->__reserved + sizeof record,
                        sizeof machine->__reserved - sizeof record))
        return 0;
    record.fpsr = floats.fpsr;
    record.fpcr = floats.fpcr;
    memcpy(record.vregs, floats.vregs, sizeof record.vregs);
    memcpy(machine->__reserved, &record, sizeof record);
    memcpy(bytes, &frame, sizeof frame);
    return sizeof frame;
}

struct user_regs_struct ct_machine_enter_agent(const struct ct_thread_state *state, uintptr_t pc,
                                               uintptr_t parcel)
{
    struct user_regs_struct registers = state->registers;
    registers.pc = pc;
    registers.sp = registers.regs[PARCEL] = parcel;
    registers.regs[FRAME_POINTER] = registers.regs[LINK] = 0;
    registers.pstate &= ~(uint64_t)BRANCH_TYPE;
    return registers;
}

bool ct_machine_restore_rest(pid_t id, const uint8_t bytes[CT_LARGEST_RESUME_STATE])
{
    const uint8_t *records = bytes + offsetof(struct signal_frame, context.uc_mcontext.__reserved);
    struct fpsimd_context record;
    struct _aarch64_ctx next;
    memcpy(&record, records, sizeof record);
    memcpy(&next, records + sizeof record, sizeof next);
    struct user_fpsimd_struct floats = { .fpsr = record.fpsr, .fpcr = record.fpcr };
    memcpy(floats.vregs, record.vregs, sizeof floats.vregs);
    /* A thread with live SVE registers is in no system call, so rt_sigreturn does as well. */
    return !next.magic && transfer(PTRACE_SETREGSET, id, NT_PRFPREG, &floats, sizeof floats);
}

/* The parcel is in x19. No instruction restores every register, so it ends in rt_sigreturn. */
/* clang-format off */
__asm__(CT_AGENT_PROLOGUE
    CT_CONSTANT(sigreturn, SYS_rt_sigreturn)

    CT_AGENT_LABEL("after_fork")
    "hint 34\nmov w9, -1\nb 3f\n"

    CT_AGENT_LABEL("before_fork")
    "hint 34\nmov w9, 1\n"
    "3: ldr x10, .Lgate_of_forks\nadd x0, x10, 4\n"
    "4: ldaxr w1, [x0]\nadd w1, w1, w9\nstlxr w2, w1, [x0]\ncbnz w2, 4b\n"
    "tbnz w9, 31, 2f\nmov w9, 2000\n"
    "1: mov x0, x10\nldar w2, [x0]\ncbz w2, 2f\n"
    "mov x1, .Lprivate_wait\nadr x3, .Lmillisecond\nmov x8, .Lfutex\nsvc 0\n"
    "subs w9, w9, 1\nb.ne 1b\n"
    "2: ret\n"

    ".Lpause:\n"
    "mov x8, .Lgettid\nsvc 0\nmov x1, x0\nmov x8, .Lgetpid\nsvc 0\n"
    "ldr x2, [x19, .Lpause_signal]\nmov x8, .Ltgkill\nsvc 0\nret\n"

    CT_AGENT_LABEL("entry")
    "mov x0, .Lset_mask\nadd x1, x19, .Lblocked_signals\nadd x2, x19, .Lhosts_signal_mask\n"
    "mov x3, 8\nmov x8, .Lsigprocmask\nsvc 0\n"
    CT_AGENT_LABEL("signals_blocked")
    "mov x0, 0\nmov x1, .Lscratch_size\nmov x2, .Lread_write\nmov x3, .Lprivate_anonymous\n"
    "mov x4, -1\nmov x5, 0\nmov x8, .Lmmap\nsvc 0\ntbnz x0, 63, .Lleave\n"
    "str x0, [x19, .Lscratch]\nadd sp, x0, x1\nmsr fpcr, xzr\n"
    "ldr x9, [x19, .Lerrno_function]\nblr x9\n"
    "str x0, [x19, .Lerrno_address]\nldr w9, [x0]\nstr w9, [x19, .Lhosts_errno]\n"
    "ldr x9, [x19, .Ldlerror_offset]\nadd x0, x0, x9\ncbnz x9, 1f\nadd x0, x19, .Lunused\n"
    "1: ldr x9, [x0]\nstp x0, x9, [x19, .Ldlerror_address]\nstr xzr, [x0]\n"

    ".Lfirst_call: add x20, x19, .Lcalls\n"
    "1: ldp x9, x0, [x20]\nldp x1, x2, [x20, 16]\nldp x3, x4, [x20, 32]\nldr x5, [x20, 48]\n"
    "blr x9\nldr x9, [x20, 56]\nstr x0, [x9]\nldr x9, [x20, 64]!\ncbnz x9, 1b\n"
    "str xzr, [x19, .Lcalls]\nbl .Lpause\nldr x9, [x19, .Lcalls]\ncbnz x9, .Lfirst_call\n"

    CT_AGENT_LABEL("finish")
    "ldr x9, [x19, .Lgate]\ncbz x9, 1f\nstr wzr, [x9]\n"
    "1: ldr w0, [x19, .Ldescriptor]\ntbnz w0, 31, 2f\nmov x8, .Lclose\nsvc 0\n"
    "2: ldp x0, x9, [x19, .Lerrno_address]\nstr w9, [x0]\n"
    "ldp x0, x9, [x19, .Ldlerror_address]\nstr x9, [x0]\n"
    "mov sp, x19\nldr x0, [x19, .Lscratch]\nmov x1, .Lscratch_size\nmov x8, .Lmunmap\nsvc 0\n"

    ".Lleave: str x19, [x19, .Lis_finished]\nbl .Lpause\n"
    "ldr x9, [x19, .Lhosts_signal_mask]\nadd sp, x19, .Lresume\nstr x9, [sp, 168]\n"
    "mov x8, .Lsigreturn\nsvc 0\n"
    CT_AGENT_LABEL("end")
    ".popsection");
/* clang-format on */

#endif
