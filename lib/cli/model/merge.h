/* Adding profiles up. */
#ifndef CT_CLI_MODEL_MERGE_H
#define CT_CLI_MODEL_MERGE_H

#include "cli/model/copy_sites.h"

/*
 * Adds `part` to `sum`, which is NULL at first, and frees `part`. Returns the sum, which needs
 * ct_merge_finish after the last part. If `symbolizer` is NULL, frames stay as they are.
 */
comptrace_snapshot *ct_merge(comptrace_snapshot *sum, comptrace_snapshot *part,
                             struct ct_symbolizer *symbolizer);
/* The same, for those who have the ids of its sites: see ct_copy_sites. */
comptrace_snapshot *ct_merge_with_ids(comptrace_snapshot *sum, comptrace_snapshot *part,
                                      struct ct_symbolizer *symbolizer, struct ct_list *copies);
comptrace_snapshot *ct_merge_finish(comptrace_snapshot *sum, struct ct_symbolizer *symbolizer);

/* Both steps for one profile: frees it, and returns a finished copy whose frames have names. */
comptrace_snapshot *ct_symbolized(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer);
/* For those who have the ids of its sites: see ct_copy_sites. */
comptrace_snapshot *ct_symbolized_with_ids(comptrace_snapshot *snapshot,
                                           struct ct_symbolizer *symbolizer,
                                           struct ct_list *copies);

/* Adds the codec versions and notes, and keeps the options and tags on which all parts agree. */
void ct_merge_settings(comptrace_snapshot *sum, const comptrace_snapshot *part, bool is_first);

#endif
