/* What `diff` found, as plain data. */
#ifndef CT_CLI_MODEL_COMPARISON_H
#define CT_CLI_MODEL_COMPARISON_H

#include "base/arena.h"
#include "snapshot/site.h"

enum ct_side { CT_OLD, CT_NEW, CT_SIDES };

/* The quantities before the ratio are those of enum ct_sum. */
enum ct_quantity { CT_RATIO_QUANTITY = CT_ESTIMATES, CT_QUANTITIES };

/* Why a difference was not tested. */
enum ct_obstacle { CT_NO_OBSTACLE, CT_NEEDS_REPEATS, CT_TOO_FEW_SAMPLES, CT_TABLE_WAS_FULL };

/* Of one quantity's mean, from the old runs to the new. */
struct ct_difference {
    enum ct_obstacle obstacle;
    bool is_known, is_significant;
    bool is_regression; /* significantly worse, by more than the limit */
    double old, new;
    double margin; /* of the difference's 95% interval */
    double p_value, adjusted_p_value;
};

enum ct_comparison_scope { CT_ALL_CODECS, CT_ONE_CODEC, CT_ONE_SITE };

struct ct_comparison_row {
    enum ct_comparison_scope scope;
    const char *codec; /* "all" for all of them */
    enum comptrace_direction direction;
    const char *site_name;            /* a site's program, labels and functions */
    const char *algorithms[CT_SIDES]; /* of a site's costliest part; NULL on a side without it */
    bool is_present[CT_SIDES];
    bool has_other_stacks; /* it includes other sites that work on the same streams */
    double cost_ns;        /* the larger of its two times */
    struct ct_difference differences[CT_QUANTITIES];
};

struct ct_comparison {
    struct ct_list rows; /* codecs first, and then the sites by their cost */
    size_t runs[CT_SIDES];
    double regression_limit; /* a fraction, or infinite for none */
    size_t regressions;
    enum ct_sum time; /* CT_SUM_CPU if every run has it, and otherwise CT_SUM_TIME */
};

/* Of the two times, only one is shown and can be a regression. */
static inline bool ct_is_judged(const struct ct_comparison *comparison, int quantity)
{
    return quantity == (int)comparison->time || (quantity != CT_SUM_TIME && quantity != CT_SUM_CPU);
}

#endif
