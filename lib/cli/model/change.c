#include "cli/model/change.h"

#include <string.h>

#include "cli/model/merge.h"
#include "cli/support/memory.h"

static uint64_t gain(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

static void subtract(double *values, const double *before, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = CT_MAX(values[i] - before[i], 0);
}

static void subtract_sites(comptrace_snapshot *change, const comptrace_snapshot *before,
                           const comptrace_snapshot *now)
{
    for (size_t i = 0; i < now->sites.count; i++)
        ct_counterpart(change, now->sites.items[i])->figures =
            ((const struct ct_site *)now->sites.items[i])->figures;
    for (size_t i = 0; i < before->sites.count; i++) {
        const struct ct_site *old = before->sites.items[i];
        struct ct_site_sums *figures = &ct_counterpart(change, old)->figures;
        figures->samples = gain(figures->samples, old->figures.samples);
        subtract(figures->sums, old->figures.sums, CT_SUM_COUNT);
        subtract(figures->call_sizes, old->figures.call_sizes, COMPTRACE_SIZE_BUCKETS);
    }
    size_t count = change->sites.count;
    change->sites.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ct_site_sums *figures =
            &((const struct ct_site *)change->sites.items[i])->figures;
        /* A sample that was being added at one reading has its count in the next. */
        bool gained = figures->samples;
        for (size_t sum = 0; sum < CT_SUM_COUNT; sum++)
            gained |= figures->sums[sum] > 0;
        if (gained)
            change->sites.items[change->sites.count++] = change->sites.items[i];
    }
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
            total.calls = gain(total.calls, old->calls);
            total.errors = gain(total.errors, old->errors);
            total.uncompressed_bytes = gain(total.uncompressed_bytes, old->uncompressed_bytes);
            total.compressed_bytes = gain(total.compressed_bytes, old->compressed_bytes);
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
    change->duration_ns = gain(now->duration_ns, before->duration_ns);
    change->dropped_samples = gain(now->dropped_samples, before->dropped_samples);
    change->damaged_sites = now->damaged_sites;
    ct_merge_settings(change, now, true);
    subtract_totals(change, before, now);
    subtract_sites(change, before, now);
    return ct_check_alloc(ct_snapshot_finish(change) ? change : NULL);
}
