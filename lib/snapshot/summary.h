/* A snapshot added up as the reports show it. */
#ifndef CT_SNAPSHOT_SUMMARY_H
#define CT_SNAPSHOT_SUMMARY_H

#include "snapshot/snapshot.h"

/* An interval of this many standard errors holds the truth 19 times in 20. */
#define CT_95_PERCENT 1.96

struct ct_group {
    struct ct_site sum;
    bool exact;                          /* every call of the codec and direction was sampled */
    const struct comptrace_total *total; /* of a codec's group */
    size_t first_site;                   /* of a row: the index of its costliest site */
    size_t rank;                         /* of a row, from 1 */
};

struct ct_summary {
    struct ct_arena arena;
    /* struct ct_group, costliest first. zstd fits the window to each input, so a row has all. */
    struct ct_list rows;
    struct ct_list codecs; /* struct ct_group, one for each total */
    struct ct_group calls, workers;
    bool callers_wait_for_workers;
};

/* False when out of memory. Either way, free the summary's arena afterwards. */
bool ct_summarise(struct ct_summary *summary, const comptrace_snapshot *snapshot);

/* Under 30 samples, or an interval wider than 25% either way. Exact figures are never rough. */
bool ct_is_rough(const struct ct_group *group, struct comptrace_estimate estimate);

#endif
