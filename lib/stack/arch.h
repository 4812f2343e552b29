/* What unwinding needs to know of the processor. Registers go by their DWARF numbers. */
#ifndef CT_STACK_ARCH_H
#define CT_STACK_ARCH_H

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)

/* There is no link register; CT_LINK names one that unwinding has no use for. */
enum { CT_LINK = 0, CT_FP = 6, CT_SP = 7, CT_PC = 16, CT_REGISTER_COUNT = 17 };
enum { CT_LIBGCC_COLUMNS = 18 };
#define CT_ARCH "x86_64"
#define CT_SIGRETURN_CODE                                                                          \
    {                                                                                              \
        0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f                                             \
    }
#define CT_SIGNAL_REGISTER(name) offsetof(ucontext_t, uc_mcontext.gregs[name])
#define CT_SIGNAL_PC CT_SIGNAL_REGISTER(REG_RIP)
#define CT_SIGNAL_SP CT_SIGNAL_REGISTER(REG_RSP)
#define CT_SIGNAL_FP CT_SIGNAL_REGISTER(REG_RBP)

#elif defined(__aarch64__)

enum { CT_FP = 29, CT_LINK = 30, CT_SP = 31, CT_PC = 32, CT_REGISTER_COUNT = 33 };
enum { CT_LIBGCC_COLUMNS = 98 };
#define CT_ARCH "aarch64"
#define CT_SIGRETURN_CODE                                                                          \
    {                                                                                              \
        0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4                                             \
    }
#define CT_SIGNAL_REGISTER(name) (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.name))
#define CT_SIGNAL_PC CT_SIGNAL_REGISTER(pc)
#define CT_SIGNAL_SP CT_SIGNAL_REGISTER(sp)
#define CT_SIGNAL_FP CT_SIGNAL_REGISTER(regs[29])
#define CT_SIGNAL_LINK CT_SIGNAL_REGISTER(regs[30])

#else
#error "comptrace supports x86-64 and aarch64"
#endif

/* Where the kernel maps code unless it is asked for more. */
enum { CT_LOWEST_CODE = 4096, CT_ADDRESS_BITS = 48 };

struct ct_registers {
    uintptr_t value[CT_REGISTER_COUNT];
};

/* The registers that calls preserve, and the address of this very place in the caller. */
static inline __attribute__((always_inline)) void ct_registers_capture(struct ct_registers *now)
{
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbx, 3*8(%0)\n\tmov %%rbp, 6*8(%0)\n\tmov %%rsp, 7*8(%0)\n\t"
                     "mov %%r12, 12*8(%0)\n\tmov %%r13, 13*8(%0)\n\tmov %%r14, 14*8(%0)\n\t"
                     "mov %%r15, 15*8(%0)\n\tlea 0(%%rip), %%rax\n\tmov %%rax, 16*8(%0)"
                     :
                     : "r"(now)
                     : "rax", "memory");
#else
    __asm__ volatile("stp x19, x20, [%0, 19*8]\n\tstp x21, x22, [%0, 21*8]\n\t"
                     "stp x23, x24, [%0, 23*8]\n\tstp x25, x26, [%0, 25*8]\n\t"
                     "stp x27, x28, [%0, 27*8]\n\tstp x29, x30, [%0, 29*8]\n\t"
                     "mov x9, sp\n\tadr x10, .\n\tstp x9, x10, [%0, 31*8]"
                     :
                     : "r"(now)
                     : "x9", "x10", "memory");
#endif
}

/* A return address without the signature that pointer authentication may have put in it. */
static inline uintptr_t ct_plain_address(uintptr_t address)
{
#if defined(__aarch64__)
    __asm__("mov x30, %0\n\thint 7 /* xpaclri */\n\tmov %0, x30" : "+r"(address) : : "x30");
#endif
    return address;
}

#endif
