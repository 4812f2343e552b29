/* Compares two sets of runs, matched by codec and by site. */
#ifndef CT_CLI_ENGINES_COMPARISON_COMPARER_H
#define CT_CLI_ENGINES_COMPARISON_COMPARER_H

#include "cli/engines/comparison/runs.h"
#include "cli/symbols/symbolizer.h"

/*
 * Adds a profile, or each one in a folder but `own_output`, as a run. It ends the command if
 * one cannot be read.
 */
void ct_load_runs(struct ct_runs *runs, enum ct_side side, char *path, const char *own_output,
                  struct ct_symbolizer *symbolizer);

/* The result is in the runs' arena. */
struct ct_comparison ct_compare(struct ct_runs *runs, struct ct_limit limit);

#endif
