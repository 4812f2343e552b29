/* Unwinding the copy of a stack that came with a sample. */
#ifndef CT_CLI_LAUNCH_SCAN_WALK_H
#define CT_CLI_LAUNCH_SCAN_WALK_H

#include "cli/launch/scan/events.h"
#include "cli/launch/scan/processes.h"

struct ct_sampled_stack {
    size_t depth;
    bool is_cut;
    struct ct_code_point *points[CT_STACK_LIMIT]; /* leaf first */
};

void ct_walk_sample(struct ct_processes *processes, struct ct_process *process,
                    const struct ct_cpu_sample *sample, struct ct_sampled_stack *stack);

#endif
