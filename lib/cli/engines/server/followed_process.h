/*
 * Tells from outside whether a service runs, where it takes no lock (see profile/writers.h). A pid
 * in the ring may be of another namespace, so it counts only if that process has the file mapped.
 */
#ifndef CT_CLI_ENGINES_SERVER_FOLLOWED_PROCESS_H
#define CT_CLI_ENGINES_SERVER_FOLLOWED_PROCESS_H

#include <sys/types.h>

#include "profile/layout.h"

enum { CT_SAMPLES_TO_TRY = 64 };

/* Start with zeros, for each file. */
struct ct_followed_process {
    pid_t pid; /* 0 if there is none */
    uint64_t started_unix_ns;
    pid_t refused[CT_SAMPLES_TO_TRY]; /* a ring, so that nobody's maps are read again and again */
    size_t refused_count;
};

/* Keeps the process if it still runs, or else looks for one among the latest samples. */
void ct_follow_process(struct ct_followed_process *followed, const struct ct_profile *file,
                       ino_t inode);

#endif
