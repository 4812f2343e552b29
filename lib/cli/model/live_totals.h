/* The served files' sum since their start, and the way from an interval's sites to its entries. */
#ifndef CT_CLI_MODEL_LIVE_TOTALS_H
#define CT_CLI_MODEL_LIVE_TOTALS_H

#include "snapshot/answer.h"
#include "snapshot/places.h"

/* Starts zeroed. */
struct ct_live_totals {
    comptrace_snapshot *snapshot; /* NULL if no file could be read */
    struct ct_summary summary;
    struct ct_answer answer;
    struct ct_places places;
    struct ct_table entries_by_id;
};

/* Takes over the snapshot. `copies` is as ct_merge_with_ids filled it. */
void ct_live_totals_make(struct ct_live_totals *totals, comptrace_snapshot *snapshot,
                         const struct ct_list *copies);
void ct_live_totals_free(struct ct_live_totals *totals);

/* NULL if the files no longer have a site with this id. */
const struct ct_answer_entry *ct_entry_of_site_id(const struct ct_live_totals *totals, uint64_t id);

#endif
