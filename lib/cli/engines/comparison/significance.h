/* Whether a difference is more than chance. */
#ifndef CT_CLI_ENGINES_COMPARISON_SIGNIFICANCE_H
#define CT_CLI_ENGINES_COMPARISON_SIGNIFICANCE_H

#include "base/arena.h"

/* One quantity over one side's runs. Starts zeroed, and runs that are not added count as 0. */
struct ct_series {
    double count, mean, squares; /* the last is about the mean */
    double sampling_variance;    /* added up over the runs */
};

struct ct_change {
    bool is_known, is_judged, is_significant;
    double old, new;
    double margin; /* of the difference's 95% interval */
    double p_value, adjusted_p_value;
};

void ct_series_add(struct ct_series *series, double value, double sampling_variance);

/* With repeats it is Welch's test. Without, it goes by the sampling error. */
struct ct_change ct_compare(const struct ct_series sides[2], const size_t runs[2]);

/* Holm's correction on a list of judged changes: the chance of any false alarm stays within 5%. */
void ct_correct(struct ct_arena *arena, struct ct_list *changes);

#endif
