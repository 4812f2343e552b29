#ifndef CT_BASE_CLOCK_H
#define CT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define CT_NS_PER_SECOND UINT64_C(1000000000)
#define CT_NS_PER_MS UINT64_C(1000000)

/* How long something took. */
struct ct_duration {
    uint64_t elapsed_ns, cpu_ns;
};

/*
 * Every reading goes through this. It is never libc's function, which libfaketime and the like
 * replace: it is the system call until loader/vdso.h has found the kernel's faster entry.
 */
typedef int ct_clock_function(clockid_t clock, struct timespec *now);
extern ct_clock_function *_Atomic ct_clock_gettime __attribute__((visibility("hidden")));

static inline uint64_t ct_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * CT_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* 0 if there is no such clock. Leaves errno alone. */
static inline uint64_t ct_clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    ct_clock_gettime(clock, &now);
    return ct_timespec_ns(now);
}

static inline uint64_t ct_now_ns(void)
{
    return ct_clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t ct_unix_ns(void)
{
    return ct_clock_ns(CLOCK_REALTIME);
}

/* To a multiple of 1,024, which a JSON tool that has only doubles can hold exactly. */
static inline uint64_t ct_round_start_time(uint64_t unix_ns)
{
    return (unix_ns + 512) & ~UINT64_C(1023);
}

#endif
