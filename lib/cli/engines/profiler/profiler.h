/* Profiling a command from start to end, for `comptrace run`. */
#ifndef CT_CLI_ENGINES_PROFILER_PROFILER_H
#define CT_CLI_ENGINES_PROFILER_PROFILER_H

#include "cli/model/tags.h"
#include "cli/support/messages.h"
#include "cli/symbols/symbolizer.h"
#include "config/options.h"

/*
 * Runs the command, saves its profile to the configured output, and prints a summary on stderr.
 * Returns the command's exit status, or CT_EXIT_BAD_INPUT if that was 0 and nothing was saved. If a
 * signal ended the command, it ends us too.
 */
int ct_profile_command(char **command, const struct ct_config *config, const struct ct_tags *tags,
                       struct ct_symbolizer *symbolizer);

#endif
