/* Profiling processes that are already running, for `comptrace attach`. */
#ifndef CT_CLI_ENGINES_ATTACHER_ATTACHER_H
#define CT_CLI_ENGINES_ATTACHER_ATTACHER_H

#include "cli/engines/attacher/job.h"

/* Saves the profile and prints a summary. False if it printed an error instead. */
bool ct_profile_processes(const struct ct_attach_job *job);

#endif
