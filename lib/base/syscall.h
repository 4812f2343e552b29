/* System calls that go around libc, whose functions a host or we ourselves may have replaced. */
#ifndef CT_BASE_SYSCALL_H
#define CT_BASE_SYSCALL_H

#include <sys/syscall.h>

/* Returns the result or -errno, and leaves errno alone. */
static inline long ct_syscall(long number, const long arguments[6])
{
    /* Loaded first: a sanitizer calls a function for each load, which would spoil the registers. */
    long a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3], e = arguments[4],
         f = arguments[5];
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                     x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

#define CT_SYSCALL(number, ...) ct_syscall(number, (const long[6]){ __VA_ARGS__ })

#endif
