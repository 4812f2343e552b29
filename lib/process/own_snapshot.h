/* Taking and writing snapshots inside a host. Both keep its errno and floating-point state. */
#ifndef CT_PROCESS_OWN_SNAPSHOT_H
#define CT_PROCESS_OWN_SNAPSHOT_H

#include "export/writer.h"
#include "profile/layout.h"
#include "snapshot/snapshot.h"

/* Empties the profile, and counts the process's CPU time from now. */
void ct_reset(struct ct_profile *profile);

/* NULL when out of memory. */
comptrace_snapshot *ct_own_snapshot_take(void);

typedef void ct_snapshot_format(struct ct_writer *writer, const comptrace_snapshot *snapshot);
/* Returns 0 or -errno. */
int ct_own_snapshot_write(const comptrace_snapshot *snapshot, ct_snapshot_format *format,
                          comptrace_write_fn write, void *context);
/* The same, for a caller that has room for the writer elsewhere than on the stack. */
int ct_own_snapshot_write_with(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                               ct_snapshot_format *format, comptrace_write_fn write, void *context);

#endif
