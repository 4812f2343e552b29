/* Reads a saved profile, which may come from anywhere. */
#ifndef CT_CLI_FORMATS_SAVED_PROFILE_H
#define CT_CLI_FORMATS_SAVED_PROFILE_H

#include "snapshot/snapshot.h"

enum { CT_CAUSE_SIZE = 320 };

/* Returns the snapshot, or NULL after saying in `cause` what is wrong and where. */
comptrace_snapshot *ct_read_json(const char *bytes, size_t size, char cause[CT_CAUSE_SIZE]);

#endif
