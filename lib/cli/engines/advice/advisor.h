/* Shares a time budget among a recording's busiest sites, and runs the trials of each. */
#ifndef CT_CLI_ENGINES_ADVICE_ADVISOR_H
#define CT_CLI_ENGINES_ADVICE_ADVISOR_H

#include "cli/engines/advice/wishes.h"
#include "cli/engines/advice/workload.h"
#include "cli/model/advice.h"

struct ct_advisor_options {
    uint64_t start_ns, budget_ns;
    size_t max_sites; /* for each direction */
    struct ct_wishes wishes;
};

/* Shows a progress bar if stderr is a terminal. The advice lasts as long as the workload. */
struct ct_advice ct_advise(struct ct_workload *workload, const struct ct_advisor_options *options);

#endif
