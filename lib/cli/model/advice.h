/* What `advise` found, as plain data. Times and bytes are forecasts for the whole recorded run. */
#ifndef CT_CLI_MODEL_ADVICE_H
#define CT_CLI_MODEL_ADVICE_H

#include "base/arena.h"
#include "cli/model/losses.h"
#include "snapshot/places.h"

/* How a candidate differs from what the site does now. */
enum ct_variation {
    CT_CURRENT_SETTING,
    CT_REUSED_CONTEXT,
    CT_OTHER_DECODER,
    /* From here on, the data is written in another way. */
    CT_OTHER_SETTING,
    CT_TRAINED_DICTIONARY,
    CT_NO_COMPRESSION
};

/* What a change asks of the user, from the least to the most. */
enum ct_effort { CT_NEW_SETTING, CT_NEW_LIBRARY, CT_NEW_FORMAT, CT_EFFORTS };

struct ct_candidate {
    char name[2 * CT_ALGORITHM_SIZE];
    const char *codec;
    enum ct_variation variation;
    enum ct_effort effort;
    double compressed, cpu_ns[CT_DIRECTIONS]; /* of all the site's bytes, once each way */
    double cost_ns;     /* what it is ranked by: the CPU time of both sides, weighed by the reads */
    double elapsed_ns;  /* in the site's direction */
    double tried_bytes; /* the uncompressed bytes that it was tried on */
    bool is_size_exact; /* it was run on all that was recorded */
    bool is_time_rough; /* it won, but could not be timed in turns with the current setting */
    bool is_on_front;   /* the Pareto front: no other is both cheaper and smaller */
};

enum ct_goal { CT_FASTEST_NO_LARGER, CT_SMALLEST_NO_SLOWER, CT_FASTEST_WITHIN_TOLERANCE, CT_GOALS };

/* What one site or several do now. */
struct ct_site_cost {
    const struct ct_site *site; /* the costliest; NULL if the recording lacks it */
    double frames, uncompressed, compressed, cpu_ns, elapsed_ns;
};

/* One piece of advice, for the sites with one setting and like data. */
struct ct_site_advice {
    struct ct_site_cost now;
    struct ct_list members; /* struct ct_site_cost, costliest first */
    enum comptrace_direction direction;
    double reads; /* of each byte that is written */
    bool are_reads_given;
    size_t writer_number; /* from 1, of the advice that counts this site's reads; or 0 */
    bool is_cpu_unknown;  /* the times in its own direction are elapsed ones */
    bool has_dictionary, is_dictionary_kept, has_workers, has_context_per_frame;
    uint64_t other_libraries, missing_libraries; /* for its format, by ct_codec_bit */
    struct ct_list candidates;                   /* struct ct_candidate, cheapest first */
    const struct ct_candidate *current;
    /* The cheapest within the tolerance. NULL unless it clearly beats all that ask less. */
    const struct ct_candidate *recommended[CT_EFFORTS];
    /* Where that is NULL: the smallest that fails only the tolerance, if any. */
    const struct ct_candidate *nearest[CT_EFFORTS];
    const struct ct_candidate *best[CT_GOALS]; /* NULL where nothing is clearly better */
    size_t untried;                            /* the candidates that there was no time for */
};

struct ct_advice {
    struct ct_list pieces; /* struct ct_site_advice, costliest first */
    /* The same for each compressing site alone, without its reads: the JSON's `sites`. */
    struct ct_list single_sites;
    double total_cpu_ns[CT_DIRECTIONS]; /* of all sites, with or without advice */
    double tolerance;                   /* the share of extra bytes that a recommendation may add */
    bool limits_formats;
    struct ct_places places; /* of the recording */
    struct ct_losses losses;
    bool is_cut_off; /* the recording has no end */
};

#endif
