/* The difference between two readings of a live file. */
#ifndef CT_CLI_MODEL_CHANGE_H
#define CT_CLI_MODEL_CHANGE_H

#include "snapshot/snapshot.h"

/*
 * What a profile gained between two readings by ct_load, as a new snapshot. If it was reset or
 * replaced in between, or `before` is NULL, that is all of the later one.
 */
comptrace_snapshot *ct_change_between(const comptrace_snapshot *before,
                                      const comptrace_snapshot *now);

#endif
