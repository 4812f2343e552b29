/* How well two stacks may be those of one call in two builds. */
#ifndef CT_CLI_ENGINES_COMPARISON_STACK_DISTANCE_H
#define CT_CLI_ENGINES_COMPARISON_STACK_DISTANCE_H

#include "cli/engines/comparison/runs.h"

/* What a frame adds that only one stack has, as after inlining or a tail call. */
#define CT_MISSING_FRAME 0.2

/*
 * 0 for the same functions, and infinite if they cannot be one call. A frame without a name may be
 * any in its file. Where each stack has a function in place of the other's, they are two calls,
 * unless the rest is long and `has_same_bytes` speaks for them too.
 */
double ct_stack_distance(const struct ct_subject *one, const struct ct_subject *other,
                         bool has_same_bytes);

#endif
