#include "cli/model/live_totals.h"

#include "cli/model/copy_sites.h"
#include "cli/support/memory.h"

static void index_entries(struct ct_live_totals *totals, const struct ct_list *copies)
{
    struct ct_arena *arena = &totals->summary.arena;
    struct ct_table entries_by_row = { 0 };
    for (size_t i = 0; i < totals->answer.entries.count; i++) {
        struct ct_answer_entry *entry = totals->answer.entries.items[i];
        for (size_t k = 0; k < entry->rows.count; k++) {
            struct ct_site_identity key = ct_row_key(entry->rows.items[k]);
            ct_intern(arena, &entries_by_row, &key, sizeof key)->value = entry;
        }
    }
    for (size_t i = 0; i < copies->count; i++) {
        const struct ct_copied_site *copy = copies->items[i];
        struct ct_site_identity key = ct_row_key(copy->site);
        const struct ct_entry *found = ct_table_find(&entries_by_row, &key, sizeof key);
        if (found && copy->original_id)
            ct_intern(arena, &totals->entries_by_id, &copy->original_id, sizeof(uint64_t))->value =
                found->value;
    }
}

void ct_live_totals_make(struct ct_live_totals *totals, comptrace_snapshot *snapshot,
                         const struct ct_list *copies)
{
    totals->snapshot = snapshot;
    if (!ct_summarise(&totals->summary, snapshot))
        ct_out_of_memory();
    totals->answer = ct_find_answer(&totals->summary);
    totals->places = ct_find_places(&totals->summary.arena, snapshot);
    index_entries(totals, copies);
    if (totals->summary.arena.exhausted)
        ct_out_of_memory();
}

void ct_live_totals_free(struct ct_live_totals *totals)
{
    ct_arena_free(&totals->summary.arena);
    ct_snapshot_free(totals->snapshot);
    *totals = (struct ct_live_totals){ 0 };
}

const struct ct_answer_entry *ct_entry_of_site_id(const struct ct_live_totals *totals, uint64_t id)
{
    const struct ct_entry *found = ct_table_find(&totals->entries_by_id, &id, sizeof id);
    return found ? found->value : NULL;
}
