#include "cli/model/merge.h"

#include <string.h>

#include "cli/model/missing_names.h"
#include "cli/model/order.h"
#include "cli/support/memory.h"

/* NULL once two parts differ. */
static const char *common_string(comptrace_snapshot *sum, const char *so_far, const char *other,
                                 bool is_first)
{
    other = ct_snapshot_string(sum, other);
    return is_first || so_far == other ? other : NULL;
}

static void keep_common_settings(struct ct_list *settings, const struct ct_list *others)
{
    size_t count = settings->count;
    settings->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ct_setting *setting = settings->items[i];
        const char *other = ct_setting_value(others, setting->name);
        if (other && strcmp(other, setting->value) == 0)
            settings->items[settings->count++] = settings->items[i];
    }
}

static void merge_metadata(comptrace_snapshot *sum, const comptrace_snapshot *part, bool is_first)
{
    sum->host = common_string(sum, sum->host, part->host, is_first);
    sum->command = common_string(sum, sum->command, part->command, is_first);
    sum->cpu_ns = is_first || (sum->cpu_ns && part->cpu_ns) ? sum->cpu_ns + part->cpu_ns : 0;
    uint64_t end =
        CT_MAX(sum->start_unix_ns + sum->duration_ns, part->start_unix_ns + part->duration_ns);
    if (!sum->start_unix_ns || (part->start_unix_ns && part->start_unix_ns < sum->start_unix_ns))
        sum->start_unix_ns = part->start_unix_ns;
    sum->duration_ns = end - sum->start_unix_ns;
    sum->is_filtered |= part->is_filtered;
    sum->dropped_samples += part->dropped_samples;
    sum->lost_samples += part->lost_samples;
    sum->damaged_sites += part->damaged_sites;
    ct_merge_settings(sum, part, is_first);
}

void ct_merge_settings(comptrace_snapshot *sum, const comptrace_snapshot *part, bool is_first)
{
    for (size_t i = 0; is_first && i < part->options.count; i++) {
        const struct ct_setting *option = part->options.items[i];
        ct_snapshot_add_option(sum, option->name, option->value, option->is_number);
    }
    for (size_t i = 0; is_first && i < part->tags.count; i++) {
        const struct ct_setting *tag = part->tags.items[i];
        ct_snapshot_add_tag(sum, tag->name, tag->value);
    }
    keep_common_settings(&sum->options, &part->options);
    keep_common_settings(&sum->tags, &part->tags);
    for (size_t i = 0; i < part->versions.count; i++) {
        const struct ct_setting *version = part->versions.items[i];
        ct_snapshot_add_version(sum, version->name, version->value);
    }
    for (size_t i = 0; i < part->notes.count; i++)
        ct_snapshot_add_note(sum, part->notes.items[i]);
}

comptrace_snapshot *ct_merge_with_ids(comptrace_snapshot *sum, comptrace_snapshot *part,
                                      struct ct_symbolizer *symbolizer, struct ct_list *copies)
{
    bool is_first = !sum;
    if (is_first)
        sum = ct_check_alloc(ct_snapshot_new());
    merge_metadata(sum, part, is_first);
    for (size_t i = 0; i < part->totals.count; i++)
        ct_snapshot_add_total(sum, part->totals.items[i]);
    ct_copy_sites(sum, part, symbolizer, CT_ADD_REPRODUCIBLY, copies);
    ct_snapshot_free(part);
    return sum;
}

comptrace_snapshot *ct_merge(comptrace_snapshot *sum, comptrace_snapshot *part,
                             struct ct_symbolizer *symbolizer)
{
    return ct_merge_with_ids(sum, part, symbolizer, NULL);
}

comptrace_snapshot *ct_merge_finish(comptrace_snapshot *sum, struct ct_symbolizer *symbolizer)
{
    if (!ct_snapshot_finish(sum))
        ct_out_of_memory();
    if (symbolizer)
        ct_note_missing_names(sum, symbolizer);
    ct_sort_canonically(sum);
    return sum;
}

comptrace_snapshot *ct_symbolized(comptrace_snapshot *snapshot, struct ct_symbolizer *symbolizer)
{
    return ct_symbolized_with_ids(snapshot, symbolizer, NULL);
}

comptrace_snapshot *ct_symbolized_with_ids(comptrace_snapshot *snapshot,
                                           struct ct_symbolizer *symbolizer, struct ct_list *copies)
{
    return ct_merge_finish(ct_merge_with_ids(NULL, snapshot, symbolizer, copies), symbolizer);
}
