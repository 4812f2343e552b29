/* Turns profiles and calls into a batch's rows, as CSV for DuckDB to load. */
#ifndef CT_CLI_ENGINES_DATASET_ROWS_H
#define CT_CLI_ENGINES_DATASET_ROWS_H

#include "cli/engines/dataset/tables.h"
#include "profile/call_buffer.h"
#include "snapshot/snapshot.h"

/* Starts zeroed, but for the files. */
struct ct_rows {
    FILE *files[CT_TABLES];
    size_t counts[CT_TABLES];
    struct ct_arena arena;
    struct ct_arena scratch;   /* empty between calls */
    struct ct_table written;   /* the ids and partitions that the batch has */
    struct ct_list partitions; /* the names of those that the profiles fall in */
    uint64_t batch_id;         /* the sum of the profiles' ids, so their order does not matter */
};

/* From the profile's content before any frame is named, so that it is the same on every machine. */
uint64_t ct_profile_id(const comptrace_snapshot *profile);

/* False, adding nothing, if the batch has this profile already. */
bool ct_add_profile_rows(struct ct_rows *rows, const comptrace_snapshot *profile, uint64_t id);
/* Returns its id. */
uint64_t ct_add_site_row(struct ct_rows *rows, const struct comptrace_site *site);
/* `site_id` is NULL if the site is not known. */
void ct_add_call_row(struct ct_rows *rows, uint64_t profile_id, const struct ct_recorded_call *call,
                     const uint64_t *site_id);

#endif
