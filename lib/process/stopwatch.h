/*
 * A call's elapsed and CPU time. The thread's CPU clock is a system call, some 40 times the cost of
 * the monotonic one, so it is read only where the two may differ. See doc/sampling.md.
 */
#ifndef CT_PROCESS_STOPWATCH_H
#define CT_PROCESS_STOPWATCH_H

#include <stdbool.h>

#include "base/clock.h"

/* The two clocks, read together. */
struct ct_clock_reading {
    uint64_t elapsed_ns, cpu_ns;
};

/* A tick is about a second, so 32 bits of them never run out. */
#define CT_TICK_NS (UINT64_C(1) << 30)

/* Each thread has one. It starts zeroed. */
struct ct_thread_clock {
    struct ct_clock_reading anchor; /* the latest reading */
    uint64_t last_stop_ns;
    uint32_t contended_until; /* in ticks: a call has lately spent much of its time off the CPU */
    uint32_t untimed_ns;      /* since the anchor, in gaps between calls that may hold a sleep */
    uint32_t typical_ns;      /* a moving average of the calls' CPU time */
    uint32_t tolerance_ns;    /* how far off one call's CPU time may be */
};

enum ct_timing {
    CT_TIME_BRIEF, /* too short to be preempted often, and a system call before it would slow it */
    CT_TIME_USUAL, /* the CPU clock is read at its start only if the anchor is stale */
    CT_TIME_CAREFUL, /* a likely sample: no sleep may lie between it and the anchor */
    CT_TIME_WAITING  /* it may sleep until the codec's own threads are done */
};

struct ct_stopwatch {
    uint64_t start_ns; /* 0 unless it is running */
    struct ct_clock_reading anchor;
    uint32_t expected_ns;
    uint32_t lap_ns; /* if not 0, it was stopped so long after its start */
    uint8_t timing;
    bool is_cpu_unknown; /* set by stopping: `cpu_ns` is elapsed time */
};

/* Call once, before any other. */
void ct_stopwatch_calibrate(void);
/* Sets the tolerance from the sampling period, so that readings cost less than samples do. */
void ct_thread_clock_tune(struct ct_thread_clock *clock, uint64_t period);

static inline bool ct_is_contended(const struct ct_thread_clock *clock)
{
    return clock->last_stop_ns / CT_TICK_NS < clock->contended_until;
}

/* `expected_ns` stands in if the call is preempted and the readings leave its CPU time open. */
void ct_stopwatch_start(struct ct_thread_clock *clock, struct ct_stopwatch *watch,
                        enum ct_timing timing, uint64_t expected_ns);
/* A watch that was started with no `expected_ns`, from the only two fields that were kept of it. */
struct ct_stopwatch ct_stopwatch_rebuild(const struct ct_thread_clock *clock, uint64_t start_ns,
                                         enum ct_timing timing);
/* On the same thread. Gives zeros if it is not running. */
struct ct_duration ct_stopwatch_stop(struct ct_thread_clock *clock, struct ct_stopwatch *watch);

/*
 * Our own code is cold when a sample comes, and would add half to a call of 100 ns. So these two
 * are inlined on either side of a brief call, and move the ends of its time up to it.
 */
static inline void ct_stopwatch_restart(struct ct_stopwatch *watch)
{
    if (watch->start_ns && watch->timing == CT_TIME_BRIEF)
        watch->start_ns = ct_now_ns();
}

static inline void ct_stopwatch_lap(struct ct_stopwatch *watch)
{
    if (watch->start_ns && watch->timing == CT_TIME_BRIEF) {
        uint64_t elapsed = ct_now_ns() - watch->start_ns;
        watch->lap_ns = elapsed <= UINT32_MAX ? (uint32_t)elapsed : 0;
    }
}

#endif
