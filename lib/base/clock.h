#ifndef CT_BASE_CLOCK_H
#define CT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define CT_NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t ct_clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * CT_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t ct_now_ns(void)
{
    return ct_clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t ct_unix_ns(void)
{
    return ct_clock_ns(CLOCK_REALTIME);
}

#endif
