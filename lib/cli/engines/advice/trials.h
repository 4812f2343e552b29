/* Trying other settings, libraries and formats on the payloads of one group of like sites. */
#ifndef CT_CLI_ENGINES_ADVICE_TRIALS_H
#define CT_CLI_ENGINES_ADVICE_TRIALS_H

#include "cli/engines/advice/meter.h"
#include "cli/engines/advice/wishes.h"

struct ct_trial_options {
    uint64_t deadline_ns;
    struct ct_wishes wishes;
    size_t writer_number; /* as in struct ct_site_advice */
    struct ct_progress progress;
};

/* The advice is in the workload's arena. NULL if the site's own setting could not be measured. */
struct ct_site_advice *ct_run_trials(struct ct_workload *workload, const struct ct_site_load *load,
                                     const struct ct_trial_options *options);

#endif
