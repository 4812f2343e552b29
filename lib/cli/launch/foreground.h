/* Running the user's command as if we were not in between: it gets our signals, we its status. */
#ifndef CT_CLI_LAUNCH_FOREGROUND_H
#define CT_CLI_LAUNCH_FOREGROUND_H

#include "cli/support/child.h"

/* Call it first. From here on no signal ends us, so that we always clean up. */
void ct_block_signals(void);

/* Work to do at intervals while the command runs. If it returns false, the command is left to it.
 */
struct ct_chore {
    bool (*run)(void *context);
    void *context;
    uint64_t interval_ns; /* under a second */
};

/*
 * Runs the command to its end, passing signals on. False, after an error, if it never started.
 * `chore` may be NULL.
 */
bool ct_run_in_foreground(char **argv, struct ct_child *child, const struct ct_chore *chore);

/* Returns the command's exit status, or dies of the signal that it died of. */
int ct_exit_like(const struct ct_child *child);

#endif
