/* The profile of a process that was started with comptrace. It is copied, and nothing is stopped.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_OWN_PROFILE_H
#define CT_CLI_LAUNCH_ATTACH_OWN_PROFILE_H

#include "cli/launch/attach/host.h"
#include "comptrace.h"

/* `view` is from its struct ct_process_head, or 0 if its release has none. */
bool ct_find_own_profile(struct ct_host *host, uintptr_t view, struct ct_range *profile);

/* What it holds now, or NULL if the process has ended. */
comptrace_snapshot *ct_read_own_profile(const struct ct_host *host, struct ct_range profile);

#endif
