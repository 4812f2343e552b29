#include "sampler/budget.h"

#include "sampler/sampler.h"

/*
 * After the warm-up, the period is this fraction of the time so far. A run of any length then has
 * about so many samples in its last stretch, until the budget is reached.
 */
#define SAMPLES_PER_RUN 1536.0
/* The time in codecs by which the budget is met, however small it is. */
#define RAMP_NS 4e9

enum { SMOOTHING = 16, OUTLIER = 4, LONGEST_FIRST_SAMPLE_NS = 20000, MOST_SATURATION = 8 };

static uint64_t within_limits(double value)
{
    return value < 1 ? 1 : value > (double)CT_LONGEST_PERIOD ? CT_LONGEST_PERIOD : (uint64_t)value;
}

uint64_t ct_budget_period(const struct ct_budget *budget)
{
    uint64_t period = CT_LOAD(budget->period);
    return CT_MIN(CT_MAX(period, 1), CT_LONGEST_PERIOD);
}

/* Stored times SMOOTHING, so that small values keep their precision. */
static double average(ct_word *stored, double value)
{
    double old = (double)CT_LOAD(*stored);
    double sum = old > 0 ? old - old / SMOOTHING + value : value * SMOOTHING;
    CT_STORE(*stored, (uint64_t)CT_MIN(sum, 1e18) + 1);
    return (sum + 1) / SMOOTHING;
}

CT_HOT void ct_budget_update(struct ct_budget *budget, uint64_t overhead,
                             struct ct_sample_costs costs)
{
    /* A sample that was preempted, or met a new stack, says little of the usual one. */
    uint64_t usual = CT_LOAD(budget->sample_ns) / SMOOTHING;
    uint64_t most = usual ? OUTLIER * usual : LONGEST_FIRST_SAMPLE_NS;
    double sample_ns = average(&budget->sample_ns, (double)CT_MIN(costs.sample_ns, most));
    double weighted_cost = average(&budget->weighted_cost, costs.weighted_cost);
    double cost_of_ns = weighted_cost / average(&budget->weighted_ns, costs.weighted_ns);
    /* A call of many periods is still one sample, which leaves more of the budget for the others.
     */
    double saturation =
        weighted_cost / average(&budget->recent_period, (double)ct_budget_period(budget));
    saturation = CT_MIN(CT_MAX(saturation, 1), MOST_SATURATION);
    uint64_t gained_ns = within_limits(costs.weighted_ns);
    double codec_ns = (double)(CT_ADD(budget->codec_ns, gained_ns) + gained_ns);

    double target_ns = sample_ns * 1e6 / (double)overhead, progress = codec_ns / RAMP_NS;
    double ramp_ns = CT_MAX(codec_ns / SAMPLES_PER_RUN, target_ns * progress * progress);
    CT_STORE(budget->target_period, within_limits(target_ns * cost_of_ns));
    CT_STORE(budget->period, within_limits(CT_MIN(ramp_ns, target_ns / saturation) * cost_of_ns));
}

void ct_budget_restart(struct ct_budget *budget)
{
    CT_STORE(budget->period, 0);
    CT_STORE(budget->codec_ns, 0);
    CT_STORE(budget->weighted_ns, 0);
    CT_STORE(budget->weighted_cost, 0);
    CT_STORE(budget->recent_period, 0);
}
