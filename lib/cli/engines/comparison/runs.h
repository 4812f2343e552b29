/* The runs that are compared, as sums under names that hold across runs and builds. */
#ifndef CT_CLI_ENGINES_COMPARISON_RUNS_H
#define CT_CLI_ENGINES_COMPARISON_RUNS_H

#include "cli/model/comparison.h"
#include "snapshot/snapshot.h"

/* What is compared: all codecs, one codec, or the sites of one name. */
struct ct_subject {
    enum ct_comparison_scope scope;
    enum comptrace_direction direction;
    const char *codec, *site_name;
    struct ct_subject *codec_subject; /* of a site that makes calls */
    struct ct_subject *same_streams;  /* leads to the costliest site on them, which has NULL */
    double time_ns;                   /* in all runs */
};

/* A subject's sites and totals in one run. */
struct ct_run_sums {
    struct ct_site sampled; /* only its figures may be used */
    struct ct_subject *subject;
    double exact[CT_SUM_TIME]; /* from the totals */
    int32_t level;             /* of its costliest site */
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
    struct ct_table subjects;
    struct ct_list list; /* struct ct_run */
};

void ct_runs_add(struct ct_runs *runs, enum ct_side side, comptrace_snapshot *profile);

/*
 * The subject that stands for all the sites on the same streams, or else `subject` itself. Links
 * are sampled, so one that any run saw holds for them all.
 */
struct ct_subject *ct_subject_for_streams(struct ct_subject *subject);

#endif
