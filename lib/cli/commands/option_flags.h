/* A flag for each of the library's options, with its help. All derive from ct_options. */
#ifndef CT_CLI_COMMANDS_OPTION_FLAGS_H
#define CT_CLI_COMMANDS_OPTION_FLAGS_H

#include "cli/support/flags.h"
#include "config/options.h"

struct option ct_option_flag(enum ct_option option);
/* Fills the first CT_OPTION_COUNT flags. */
void ct_make_option_flags(struct option *flags);

/* Applies one of these flags, or -o, or ends the command. */
void ct_read_option_flag(struct ct_config *config, int flag);

/* Where `run` and `attach` differ from the library. */
extern const char *const ct_profiling_defaults[CT_OPTION_COUNT];
/* What no flag has set comes from the environment, and then from those. False after an error. */
bool ct_complete_profiling_config(struct ct_config *config);

/* `defaults` has an entry for each option: the subcommand's own default, or NULL. */
void ct_print_option_help(const char *const *defaults);

#endif
