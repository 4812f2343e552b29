/* How a subcommand that makes a profile ends: with a saved file, and a summary on stderr. */
#ifndef CT_CLI_FORMATS_OUTCOME_H
#define CT_CLI_FORMATS_OUTCOME_H

#include <sys/types.h>

#include "cli/formats/next_steps.h"
#include "cli/symbols/symbolizer.h"

/* To be asked first, so that no work is wasted. False if it printed an error. */
bool ct_can_save(const char *output);

/* `output` may hold %p, for `pid`. Returns whether it was saved. */
bool ct_save_and_summarise(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer,
                           const char *output, pid_t pid, struct ct_origin origin);

/* The summary alone. The last two are as for ct_next_steps. */
void ct_print_summary(const comptrace_snapshot *snapshot, char *const *paths,
                      struct ct_origin origin);

#endif
