/*
 * Copying sites from one snapshot to another. A snapshot owns its stack frames, so they are copied
 * too. A site that is there already has its figures combined with the copy's.
 */
#ifndef CT_CLI_MODEL_COPY_SITES_H
#define CT_CLI_MODEL_COPY_SITES_H

#include "cli/symbols/symbolizer.h"
#include "snapshot/snapshot.h"

/* Returns the site in `to`. */
struct ct_site *ct_copy_site(comptrace_snapshot *to, const struct ct_site *site,
                             enum ct_arithmetic arithmetic);

/* Naming joins the sites of code that was compiled twice, so several ids may lead to one copy. */
struct ct_copied_site {
    uint64_t original_id;
    const struct ct_site *site;
};

/*
 * All of them. Unless `symbolizer` is NULL, it names their frames on the way. Unless `copies` is
 * NULL, it gets a struct ct_copied_site for each, in the arena of `to`.
 */
void ct_copy_sites(comptrace_snapshot *to, const comptrace_snapshot *from,
                   struct ct_symbolizer *symbolizer, enum ct_arithmetic arithmetic,
                   struct ct_list *copies);

#endif
