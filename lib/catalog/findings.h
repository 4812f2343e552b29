/* The kinds of finding. doc/findings.md gives the reasons for their limits. */
#ifndef CT_CATALOG_FINDINGS_H
#define CT_CATALOG_FINDINGS_H

#include <stdbool.h>

/*
 * The first CT_WASTES kinds are the waste that a single sample can show. Live files store their
 * numbers, so a new one goes just before CT_WASTES. The rest are derived from
 * whole sites.
 */
enum ct_finding_kind {
    CT_ALREADY_COMPRESSED,
    CT_INCOMPRESSIBLE,
    CT_FAILED_CALLS,
    CT_TINY_INPUTS,
    CT_CONTEXT_CHURN,
    CT_REPEATED_INPUT,
    CT_NO_GAIN,
    CT_FREQUENT_FLUSHES,
    CT_REPEATED_DICTIONARY,
    CT_WASTES,
    CT_COSTLY_LEVEL = CT_WASTES,
    CT_TINY_CALLS,
    CT_FINDING_KINDS
};

/* When a finding is sure. The fleet's views go by these too. */
#define CT_SMALLEST_SAVING_NS 200e3
#define CT_SMALLEST_SHARE_OF_SITE 0.01
#define CT_SMALLEST_SHARE_OF_ALL 0.001
#define CT_WIDEST_SURE_INTERVAL 0.5
#define CT_COSTLY_LEVEL_SHARE 0.2
#define CT_COSTLY_SITE_SHARE 0.02
#define CT_TINY_CALL_BYTES 8
#define CT_CALLS_PER_STRETCH 16
#define CT_CLOCK_TOLERANCE 1.05 /* by which the calls may seem to outlast their program */

struct ct_finding_info {
    const char *name;
    bool is_upper_bound;  /* otherwise the saving is measured */
    bool counts_frames;   /* its share is of a site's codec frames, and otherwise of its time */
    bool includes_setup;  /* which is not in the time of its site's calls */
    double least_count;   /* of calls or codec frames, for a site to get the finding */
    const char *evidence; /* the end of the sentence that gives the figures */
};

extern const struct ct_finding_info ct_finding_kinds[CT_FINDING_KINDS];

#endif
