/* From a PROFILE argument to a snapshot. */
#ifndef CT_CLI_INPUT_LOAD_H
#define CT_CLI_INPUT_LOAD_H

#include "cli/input/live_files.h"
#include "cli/symbols/symbolizer.h"
#include "snapshot/snapshot.h"

/*
 * A saved profile, a live file, or the profile in a recording; "-" is stdin. On failure it prints
 * an error and returns NULL.
 */
comptrace_snapshot *ct_load(const char *path);
/* The same, for ct_change_between. On failure it prints an error and returns false. */
bool ct_load_reading(struct ct_reading *reading, const char *path);

/* The symbolized sum of a list of paths that ends in NULL. Fails as ct_load does. */
comptrace_snapshot *ct_load_merged(char *const *paths, struct ct_symbolizer *symbolizer);
/* The same, with the tags of each as labels of its sites: see ct_label_with_tags. */
comptrace_snapshot *ct_load_merged_by_tags(char *const *paths, struct ct_symbolizer *symbolizer);

#endif
