#include "cli/launch/attach/machine.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

/* What the kernel leaves in %rax until it knows whether a handler will run. */
enum { RESTART_SYS = 512, RESTART_NO_INTR, RESTART_NO_HAND, RESTART_BLOCK = 516 };
enum { SYSCALL_SIZE = 2, DIRECTION_FLAG = 0x400 };

const bool ct_machine_hides_restarts = false;

uintptr_t ct_machine_pc(const struct ct_thread_state *state)
{
    return state->registers.rip;
}

uintptr_t ct_machine_sp(const struct ct_thread_state *state)
{
    return state->registers.rsp;
}

uintptr_t ct_machine_thread_pointer(pid_t id, const struct ct_thread_state *state)
{
    (void)id;
    return state->registers.fs_base;
}

struct ct_system_call ct_machine_system_call(const struct ct_host *host,
                                             const struct ct_thread_state *state)
{
    (void)host;
    long number = (long)state->registers.orig_rax, error = -(long)state->registers.rax;
    bool restarts = (error >= RESTART_SYS && error <= RESTART_NO_HAND) || error == RESTART_BLOCK;
    return (struct ct_system_call){ number < 0 ? -1 : number, state->registers.rsi,
                                    number >= 0 && restarts };
}

bool ct_machine_undo_interruption(const struct ct_host *host, struct ct_thread_state *state)
{
    (void)host;
    if ((long)state->registers.rax != -EINTR)
        return false;
    state->registers.rax = (uint64_t)-RESTART_NO_HAND;
    return true;
}

void ct_machine_interrupt(struct ct_thread_state *state)
{
    (void)state; /* no call is rewound by us */
}

/* All but the tiles of AMX, which the library leaves alone, and which are 8 KiB. */
static uint64_t xsave_mask(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE ? 0x800ff : 0;
}

size_t ct_machine_resume_state(const struct ct_host *host, pid_t id,
                               const struct ct_thread_state *state,
                               uint8_t bytes[CT_LARGEST_RESUME_STATE])
{
    (void)id;
    struct user_regs_struct r = state->registers;
    if (ct_machine_system_call(host, state).was_asleep) {
        r.rax = (long)r.rax == -RESTART_BLOCK ? SYS_restart_syscall : r.orig_rax;
        r.rip -= SYSCALL_SIZE;
    }
    const uint64_t words[] = { xsave_mask(), r.rax, r.rbx, r.rcx, r.rdx,    r.rsi, r.rdi,
                               r.rbp,        r.r8,  r.r9,  r.r10, r.r11,    r.r12, r.r13,
                               r.r14,        r.r15, r.rip, r.cs,  r.eflags, r.rsp, r.ss };
    memcpy(bytes, words, sizeof words);
    return sizeof words;
}

struct user_regs_struct ct_machine_enter_agent(const struct ct_thread_state *state, uintptr_t pc,
                                               uintptr_t parcel)
{
    struct user_regs_struct registers = state->registers;
    registers.rip = pc;
    registers.rsp = registers.rbx = parcel;
    registers.rbp = 0;
    registers.orig_rax = UINT64_MAX;
    registers.eflags &= ~(uint64_t)DIRECTION_FLAG;
    return registers;
}

bool ct_machine_restore_rest(pid_t id, const uint8_t bytes[CT_LARGEST_RESUME_STATE])
{
    (void)id, (void)bytes;
    return true;
}

/*
 * The parcel is in %rbx. The floating-point state is kept in the last page of the scratch mapping.
 * iretq, unlike rt_sigreturn, lets an interrupted sleep go on where it was.
 */
/* clang-format off */
#define SET_MASK "mov $.Lset_mask, %edi\nmov $8, %r10d\nmov $.Lsigprocmask, %eax\nsyscall\n"

