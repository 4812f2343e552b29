/* Whether a difference is more than chance. */
#ifndef CT_CLI_ENGINES_COMPARISON_SIGNIFICANCE_H
#define CT_CLI_ENGINES_COMPARISON_SIGNIFICANCE_H

#include "cli/model/comparison.h"

/* One quantity over one side's runs. Starts zeroed, and runs that are not added count as 0. */
struct ct_series {
    double count, mean, squared_deviations;
    double positive_count, log_mean, log_squared_deviations;
    double sampling_variance; /* added up over the runs */
};

void ct_series_add(struct ct_series *series, double value, double sampling_variance);

/* With repeats it is Welch's test. Without, it goes by the sampling error. */
struct ct_difference ct_test_difference(const struct ct_series sides[2], const size_t runs[2]);

/*
 * The same, on logarithms if no run has 0. A machine's noise is in proportion to the time, so both
 * sides then vary alike, and a large change shows in fewer runs.
 */
struct ct_difference ct_test_time(const struct ct_series sides[2], const size_t runs[2]);

/* Holm's weighted correction for tested differences: any false alarm has a chance within 5%. */
void ct_adjust_p_values(struct ct_arena *arena, struct ct_list *differences);

#endif
