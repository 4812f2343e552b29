#ifndef CT_CLI_INPUT_LOAD_H
#define CT_CLI_INPUT_LOAD_H

#include "snapshot/snapshot.h"

/* A saved profile, a live file, or the profile in a recording; "-" is stdin. On failure it says
 * why, and returns NULL. */
comptrace_snapshot *ct_load(const char *path);

comptrace_snapshot *ct_load_mapping(const struct ct_profile *profile);

#endif
