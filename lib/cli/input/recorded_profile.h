/* The profile that a recording holds. */
#ifndef CT_CLI_INPUT_RECORDED_PROFILE_H
#define CT_CLI_INPUT_RECORDED_PROFILE_H

#include "snapshot/snapshot.h"

/* Reads the whole file. On failure it prints an error and returns NULL. */
comptrace_snapshot *ct_profile_of_recording(const char *path);

#endif
