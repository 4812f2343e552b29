#include "cli/engines/coders/step_timer.h"

#include "base/compiler.h"

enum {
    /* A shorter step has not waited for another thread's turn, so its elapsed time is CPU time. */
    LONGEST_BRIEF_STEP_NS = 20000,
    /* The time from a reading to a step's start counts as CPU time, so it is kept short. */
    OLDEST_READING_NS = 50000
};

static void read_cpu_clock(struct ct_step_timer *timer)
{
    /* In this order: a thread is often preempted as it returns from the system call. */
    timer->thread_cpu_ns = ct_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    timer->reading_ns = ct_now_ns();
}

static uint64_t take_workers_cpu_ns(void)
{
    static uint64_t taken_ns;
    uint64_t all = ct_clock_ns(CLOCK_PROCESS_CPUTIME_ID), before = taken_ns;
    uint64_t own = ct_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    taken_ns = CT_MAX(all - CT_MIN(own, all), before);
    return taken_ns - before;
}

void ct_step_timer_start(struct ct_step_timer *timer)
{
    timer->start_ns = ct_now_ns();
    if (timer->start_ns - timer->reading_ns > OLDEST_READING_NS) {
        read_cpu_clock(timer);
        timer->start_ns = timer->reading_ns;
    }
}

struct ct_duration ct_step_timer_stop(struct ct_step_timer *timer, bool has_workers)
{
    uint64_t elapsed_ns = ct_now_ns() - timer->start_ns, cpu_ns = elapsed_ns;
    if (elapsed_ns > LONGEST_BRIEF_STEP_NS) {
        uint64_t at_start = timer->thread_cpu_ns + (timer->start_ns - timer->reading_ns);
        read_cpu_clock(timer);
        cpu_ns = CT_MIN(timer->thread_cpu_ns - CT_MIN(at_start, timer->thread_cpu_ns), elapsed_ns);
    }
    return (struct ct_duration){ elapsed_ns, cpu_ns + (has_workers ? take_workers_cpu_ns() : 0) };
}
