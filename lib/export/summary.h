/* A snapshot boiled down to what the text report shows. */
#ifndef CT_EXPORT_SUMMARY_H
#define CT_EXPORT_SUMMARY_H

#include "profile/snapshot.h"

/* An interval of this many standard errors holds the truth 19 times in 20. */
#define CT_95_PERCENT 1.96

/* Sites added together. */
struct ct_group {
    struct ct_site sum;
    uint64_t call_samples;
    bool partly_untimed;
    bool exact; /* every call of the codec and direction was sampled */
    /* zstd fits the window to each input, so sites that differ only there make one row. */
    uint32_t smallest_window_log, largest_window_log;
    const struct comptrace_total *total;
    size_t first_site,
        rank; /* of a row: the place of its costliest site from 0, and its own from 1 */
};

struct ct_summary {
    struct ct_arena arena;
    struct ct_list rows;   /* struct ct_group, costliest first */
    struct ct_list codecs; /* struct ct_group, one for each total */
    struct ct_group calls, workers;
    bool callers_wait_for_workers;
};

/* False when out of memory. Either way, free the summary's arena afterwards. */
bool ct_summarise(struct ct_summary *summary, const comptrace_snapshot *snapshot);

/* Under 30 samples, or an interval wider than 25% either way. Exact figures are never rough. */
bool ct_is_rough(const struct ct_group *group, struct comptrace_estimate estimate);

#endif
