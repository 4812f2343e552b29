/* How a subcommand that makes a profile ends: with a saved file, and a summary on stderr. */
#ifndef CT_CLI_FORMATS_OUTCOME_H
#define CT_CLI_FORMATS_OUTCOME_H

#include <limits.h>
#include <sys/types.h>

#include "cli/symbols/symbolizer.h"

/* To be asked first, so that no work is wasted. False if it printed an error. */
bool ct_can_save(const char *output);

struct ct_outcome {
    char path[PATH_MAX];
    int error; /* 0 or -errno */
};

/* The three steps, in order. `output` may hold %p, for `pid`. */
struct ct_outcome ct_save_outcome(const comptrace_snapshot *snapshot, const char *output,
                                  pid_t pid);
void ct_print_summary(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer);
/* Returns whether it was saved. */
bool ct_tell_outcome(const struct ct_outcome *outcome);

#endif
