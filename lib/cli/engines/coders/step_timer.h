/*
 * The elapsed and CPU time of a coder's step. The CPU clock is a system call that takes longer than
 * a short step, so it is read only between steps, and not for every one.
 */
#ifndef CT_CLI_ENGINES_CODERS_STEP_TIMER_H
#define CT_CLI_ENGINES_CODERS_STEP_TIMER_H

#include <stdbool.h>

#include "base/clock.h"

/* Starts zeroed. The command must have no threads but its own one and the codecs' workers. */
struct ct_step_timer {
    uint64_t start_ns;
    uint64_t reading_ns, thread_cpu_ns; /* when the CPU clock was last read, and what it said */
};

void ct_step_timer_start(struct ct_step_timer *timer);
/* With workers, the CPU time includes what they have used since it was last asked. */
struct ct_duration ct_step_timer_stop(struct ct_step_timer *timer, bool has_workers);

#endif
