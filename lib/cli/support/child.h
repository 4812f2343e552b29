/* Running the command as if we were not in between. */
#ifndef CT_CLI_SUPPORT_CHILD_H
#define CT_CLI_SUPPORT_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ct_child {
    pid_t pid;
    int wait_status;
    uint64_t cpu_ns; /* its own, and that of the descendants that it waited for */
};

/* From here on signals wait for the command, so that none ends us before we have cleaned up. */
void ct_block_signals(void);

/* Runs the command to its end, passing signals on. False, with a complaint, if it never started. */
bool ct_run_child(char **argv, struct ct_child *child);

/* Returns the command's exit status, or dies of the signal that it died of. */
int ct_exit_like(const struct ct_child *child);

#endif
