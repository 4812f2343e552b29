#include "export/summary.h"

#include <string.h>

enum { ENOUGH_SAMPLES = 30 };
#define WIDEST_SOUND_INTERVAL 0.25

static void add_to_group(struct ct_group *group, const struct ct_site *site)
{
    uint32_t window_log = site->public.window_log;
    if (!group->smallest_window_log || window_log < group->smallest_window_log)
        group->smallest_window_log = window_log;
    group->largest_window_log = CT_MAX(group->largest_window_log, window_log);
    group->partly_untimed |= (site->public.flags & COMPTRACE_TIME_UNKNOWN) != 0;
    if (!(site->public.flags & COMPTRACE_WORKER))
        group->call_samples += site->figures.samples;
    ct_site_sums_add(&group->sum.figures, &site->figures);
}

/* The group with this key. A new one is appended to `list`, if there is a list. */
static struct ct_group *find_group(struct ct_summary *summary, struct ct_table *table,
                                   const uintptr_t *key, size_t key_size, struct ct_list *list)
{
    struct ct_entry *entry = ct_table_intern(&summary->arena, table, key, key_size);
    if (entry && !entry->value && list) {
        entry->value = ct_arena_take(&summary->arena, sizeof(struct ct_group));
        if (entry->value)
            ct_list_push(&summary->arena, list, entry->value);
    }
    return entry ? entry->value : NULL;
}

static struct ct_group *codec_group(struct ct_summary *summary, struct ct_table *table,
                                    const char *codec, unsigned direction, struct ct_list *list)
{
    const uintptr_t key[] = { (uintptr_t)codec, direction };
    return find_group(summary, table, key, sizeof key, list);
}

static void add_site(struct ct_summary *summary, struct ct_table *table,
                     const struct ct_site *whole, size_t index)
{
    const struct comptrace_site *site = &whole->public;
    const uintptr_t key[] = {
        (uintptr_t)site->codec,  site->direction,       (uint32_t)site->level,
        site->workers,           site->flags,           (uintptr_t)site->program,
        (uintptr_t)site->labels, (uintptr_t)site->stack
    };
    struct ct_group *row = find_group(summary, table, key, sizeof key, &summary->rows);
    if (row) {
        if (!row->sum.public.codec) {
            row->sum.public = *site;
            row->first_site = index;
        }
        add_to_group(row, whole);
    }
    bool is_worker = site->flags & COMPTRACE_WORKER;
    add_to_group(is_worker ? &summary->workers : &summary->calls, whole);
    summary->callers_wait_for_workers |= site->workers && !is_worker;
    struct ct_group *codec = codec_group(summary, table, site->codec, site->direction, NULL);
    if (codec)
        add_to_group(codec, whole);
}

static bool has_no_variance(const struct ct_group *group)
{
    for (size_t i = 0; i < CT_ESTIMATES; i++)
        if (group->sum.figures.sums[CT_SUM_VARIANCE + i] > 0)
            return false;
    return true;
}

bool ct_summarise(struct ct_summary *summary, const comptrace_snapshot *snapshot)
{
    struct ct_table table = { 0 };
    memset(summary, 0, sizeof *summary);
    for (size_t i = 0; i < snapshot->totals.count; i++) {
        const struct comptrace_total *total = snapshot->totals.items[i];
        struct ct_group *codec =
            codec_group(summary, &table, total->codec, total->direction, &summary->codecs);
        if (codec)
            codec->total = total;
    }
    for (size_t i = 0; i < snapshot->sites.count; i++)
        add_site(summary, &table, snapshot->sites.items[i], i);

    summary->calls.exact = true;
    for (size_t i = 0; i < summary->codecs.count; i++) {
        struct ct_group *codec = summary->codecs.items[i];
        codec->exact = (snapshot->is_filtered || codec->call_samples == codec->total->calls) &&
                       has_no_variance(codec);
        summary->calls.exact &= codec->exact;
        ct_site_derive(&codec->sum);
    }
    summary->workers.exact = has_no_variance(&summary->workers);
    ct_site_derive(&summary->calls.sum);
    ct_site_derive(&summary->workers.sum);
    for (size_t i = 0; i < summary->rows.count; i++) {
        struct ct_group *row = summary->rows.items[i];
        const struct comptrace_site *site = &row->sum.public;
        const struct ct_group *codec =
            codec_group(summary, &table, site->codec, site->direction, NULL);
        row->exact = site->flags & COMPTRACE_WORKER ? has_no_variance(row) : codec && codec->exact;
        ct_site_derive(&row->sum);
    }
    ct_list_sort(&summary->arena, &summary->rows, ct_site_is_costlier);
    for (size_t i = 0; i < summary->rows.count; i++)
        ((struct ct_group *)summary->rows.items[i])->rank = i + 1;
    return !summary->arena.exhausted;
}

bool ct_is_rough(const struct ct_group *group, struct comptrace_estimate estimate)
{
    return !group->exact &&
           (group->sum.figures.samples < ENOUGH_SAMPLES ||
            CT_95_PERCENT * estimate.standard_error > WIDEST_SOUND_INTERVAL * estimate.value);
}
