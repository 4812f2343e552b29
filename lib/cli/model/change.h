/* Readings of a profile, and the difference between two. */
#ifndef CT_CLI_MODEL_CHANGE_H
#define CT_CLI_MODEL_CHANGE_H

#include "snapshot/snapshot.h"

enum { CT_FILES_PER_PATH = 2 };

/*
 * What the files behind a path held at one time. They stay apart because each can be reset or
 * replaced by itself. One of the two may be NULL.
 */
struct ct_reading {
    comptrace_snapshot *version_1; /* of a live file */
    comptrace_snapshot *current;   /* of any other file */
};

void ct_reading_free(struct ct_reading *reading);

/* The files together, with the options of the newer. Takes over the reading's snapshots. */
comptrace_snapshot *ct_reading_sum(struct ct_reading reading);

/* Its end, which is where the next interval starts. */
uint64_t ct_reading_time(const struct ct_reading *reading);

/*
 * What the files gained between two readings, as a new snapshot. Of one that was made, reset or
 * replaced in between, or if `before` is NULL, that is all that it holds.
 */
comptrace_snapshot *ct_change_between(const struct ct_reading *before,
                                      const struct ct_reading *now);

#endif
