/* Trying other codecs and levels on one site's payloads. */
#ifndef CT_CLI_ENGINES_ADVICE_TRIALS_H
#define CT_CLI_ENGINES_ADVICE_TRIALS_H

#include "cli/engines/advice/workload.h"
#include "cli/model/advice.h"

struct ct_trial_options {
    uint64_t deadline_ns;
    double tolerance; /* as in struct ct_advice */
    void (*show_progress)(void *context, const char *activity);
    void *context;
};

/* The advice is in the workload's arena. NULL if the site's own setting could not be measured. */
struct ct_site_advice *ct_run_trials(struct ct_workload *workload, const struct ct_site_load *load,
                                     const struct ct_trial_options *options);

#endif
