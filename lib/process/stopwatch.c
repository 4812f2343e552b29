#include "process/stopwatch.h"

#include "process/preemption.h"
#include "process/seccomp.h"

enum {
    SHORTEST_ABSENCE_NS = 20000, /* anything shorter is taken to have been spent on the CPU */
    LARGEST_TOLERANCE_NS = 1000000,
    TOLERANCES_IN_PERIOD = 16,
    IDLE_TOLERANCES = 256, /* the anchor may get so much staler while calls are not preempted */
    LONG_CALL_TOLERANCES = 4,
    LONG_SAMPLE_NS = 200000, /* a reading adds under 1% to it */
    SMOOTHING = 16,
    CALIBRATIONS = 16,
    CONTENTION_LASTS_TICKS = 10
};

/* What lies between two readings with nothing in between. It would double a very short call. */
static uint64_t clock_cost_ns;

void ct_stopwatch_calibrate(void)
{
    clock_cost_ns = UINT64_MAX;
    for (int i = 0; i < CALIBRATIONS; i++) {
        uint64_t first = ct_now_ns(), distance = ct_now_ns() - first;
        clock_cost_ns = CT_MIN(clock_cost_ns, distance);
    }
}

void ct_thread_clock_tune(struct ct_thread_clock *clock, uint64_t period)
{
    uint64_t tolerance = CT_MAX(period / TOLERANCES_IN_PERIOD, SHORTEST_ABSENCE_NS);
    clock->tolerance_ns = (uint32_t)CT_MIN(tolerance, LARGEST_TOLERANCE_NS);
}

/* The scheduler often preempts as this system call returns, so the other clock is read last. */
static CT_NOINLINE bool read_anchor(struct ct_thread_clock *clock)
{
    uint64_t cpu_ns = ct_cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!cpu_ns)
        return false;
    ct_set_preemption_mark();
    clock->anchor = (struct ct_clock_reading){ ct_now_ns(), cpu_ns };
    clock->untimed_ns = 0;
    return true;
}

static CT_INLINE void add_gap(struct ct_thread_clock *clock, uint64_t gap_ns)
{
    if (gap_ns > SHORTEST_ABSENCE_NS)
        clock->untimed_ns = (uint32_t)CT_MIN(clock->untimed_ns + gap_ns, UINT32_MAX);
}

static CT_INLINE bool is_anchor_stale(struct ct_thread_clock *clock, enum ct_timing timing,
                                      uint64_t now)
{
    add_gap(clock, now - clock->last_stop_ns);
    if (timing != CT_TIME_USUAL)
        return clock->untimed_ns;
    return clock->untimed_ns >
           (uint64_t)clock->tolerance_ns * (ct_is_contended(clock) ? 1 : IDLE_TOLERANCES);
}

CT_HOT void ct_stopwatch_start(struct ct_thread_clock *clock, struct ct_stopwatch *watch,
                               enum ct_timing timing, uint64_t expected_ns)
{
    watch->timing = (uint8_t)timing;
    watch->expected_ns =
        expected_ns ? (uint32_t)CT_MIN(expected_ns, UINT32_MAX) : clock->typical_ns;
    watch->anchor = clock->anchor;
    watch->lap_ns = 0;
    /* A preemption before the call shows as a gap, so only those inside it count. */
    if (!ct_set_preemption_mark() && timing == CT_TIME_BRIEF)
        watch->timing = (uint8_t)(timing = CT_TIME_CAREFUL);
    watch->start_ns = ct_now_ns();
    if (timing != CT_TIME_BRIEF && CT_UNLIKELY(is_anchor_stale(clock, timing, watch->start_ns)) &&
        ct_may_read_cpu_clock() && read_anchor(clock)) {
        watch->anchor = clock->anchor;
        watch->start_ns = clock->anchor.elapsed_ns;
    }
}

