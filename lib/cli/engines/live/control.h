/* Reading and setting a live file's options and statistics, by name. */
#ifndef CT_CLI_ENGINES_LIVE_CONTROL_H
#define CT_CLI_ENGINES_LIVE_CONTROL_H

#include "cli/input/live_files.h"

/*
 * These two end the command if the name, or the value, is not allowed. Of two files, statistics are
 * added up, an option is read from the newer, and it is set in both.
 */
void ct_print_live_value(const struct ct_live_files *live, const char *name);
void ct_set_live_option(struct ct_live_files *live, const char *name, const char *text);

/* A line of "NAME VALUE" for each option and statistic. */
void ct_print_live_values(const struct ct_live_files *live);

void ct_reset_live_files(struct ct_live_files *live);

#endif
