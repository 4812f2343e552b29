#include "cli/model/change.h"

#include <string.h>

#include "cli/model/copy_sites.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"

#define ROUNDING_ERROR 1e-9

static uint64_t increase(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

/* A sample that was half added at one reading has its count, or its sums, in the next. */
static bool has_figures(const struct ct_site *site)
{
    /* Sites went in and came out in different orders, which leaves rounding errors. */
    if (site->public.flags & COMPTRACE_OVERFLOW)
        return site->figures.samples || site->figures.sums[CT_SUM_CALLS] >= 0.5;
    for (size_t sum = 0; sum < CT_SUM_COUNT; sum++)
        if (site->figures.sums[sum] > 0)
            return true;
    return site->figures.samples;
}

static bool none_is_less(const double *values, const double *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] < others[i] * (1 - ROUNDING_ERROR))
            return false;
    return true;
}

/* Figures only grow, so a site that fails this against its earlier self has started again. */
static bool can_include(const struct ct_site *whole, const struct ct_site *part)
{
    const struct ct_site_sums *a = &whole->figures, *b = &part->figures;
    return a->samples >= b->samples && none_is_less(a->sums, b->sums, CT_SUM_COUNT) &&
           none_is_less(a->call_sizes, b->call_sizes, COMPTRACE_SIZE_BUCKETS);
}

/* `site` is one of `change`. */
static void subtract_from(comptrace_snapshot *change, const struct ct_site *site,
                          const struct ct_site *amount)
{
    struct ct_site same = *site;
    same.figures = amount->figures;
    ct_check_alloc(ct_snapshot_add_site(change, &same, CT_SUBTRACT_SUMS));
}

/* A codec and direction may have an overflow site for each kind of time. NULL if they have none. */
static const struct ct_site *overflow_holding(const struct ct_list *overflow_sites,
                                              const struct ct_site *evicted)
{
    const struct ct_site *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < overflow_sites->count; i++) {
        const struct ct_site *site = overflow_sites->items[i];
        uint32_t differing = site->public.flags ^ evicted->public.flags;
        if (site->public.direction != evicted->public.direction ||
            strcmp(site->public.codec, evicted->public.codec) != 0)
            continue;
        int score = 4 * can_include(site, evicted) + 2 * !(differing & COMPTRACE_CPU_UNKNOWN) +
                    !(differing & COMPTRACE_TIME_UNKNOWN);
        if (score > best_score) {
            best = site;
            best_score = score;
        }
    }
    return best;
}

/* An evicted site took its figures to an overflow site, so they are subtracted there. */
static void subtract_evicted(comptrace_snapshot *change, const struct ct_list *evicted)
{
    struct ct_list overflow_sites = { 0 };
    for (size_t i = 0; i < change->sites.count; i++) {
        const struct ct_site *site = change->sites.items[i];
        if (site->public.flags & COMPTRACE_OVERFLOW && site->figures.samples)
            ct_append(&change->arena, &overflow_sites, site);
    }
    for (size_t i = 0; i < evicted->count; i++) {
        const struct ct_site *site = evicted->items[i];
        const struct ct_site *overflow = overflow_holding(&overflow_sites, site);
        if (overflow)
            subtract_from(change, overflow, site);
        if (!(site->public.flags & COMPTRACE_OVERFLOW))
            change->dropped_samples = increase(change->dropped_samples, site->figures.samples);
    }
}

static void subtract_sites(comptrace_snapshot *change, const comptrace_snapshot *before,
                           const comptrace_snapshot *now)
{
    struct ct_list evicted = { 0 };
    ct_copy_sites(change, now, NULL, CT_ADD_SUMS, NULL);
    for (size_t i = 0; i < before->sites.count; i++) {
        const struct ct_site *earlier = before->sites.items[i];
        const struct ct_site empty = { .public = earlier->public, .unwinder = earlier->unwinder };
        const struct ct_site *later = ct_copy_site(change, &empty, CT_ADD_SUMS);
        if (can_include(later, earlier))
            subtract_from(change, later, earlier);
        else
            ct_append(&change->arena, &evicted, earlier);
    }
    subtract_evicted(change, &evicted);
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

static comptrace_snapshot *change_of_file(const comptrace_snapshot *before,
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
    ct_snapshot_allow_for_unsampled(change);
    if (!ct_snapshot_finish(change))
        ct_out_of_memory();
    return change;
}

void ct_reading_free(struct ct_reading *reading)
{
    ct_snapshot_free(reading->version_1);
    ct_snapshot_free(reading->current);
    *reading = (struct ct_reading){ 0 };
}

static uint64_t end_of(const comptrace_snapshot *snapshot)
{
    return snapshot ? snapshot->start_unix_ns + snapshot->duration_ns : 0;
}

uint64_t ct_reading_time(const struct ct_reading *reading)
{
    return CT_MAX(end_of(reading->version_1), end_of(reading->current));
}

comptrace_snapshot *ct_reading_sum(struct ct_reading reading)
{
    if (!reading.version_1 || !reading.current)
        return reading.current ? reading.current : reading.version_1;
    /* A merge keeps the options on which its parts agree. */
    reading.version_1->options = reading.current->options;
    comptrace_snapshot *sum = ct_merge(NULL, reading.version_1, NULL);
    return ct_merge_finish(ct_merge(sum, reading.current, NULL), NULL);
}

comptrace_snapshot *ct_change_between(const struct ct_reading *before, const struct ct_reading *now)
{
    struct ct_reading earlier = before ? *before : (struct ct_reading){ 0 }, changes = { 0 };
    /* A file that has taken the place of one of the other version has replaced it. */
    if (!earlier.current && !now->version_1)
        earlier.current = earlier.version_1;
    if (!earlier.version_1 && !now->current)
        earlier.version_1 = earlier.current;
    if (now->version_1)
        changes.version_1 = change_of_file(earlier.version_1, now->version_1);
    if (now->current)
        changes.current = change_of_file(earlier.current, now->current);
    comptrace_snapshot *change = ct_reading_sum(changes);
    /* Two files are not read at the same instant, but the intervals must join. */
    if (before && now->version_1 && now->current) {
        change->start_unix_ns = CT_MAX(change->start_unix_ns, ct_reading_time(before));
        change->duration_ns = increase(ct_reading_time(now), change->start_unix_ns);
    }
    return change;
}
