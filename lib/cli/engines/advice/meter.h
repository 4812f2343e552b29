/*
 * Measures candidates on a sample of a site's payloads. Each is run on as much of that as its time
 * allows, and compared with the current setting on those same chunks. That ratio scales the
 * recorded figures, so the forecast holds for the machine that was recorded.
 */
#ifndef CT_CLI_ENGINES_ADVICE_METER_H
#define CT_CLI_ENGINES_ADVICE_METER_H

#include "cli/engines/advice/workload.h"
#include "cli/engines/coders/coder_cache.h"
#include "cli/model/advice.h"

struct ct_progress {
    void (*show)(void *context, const char *activity);
    void *context;
};

/* A candidate, with the way to run it. */
struct ct_trial {
    struct ct_candidate candidate; /* first, so that each leads to the other */
    struct ct_coder_settings encoder, decoder;
    size_t max_chunks; /* 0 for all; a dictionary is not scored on what it was trained on */
    bool is_remeasured;
};

struct ct_meter {
    struct ct_workload *workload;
    const struct ct_site_load *load;
    struct ct_progress progress;
    struct ct_coder_cache cache;
    struct ct_list chunks; /* struct ct_chunk */
    const struct ct_trial *current;
    struct ct_cost *baseline; /* the current setting's cumulative cost, chunk by chunk */
    size_t baseline_count;    /* the chunks that there was time to run it on */
};

/* Takes the sample, in chunks that suit the budget. The first three fields must be set. */
void ct_meter_start(struct ct_meter *meter, double budget_ns);
void ct_meter_free(struct ct_meter *meter);

/* Of the first few chunks, the trial's size over the recorded one. 0 if a round trip fails. */
double ct_size_against_recorded(struct ct_meter *meter, const struct ct_trial *trial);

/* These fill in the candidate's figures, or return false because a round trip failed. */

/* It must come first. */
bool ct_measure_current(struct ct_meter *meter, struct ct_trial *trial, double budget_ns);
bool ct_measure(struct ct_meter *meter, struct ct_trial *trial, double budget_ns);
/* With more care, for a winner. Clears `is_time_rough` if there was time enough. */
bool ct_remeasure(struct ct_meter *meter, struct ct_trial *trial, double budget_ns);

#endif
