/* One thread's geometric countdown, and the weights that go with it. See doc/sampling.md. */
#ifndef CT_SAMPLER_SAMPLER_H
#define CT_SAMPLER_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

#define CT_LONGEST_PERIOD UINT64_C(1000000000000)

/* A call's cost is its CPU time in nanoseconds, and one for so many bytes. */
enum { CT_BYTES_IN_COST = 8 };

struct ct_sampler {
    int64_t countdown; /* the cost that may still pass */
    uint64_t random;
    uint64_t period : 63; /* the two share a word, since each thread has a sampler */
    bool by_cost : 1;     /* otherwise every call costs 1 */
};

/* Draws the first countdown. Each `sequence` of a seed gives independent numbers. */
void ct_sampler_start(struct ct_sampler *sampler, bool by_cost, uint64_t period, uint64_t seed,
                      uint64_t sequence);

/*
 * Takes a call's cost from the countdown. False if the call is to be a sample, and from then on
 * until the next draw. Nothing is given back, since a signal handler may have drawn meanwhile.
 */
static inline bool ct_sampler_pass(struct ct_sampler *sampler, uint64_t cost)
{
    return (sampler->countdown -= (int64_t)cost) >= 0;
}

/* A sample's weight: one over its probability under the countdown that chose it. */
double ct_sampler_weight(const struct ct_sampler *sampler, uint64_t cost);
/* After a sample, draws the next countdown. Only here may the period change. */
void ct_sampler_redraw(struct ct_sampler *sampler, uint64_t period);

#endif
