/* What `diff` found, as plain data. */
#ifndef CT_CLI_MODEL_COMPARISON_H
#define CT_CLI_MODEL_COMPARISON_H

#include "base/arena.h"
#include "snapshot/site.h"

enum ct_side { CT_OLD, CT_NEW, CT_SIDES };

/* The quantities before the ratio are those of enum ct_sum. */
enum ct_quantity { CT_RATIO_QUANTITY = CT_ESTIMATES, CT_QUANTITIES };

/* Of one quantity's mean, from the old runs to the new. */
struct ct_difference {
    bool is_known, is_tested, is_significant;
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
    struct ct_difference differences[CT_QUANTITIES];
};

struct ct_comparison {
    struct ct_list rows; /* codecs first, and then the sites by their cost */
    size_t runs[CT_SIDES];
    double regression_limit; /* a fraction, or infinite for none */
    size_t regressions;
};

#endif