struct ct_stopwatch ct_stopwatch_rebuild(const struct ct_thread_clock *clock, uint64_t start_ns,
                                         enum ct_timing timing)
{
    struct ct_clock_reading anchor = clock->anchor;
    /* A call inside this one has moved the anchor. Take the thread to have run until then. */
    if (anchor.elapsed_ns > start_ns) {
        anchor.cpu_ns -= CT_MIN(anchor.elapsed_ns - start_ns, anchor.cpu_ns);
        anchor.elapsed_ns = start_ns;
    }
    return (struct ct_stopwatch){ .start_ns = start_ns,
                                  .anchor = anchor,
                                  .expected_ns = clock->typical_ns,
                                  .timing = (uint8_t)timing };
}

/*
 * The thread has used `used` since the anchor. The call had at most all of that, and at least what
 * is left if the thread never left the CPU between the anchor and the call.
 */
static CT_NOINLINE uint64_t read_cpu_time(struct ct_thread_clock *clock, struct ct_stopwatch *watch,
                                          uint64_t elapsed, bool may_have_waited)
{
    if (!read_anchor(clock)) {
        watch->is_cpu_unknown = true;
        return elapsed;
    }
    uint64_t used = clock->anchor.cpu_ns - watch->anchor.cpu_ns, most = CT_MIN(used, elapsed);
    uint64_t before = watch->start_ns - watch->anchor.elapsed_ns;
    uint64_t least = used > before ? CT_MIN(used - before, most) : 0;
    uint64_t cpu = may_have_waited ? CT_MIN(CT_MAX(watch->expected_ns, least), most) : most;
    if (watch->timing != CT_TIME_WAITING && cpu < elapsed - elapsed / 4)
        clock->contended_until =
            (uint32_t)(clock->anchor.elapsed_ns / CT_TICK_NS + CONTENTION_LASTS_TICKS);
    return cpu;
}

CT_HOT struct ct_duration ct_stopwatch_stop(struct ct_thread_clock *clock,
                                            struct ct_stopwatch *watch)
{
    if (!watch->start_ns) {
        watch->is_cpu_unknown = false;
        return (struct ct_duration){ 0 };
    }
    uint64_t now = watch->lap_ns ? watch->start_ns + watch->lap_ns : ct_now_ns();
    uint64_t elapsed = now - watch->start_ns, cpu = elapsed;
    enum ct_preemption preemption = ct_check_preemption();
    if (clock->last_stop_ns > watch->start_ns) /* a call from inside this one has used the mark */
        preemption = CT_PREEMPTION_UNKNOWN;
    else if (watch->timing == CT_TIME_BRIEF) /* left until now, to keep it out of the call's time */
        add_gap(clock, watch->start_ns - clock->last_stop_ns);
    watch->is_cpu_unknown = !ct_may_read_cpu_clock();
    if (elapsed <= SHORTEST_ABSENCE_NS || watch->is_cpu_unknown) {
        cpu -= watch->is_cpu_unknown ? 0 : CT_MIN(clock_cost_ns, elapsed - elapsed / 4);
    } else {
        /* The mark does not show a sleep, as for a page of a mapped file. */
        bool is_long =
            elapsed >
            (watch->timing == CT_TIME_CAREFUL
                 ? LONG_SAMPLE_NS
                 : CT_MAX(LONG_SAMPLE_NS, (uint64_t)LONG_CALL_TOLERANCES * clock->tolerance_ns));
        bool may_have_waited =
            preemption == CT_PREEMPTED || watch->timing == CT_TIME_WAITING ||
            (preemption == CT_PREEMPTION_UNKNOWN &&
             (is_long || elapsed > (uint64_t)LONG_CALL_TOLERANCES * watch->expected_ns));
        if (may_have_waited || is_long)
            cpu = read_cpu_time(clock, watch, elapsed, may_have_waited);
    }
    if (watch->timing != CT_TIME_BRIEF)
        clock->typical_ns +=
            (uint32_t)(CT_MIN(cpu, UINT32_MAX) / SMOOTHING) - clock->typical_ns / SMOOTHING;
    clock->last_stop_ns = CT_MAX(now, clock->anchor.elapsed_ns);
    watch->start_ns = 0;
    return (struct ct_duration){ elapsed, cpu };
}
