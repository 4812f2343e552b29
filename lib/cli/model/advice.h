/* What `advise` found, as plain data. Times and bytes are forecasts for the whole recorded run. */
#ifndef CT_CLI_MODEL_ADVICE_H
#define CT_CLI_MODEL_ADVICE_H

#include "base/arena.h"
#include "cli/model/losses.h"
#include "snapshot/places.h"

/* How a candidate differs from what the site does now. */
enum ct_variation {
    CT_CURRENT_SETTING,
    CT_OTHER_SETTING,
    CT_REUSED_CONTEXT,
    CT_TRAINED_DICTIONARY,
    CT_NO_COMPRESSION
};

struct ct_candidate {
    char name[2 * CT_ALGORITHM_SIZE];
    const char *codec;
    enum ct_variation variation;
    double compressed, cpu_ns[CT_DIRECTIONS];
    double elapsed_ns;  /* of compressing */
    double tried_bytes; /* the uncompressed bytes that it was timed on */
    bool is_size_exact; /* it was run on all that was recorded */
    bool is_on_front;   /* the Pareto front: no other is both faster and smaller */
    bool changes_format;
};

enum ct_goal { CT_FASTEST_NO_LARGER, CT_SMALLEST_NO_SLOWER, CT_FASTEST_WITHIN_TOLERANCE, CT_GOALS };

struct ct_site_advice {
    const struct ct_site *site;                      /* NULL if the recording lacks it */
    double frames, uncompressed, compressed, cpu_ns; /* as it is now; of codec frames */
    double elapsed_ns;
    bool is_cpu_unknown; /* its and its candidates' `cpu_ns` of compressing is elapsed time */
    bool has_dictionary, has_workers, has_context_per_frame;
    struct ct_list candidates; /* struct ct_candidate, fastest first */
    const struct ct_candidate *current;
    const struct ct_candidate *best[CT_GOALS]; /* NULL where nothing is clearly better */
    size_t untried;                            /* the candidates that there was no time for */
};

struct ct_advice {
    struct ct_list sites;    /* struct ct_site_advice, costliest first */
    double total_cpu_ns;     /* of all compressing sites, with or without advice */
    double tolerance;        /* the share of extra bytes that CT_FASTEST_WITHIN_TOLERANCE allows */
    struct ct_places places; /* of the recording */
    struct ct_losses losses;
    bool is_cut_off; /* the recording has no end */
};

#endif
