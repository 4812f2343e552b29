/* One thread's geometric countdown, and the weights that go with it. See doc/sampling.md. */
#ifndef CT_SAMPLER_SAMPLER_H
#define CT_SAMPLER_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

struct ct_sampler {
    int64_t countdown;
    uint64_t period;
    uint64_t random;
    bool by_cost; /* otherwise every call costs 1 */
};

/* Draws the first countdown. Each `sequence` of a seed gives independent numbers. */
void ct_sampler_start(struct ct_sampler *sampler, bool by_cost, uint64_t period, uint64_t seed,
                      uint64_t sequence);

/* Takes a call's cost from the countdown. False, taking nothing, if the call is to be a sample. */
static inline bool ct_sampler_pass(struct ct_sampler *sampler, uint64_t cost)
{
    if ((int64_t)cost >= sampler->countdown)
        return false;
    sampler->countdown -= (int64_t)cost;
    return true;
}

/* Replaces the countdown, and returns the sample's weight: one over its probability. */
double ct_sampler_take(struct ct_sampler *sampler, uint64_t cost);

#endif
