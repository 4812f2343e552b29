#ifndef CT_SNAPSHOT_EXTRACT_H
#define CT_SNAPSHOT_EXTRACT_H

#include "profile/modules.h"
#include "snapshot/snapshot.h"

/*
 * Copies a mapping, whatever bytes it holds, while others write to it. The options and the CPU
 * time are for the caller to add. Returns a finished snapshot, or NULL when out of memory.
 */
comptrace_snapshot *ct_profile_extract(const struct ct_profile *profile);

const struct comptrace_module *ct_extract_module(comptrace_snapshot *snapshot,
                                                 const struct ct_module_copy *module);

/* The site points into its arguments. `labels` has room for COMPTRACE_LABEL_BYTES / 2. */
void ct_site_from_copy(struct ct_site *site, const struct ct_site_copy *copy, const char *codec,
                       struct comptrace_label *labels, const struct comptrace_frame *const *stack);

#endif
