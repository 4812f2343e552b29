/* Adding profiles up, and naming their frames on the way. */
#ifndef CT_CLI_MODEL_MERGE_H
#define CT_CLI_MODEL_MERGE_H

#include "cli/symbols/symbolizer.h"

/* Adds `part` to `sum`, which is NULL at first, and frees it. Returns the sum, still unfinished.
 * Without `names`, frames stay as they are. */
comptrace_snapshot *ct_merge(comptrace_snapshot *sum, comptrace_snapshot *part,
                             struct ct_symbolizer *symbolizer);
comptrace_snapshot *ct_merge_finish(comptrace_snapshot *sum,
                                    const struct ct_symbolizer *symbolizer);

/* Only the options, tags, codec versions and notes. The first two are kept where all parts agree.
 */
void ct_merge_settings(comptrace_snapshot *sum, const comptrace_snapshot *part, bool first);

/* The equal of another snapshot's site. If there is none, it is added without figures. */
struct ct_site *ct_counterpart(comptrace_snapshot *snapshot, const struct ct_site *site);

/* Loads and adds up a NULL-terminated list. If one cannot be read, it says why and returns NULL. */
comptrace_snapshot *ct_load_merged(char *const *paths, struct ct_symbolizer *symbolizer);

#endif
