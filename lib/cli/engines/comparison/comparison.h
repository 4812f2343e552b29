/* Two sets of runs, matched by codec and by site. */
#ifndef CT_CLI_ENGINES_COMPARISON_COMPARISON_H
#define CT_CLI_ENGINES_COMPARISON_COMPARISON_H

#include "cli/engines/comparison/significance.h"
#include "snapshot/snapshot.h"

/* The first four are as in enum ct_sum. */
enum ct_quantity { CT_RATIO_QUANTITY = CT_ESTIMATES, CT_QUANTITIES };

enum ct_row_kind { CT_ALL_CODECS, CT_ONE_CODEC, CT_ONE_SITE };

struct ct_row {
    enum ct_row_kind kind;
    const char *codec; /* "all" for all of them */
    enum comptrace_direction direction;
    const char *place;         /* of a site: its program, labels and functions */
    const char *algorithms[2]; /* of its costliest part; NULL on a side that lacks it */
    bool is_present[2], is_untimed, has_rough_ratio;
    struct ct_series series[CT_QUANTITIES][2];
    struct ct_change changes[CT_QUANTITIES];

    /* The run that is being added. */
    struct ct_site sampled;
    double exact[CT_SUM_TIME];
    bool is_touched, had_errors;
};

/* Starts zeroed. */
struct ct_comparison {
    struct ct_arena arena;
    struct ct_table by_key;
    struct ct_list rows, touched;
    size_t runs[2];
};

/* `side` is 0 for the old and 1 for the new. */
void ct_comparison_add(struct ct_comparison *comparison, int side, const comptrace_snapshot *run);
/* Works out the changes, and sorts: codecs first, and then the sites by their cost. */
void ct_comparison_finish(struct ct_comparison *comparison);

#endif
