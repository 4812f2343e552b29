/* Trying other codecs and levels on one site's payloads. */
#ifndef CT_CLI_ENGINES_ADVICE_TRIALS_H
#define CT_CLI_ENGINES_ADVICE_TRIALS_H

#include "cli/engines/advice/survey.h"

enum ct_variation {
    CT_AS_IT_IS,
    CT_OTHER_SETTING,
    CT_REUSED_CONTEXT,
    CT_TRAINED_DICTIONARY,
    CT_NO_COMPRESSION
};

struct ct_candidate {
    char name[2 * CT_ALGORITHM_SIZE];
    enum ct_variation variation;
    struct ct_recipe recipe;
    double compressed, time_ns[CT_DIRECTIONS]; /* forecast for the whole run */
    double tried_bytes;
    bool is_size_exact; /* it was run on all that was recorded */
    bool is_on_front, changes_format;
};

enum ct_goal { CT_FASTEST_NO_LARGER, CT_SMALLEST_NO_SLOWER, CT_FASTEST_WITHIN_TOLERANCE, CT_GOALS };

struct ct_advice {
    const struct ct_source *source;
    struct ct_list candidates; /* fastest first */
    const struct ct_candidate *current,
        *best[CT_GOALS]; /* each NULL if nothing is clearly better */
    size_t untried;
};

struct ct_trial_terms {
    uint64_t end_ns;
    double tolerance; /* the share of extra bytes that the third goal allows */
    void (*show_progress)(void *context, const char *what);
    void *context;
};

/* The advice is in the survey's arena. */
struct ct_advice *ct_run_trials(struct ct_survey *survey, const struct ct_source *source,
                                const struct ct_trial_terms *terms);

#endif
