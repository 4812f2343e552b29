/* Sampling other processes from outside, for `comptrace scan`. */
#ifndef CT_CLI_ENGINES_SCANNER_SCANNER_H
#define CT_CLI_ENGINES_SCANNER_SCANNER_H

#include <sys/types.h>

#include "cli/model/tags.h"
#include "cli/symbols/symbolizer.h"

/* With neither a command nor a pid, it is for all processes. */
struct ct_scan_request {
    char **command;
    pid_t pid;
    uint64_t duration_ns; /* or 0 for no limit */
    const char *output;
    struct ct_tags tags;
    struct ct_symbolizer symbolizer;
};

/*
 * Saves the profile, and prints a summary on stderr. Returns the exit status, which for a command
 * that has ended is as in ct_profile_command.
 */
int ct_scan(struct ct_scan_request *request);

#endif
