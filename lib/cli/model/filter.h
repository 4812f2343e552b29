/* Keeping only some of a profile's sites. */
#ifndef CT_CLI_MODEL_FILTER_H
#define CT_CLI_MODEL_FILTER_H

#include "snapshot/snapshot.h"

enum ct_criterion {
    CT_BY_CODEC,
    CT_BY_DIRECTION,
    CT_BY_PROGRAM,
    CT_BY_THREAD,
    CT_BY_LABEL,
    CT_BY_FUNCTION,
    CT_BY_FILE,
    CT_CRITERIA,
    /* Totals have only a codec and a direction, so only the first two apply to them. */
    CT_CRITERIA_OF_TOTALS = CT_BY_PROGRAM
};

/* Starts zeroed. A site must match one value of each criterion that has any. */
struct ct_filter {
    struct ct_arena arena;
    struct ct_list values[CT_CRITERIA];
};

/* The value is not copied. */
void ct_filter_add(struct ct_filter *filter, enum ct_criterion criterion, const char *value);
void ct_filter_apply(const struct ct_filter *filter, comptrace_snapshot *snapshot);
void ct_filter_free(struct ct_filter *filter);

#endif
