/*
 * The little floating-point maths that sampling needs. libm would be one more library to load
 * into every host, and it sets errno.
 */
#ifndef CT_BASE_MATHS_H
#define CT_BASE_MATHS_H

#include <stdint.h>

#define CT_LN2 0.6931471805599453
/* An interval of this many standard errors holds the truth 19 times in 20. */
#define CT_95_PERCENT 1.96

/* ln(x), for finite normal x > 0. */
double ct_log(double x);
/* ln(1 - p), exact for small p too; 0 <= p < 1. */
double ct_log_complement(double p);
/* e^x - 1, exact for small x too; x is clamped to +-700. */
double ct_expm1(double x);

static inline double ct_sqrt(double x)
{
    return x > 0 ? __builtin_sqrt(x) : 0;
}

/*
 * Our arithmetic must not raise the host's exception flags, trip its traps or depend on its
 * rounding mode. Enter and restore around it, with the arithmetic in a function of its own.
 */
struct ct_float_state {
    uint64_t control, status;
};

static inline struct ct_float_state ct_float_enter(void)
{
    struct ct_float_state saved = { 0 };
#if defined(__x86_64__)
    const uint32_t all_masked = 0x1f80;
    uint32_t control;
    __asm__ volatile("stmxcsr %0\n\tldmxcsr %1" : "=m"(control) : "m"(all_masked) : "memory");
    saved.control = control;
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr\n\tmsr fpcr, xzr"
                     : "=r"(saved.control), "=r"(saved.status)::"memory");
#else
#error "comptrace supports x86-64 and aarch64"
#endif
    return saved;
}

static inline void ct_float_restore(struct ct_float_state saved)
{
#if defined(__x86_64__)
    uint32_t control = (uint32_t)saved.control;
    __asm__ volatile("ldmxcsr %0" ::"m"(control) : "memory");
#else
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" ::"r"(saved.control), "r"(saved.status)
                     : "memory");
#endif
}

static inline uint64_t ct_double_bits(double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double ct_bits_double(uint64_t bits)
{
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
