/* A snapshot added up as the reports show it. */
#ifndef CT_SNAPSHOT_SUMMARY_H
#define CT_SNAPSHOT_SUMMARY_H

#include "base/maths.h"
#include "snapshot/snapshot.h"

struct ct_group {
    struct ct_site sum;
    bool exact;                          /* every call of the codec and direction was sampled */
    const struct comptrace_total *total; /* of a codec's group */
    size_t first_site;                   /* of a row: the index of its costliest site */
    struct ct_list
        stacks;  /* of a row of streams: a struct ct_site for each stack, costliest first */
    size_t rank; /* of a row, from 1 */
};

struct ct_summary {
    struct ct_arena arena;
    /*
     * struct ct_group, costliest first. A row holds the sites that work on the same streams, or
     * else those that differ only in their window, which zstd fits to each input.
     */
    struct ct_list rows;
    struct ct_list codecs;                   /* struct ct_group, one for each total */
    struct ct_group calls, workers, scanned; /* a site is in one of these */
    uint64_t cpu_ns;                         /* the snapshot's */
    bool callers_wait_for_workers;
};

/* The same for a row and for each of its sites. */
struct ct_site_identity ct_row_key(const struct ct_site *site);

/* False when out of memory. Either way, free the summary's arena afterwards. */
bool ct_summarise(struct ct_summary *summary, const comptrace_snapshot *snapshot);

/* The codecs' share of the CPU time of what was profiled, or 0 if that cannot be told. */
double ct_share_of_cpu(const struct ct_summary *summary);

enum { CT_ENOUGH_SAMPLES = 30 };

/* Too few samples, an interval over 25% either way, or incomplete. An exact figure never is. */
bool ct_is_rough(const struct ct_group *group, struct comptrace_estimate estimate);

#endif
