/* The period that follows from the `overhead` option and from what samples really cost. */
#ifndef CT_SAMPLER_BUDGET_H
#define CT_SAMPLER_BUDGET_H

#include "base/compiler.h"

/*
 * It lives in the profile, for all threads and processes, and starts zeroed. Writers may overwrite
 * each other's updates: any period leaves the estimates unbiased, as long as its thread knows it.
 */
struct ct_budget {
    ct_word period;        /* for the next countdown */
    ct_word target_period; /* the one that meets the budget */
    ct_word codec_ns;      /* the estimated time in codecs since the warm-up */
    /* Moving averages: what a sample takes, and the time and the cost that it stands for, and
     * `period`. */
    ct_word sample_ns, weighted_ns, weighted_cost, recent_period;
};

struct ct_sample_costs {
    uint64_t sample_ns; /* that taking it added to the call */
    double weighted_ns, weighted_cost;
};

uint64_t ct_budget_period(const struct ct_budget *budget);
/* `overhead` is in millionths. Does floating-point arithmetic. */
void ct_budget_update(struct ct_budget *budget, uint64_t overhead, struct ct_sample_costs costs);
void ct_budget_restart(struct ct_budget *budget);

#endif
