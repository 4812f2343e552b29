#include "cli/model/change.h"

#include <string.h>

#include "cli/model/copy_sites.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"

static uint64_t increase(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

/* A sample that was half added at one reading has its count, or its sums, in the next. */
static bool has_figures(const struct ct_site *site)
{
    for (size_t sum = 0; sum < CT_SUM_COUNT; sum++)
        if (site->figures.sums[sum] > 0)
            return true;
    return site->figures.samples;
}

static void subtract_sites(comptrace_snapshot *change, const comptrace_snapshot *before,
                           const comptrace_snapshot *now)
{
    ct_copy_sites(change, now, NULL, CT_ADD_SUMS);
    ct_copy_sites(change, before, NULL, CT_SUBTRACT_SUMS);
    size_t kept = 0;
    for (size_t i = 0; i < change->sites.count; i++)
        if (has_figures(change->sites.items[i]))
            change->sites.items[kept++] = change->sites.items[i];
    change->sites.count = kept;
}

static void subtract_totals(comptrace_snapshot *change, const comptrace_snapshot *before,
                            const comptrace_snapshot *now)
{
    for (size_t i = 0; i < now->totals.count; i++) {
        struct comptrace_total total = *(const struct comptrace_total *)now->totals.items[i];
        for (size_t k = 0; k < before->totals.count; k++) {
            const struct comptrace_total *old = before->totals.items[k];
            if (old->direction != total.direction || strcmp(old->codec, total.codec) != 0)
                continue;
            total.calls = increase(total.calls, old->calls);
            total.errors = increase(total.errors, old->errors);
            total.uncompressed_bytes = increase(total.uncompressed_bytes, old->uncompressed_bytes);
            total.compressed_bytes = increase(total.compressed_bytes, old->compressed_bytes);
        }
        if (total.calls || total.errors || total.uncompressed_bytes || total.compressed_bytes)
            ct_snapshot_add_total(change, &total);
    }
}

comptrace_snapshot *ct_change_between(const comptrace_snapshot *before,
                                      const comptrace_snapshot *now)
{
    static const comptrace_snapshot nothing;
    comptrace_snapshot *change = ct_check_alloc(ct_snapshot_new());
    if (before && before->start_unix_ns != now->start_unix_ns)
        ct_snapshot_add_note(
            change,
            "The live file was reset or replaced in this interval, which now starts there.");
    if (!before || before->start_unix_ns != now->start_unix_ns)
        before = &nothing;
    change->host = ct_snapshot_string(change, now->host);
    change->start_unix_ns = now->start_unix_ns + before->duration_ns;
    change->duration_ns = increase(now->duration_ns, before->duration_ns);
    change->dropped_samples = increase(now->dropped_samples, before->dropped_samples);
    change->damaged_sites = now->damaged_sites;
    ct_merge_settings(change, now, true);
    subtract_totals(change, before, now);
    subtract_sites(change, before, now);
    if (!ct_snapshot_finish(change))
        ct_out_of_memory();
    return change;
}