__asm__(CT_AGENT_PROLOGUE
    ".Ldefault_mxcsr: .long 0x1f80\n"
    ".set .Lfloats, .Lscratch_size - 4096\n"

    CT_AGENT_LABEL("after_fork")
    "endbr64\nmov .Lgate_of_forks(%rip), %rdi\nlock decl 4(%rdi)\nret\n"

    CT_AGENT_LABEL("before_fork")
    "endbr64\nmov $2000, %r8d\nmov .Lgate_of_forks(%rip), %rdi\nlock incl 4(%rdi)\n"
    "1: mov (%rdi), %edx\ntest %edx, %edx\njz 2f\n"
    "mov $.Lprivate_wait, %esi\nlea .Lmillisecond(%rip), %r10\nmov $.Lfutex, %eax\nsyscall\n"
    "dec %r8d\njnz 1b\n"
    "2: ret\n"

    ".Lpause:\n"
    "mov $.Lgetpid, %eax\nsyscall\nmov %eax, %edi\nmov $.Lgettid, %eax\nsyscall\nmov %eax, %esi\n"
    "mov .Lpause_signal(%rbx), %edx\nmov $.Ltgkill, %eax\nsyscall\nret\n"

    CT_AGENT_LABEL("entry")
    "lea .Lblocked_signals(%rbx), %rsi\nlea .Lhosts_signal_mask(%rbx), %rdx\n" SET_MASK
    CT_AGENT_LABEL("signals_blocked")
    "xor %edi, %edi\nmov $.Lscratch_size, %esi\nmov $.Lread_write, %edx\n"
    "mov $.Lprivate_anonymous, %r10d\nor $-1, %r8\nxor %r9d, %r9d\nmov $.Lmmap, %eax\nsyscall\n"
    "test %rax, %rax\njs .Lleave\n"
    "mov %rax, .Lscratch(%rbx)\nlea .Lfloats(%rax), %rsp\n"
    "mov .Lresume(%rbx), %eax\nxor %edx, %edx\ntest %eax, %eax\njz 1f\nxsave64 (%rsp)\njmp 2f\n"
    "1: fxsave64 (%rsp)\n"
    "2: fninit\nldmxcsr .Ldefault_mxcsr(%rip)\n"
    "call *.Lerrno_function(%rbx)\n"
    "mov %rax, .Lerrno_address(%rbx)\nmov (%rax), %ecx\nmov %ecx, .Lhosts_errno(%rbx)\n"
    "mov .Ldlerror_offset(%rbx), %rcx\nadd %rcx, %rax\ntest %rcx, %rcx\njnz 1f\n"
    "lea .Lunused(%rbx), %rax\n"
    "1: mov %rax, .Ldlerror_address(%rbx)\n"
    "xor %ecx, %ecx\nxchg %rcx, (%rax)\nmov %rcx, .Lhosts_dlerror(%rbx)\n"

    ".Lfirst_call: lea .Lcalls(%rbx), %r12\n"
    "1: mov 8(%r12), %rdi\nmov 16(%r12), %rsi\nmov 24(%r12), %rdx\nmov 32(%r12), %rcx\n"
    "mov 40(%r12), %r8\nmov 48(%r12), %r9\ncall *(%r12)\n"
    "mov 56(%r12), %rcx\nmov %rax, (%rcx)\nadd $64, %r12\ncmpq $0, (%r12)\njne 1b\n"
    "movq $0, .Lcalls(%rbx)\ncall .Lpause\ncmpq $0, .Lcalls(%rbx)\njne .Lfirst_call\n"

    CT_AGENT_LABEL("finish")
    "mov .Lgate(%rbx), %rax\ntest %rax, %rax\njz 1f\nmovl $0, (%rax)\n"
    "1: mov .Ldescriptor(%rbx), %edi\ntest %edi, %edi\njs 2f\nmov $.Lclose, %eax\nsyscall\n"
    "2: mov .Lerrno_address(%rbx), %rax\nmov .Lhosts_errno(%rbx), %ecx\nmov %ecx, (%rax)\n"
    "mov .Ldlerror_address(%rbx), %rax\nmov .Lhosts_dlerror(%rbx), %rcx\nmov %rcx, (%rax)\n"
    "mov .Lscratch(%rbx), %rdi\n"
    "mov .Lresume(%rbx), %eax\nxor %edx, %edx\ntest %eax, %eax\njz 1f\n"
    "xrstor64 .Lfloats(%rdi)\njmp 2f\n"
    "1: fxrstor64 .Lfloats(%rdi)\n"
    "2: mov %rbx, %rsp\nmov $.Lscratch_size, %esi\nmov $.Lmunmap, %eax\nsyscall\n"

    ".Lleave: movb $1, .Lis_finished(%rbx)\ncall .Lpause\n"
    "lea .Lhosts_signal_mask(%rbx), %rsi\nxor %edx, %edx\n" SET_MASK
    "lea .Lresume + 8(%rbx), %rsp\n"
    ".irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
    "pop %\\r\n.endr\n"
    "iretq\n"
    CT_AGENT_LABEL("end")
    ".popsection");
/* clang-format on */

#endif
