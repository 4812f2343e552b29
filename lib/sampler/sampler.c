#include "sampler/sampler.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "base/maths.h"

/* Uniform in (0, 1), from SplitMix64. */
static double uniform(struct ct_sampler *sampler)
{
    sampler->random += UINT64_C(0x9e3779b97f4a7c15);
    return ((double)(ct_mix(sampler->random) >> 12) + 0.5) * 0x1p-52;
}

CT_HOT void ct_sampler_redraw(struct ct_sampler *sampler, uint64_t new_period)
{
    sampler->period = new_period & INT64_MAX;
    double period = (double)new_period;
    double distance = 0;
    if (sampler->by_cost)
        distance = -period * ct_log(uniform(sampler));
    else if (sampler->period > 1)
        distance = ct_log(uniform(sampler)) / ct_log_complement(1 / period);
    sampler->countdown = (int64_t)distance;
}

void ct_sampler_start(struct ct_sampler *sampler, bool by_cost, uint64_t period, uint64_t seed,
                      uint64_t sequence)
{
    sampler->by_cost = by_cost;
    sampler->random = ct_mix2(seed, sequence);
    ct_sampler_redraw(sampler, period);
}

CT_HOT double ct_sampler_weight(const struct ct_sampler *sampler, uint64_t cost)
{
    double period = (double)sampler->period;
    return sampler->by_cost ? -1 / ct_expm1(-(double)cost / period) : period;
}
