/* The runs that are compared, as sums under names that hold across runs and builds. */
#ifndef CT_CLI_ENGINES_COMPARISON_RUNS_H
#define CT_CLI_ENGINES_COMPARISON_RUNS_H

#include "cli/engines/comparison/caller.h"
#include "snapshot/snapshot.h"

/* What sites did in all the runs of one side. */
struct ct_work {
    bool is_present;
    double calls, bytes, compressed_bytes, time_ns;
};

/* What is compared: everything, all codecs in one direction, one codec, or its sites of one caller.
 */
struct ct_subject {
    enum ct_comparison_scope scope;
    enum comptrace_direction direction;
    const char *codec; /* interned */

    /* The rest is for sites. */
    const struct ct_caller *caller;
    bool is_overflow;
    struct ct_subject *codec_subject; /* NULL for worker threads, which make no calls */
    struct ct_table addresses;        /* each key is a ct_stack_address */
    struct ct_work work[CT_SIDES];
    int32_t levels[CT_SIDES]; /* of its costliest site in the first run that has it */
    bool has_other_levels[CT_SIDES];
    struct ct_subject *joined; /* leads to the one that stands for its row, which has NULL */
    enum ct_match match;       /* the least sure way in which it was joined to others */
    bool shares_streams;
};

/* A subject's sites and totals in one run. */
struct ct_run_sums {
    struct ct_site sampled; /* only its figures may be used */
    struct ct_subject *subject;
    double exact[CT_SUM_TIME]; /* from the totals */
    bool had_errors, has_workers;
    bool has_overflow; /* it includes the sites that a full table gave up */
};

struct ct_run {
    enum ct_side side;
    struct ct_list sums; /* struct ct_run_sums */
};

/* Starts zeroed. */
struct ct_runs {
    struct ct_arena arena;
    struct ct_callers callers;
    struct ct_table subjects, codecs;
    struct ct_list sites; /* struct ct_subject */
    struct ct_list list;  /* struct ct_run */
    size_t counts[CT_SIDES];
    double savings_ns[CT_FINDING_KINDS][CT_SIDES]; /* of all the runs */
    bool has_scan, has_unseen;
};

void ct_runs_add(struct ct_runs *runs, enum ct_side side, comptrace_snapshot *profile);

/* The subject that stands for all those in its row. */
struct ct_subject *ct_row_subject(struct ct_subject *subject);
/* Puts two subjects, and all that are with either, in one row. Says whether they were apart. */
bool ct_join_subjects(struct ct_subject *one, struct ct_subject *other, enum ct_match match);

#endif
