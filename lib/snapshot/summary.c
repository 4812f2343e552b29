#include "snapshot/summary.h"

#include <string.h>

#include "catalog/findings.h"

#define WIDEST_PRECISE_INTERVAL 0.25

enum {
    CODEC_PROPERTIES = CT_SITE_CODEC | CT_SITE_DIRECTION,
    ROW_PROPERTIES = CT_WHOLE_SITE & ~(CT_SITE_WINDOW | CT_SITE_UNWINDER | CT_SITE_QUALITY)
};

static struct ct_group *add_by(struct ct_groups *groups, unsigned properties,
                               const struct ct_site *site)
{
    struct ct_site_identity key = ct_site_identity(site, properties);
    return ct_groups_add(groups, &key, sizeof key, site, CT_ADD_SUMS);
}

/* NULL if the snapshot has no total for the site's codec and direction. */
static struct ct_group *codec_of(const struct ct_groups *codecs, const struct ct_site *site)
{
    /* They are few, so a scan is faster than hashing a key. */
    for (size_t i = 0; i < codecs->list.count; i++) {
        struct ct_group *codec = codecs->list.items[i];
        if (codec->sum.public.codec == site->public.codec &&
            codec->sum.public.direction == site->public.direction)
            return codec;
    }
    return NULL;
}

static bool has_no_variance(const struct ct_group *group)
{
    for (size_t i = 0; i < CT_ESTIMATES; i++)
        if (ct_site_variance(&group->sum, (enum ct_sum)i) > 0)
            return false;
    return true;
}

struct ct_site_identity ct_row_key(const struct ct_site *site)
{
    if (site->public.stream_group)
        return (struct ct_site_identity){ { 0, (uintptr_t)site->public.stream_group } };
    return ct_site_identity(site, ROW_PROPERTIES);
}

static struct ct_group *add_to_row(struct ct_groups *rows, const struct ct_site *site)
{
    struct ct_site_identity key = ct_row_key(site);
    struct ct_group *row = ct_groups_add(rows, &key, sizeof key, site, CT_ADD_SUMS);
    if (row && site->public.stream_group)
        ct_list_push(rows->arena, &row->stacks, (void *)site);
    return row;
}

static void add_sites(struct ct_summary *summary, const comptrace_snapshot *snapshot,
                      struct ct_groups *codecs, struct ct_groups *rows)
{
    for (size_t i = 0; i < snapshot->totals.count; i++) {
        const struct comptrace_total *total = snapshot->totals.items[i];
        struct ct_group *codec =
            add_by(codecs, CODEC_PROPERTIES,
                   &(struct ct_site){
                       .public = { .codec = total->codec, .direction = total->direction } });
        if (codec)
            codec->total = total;
    }
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct ct_site *site = snapshot->sites.items[i];
        size_t known_rows = rows->list.count;
        struct ct_group *row = add_to_row(rows, site), *codec = codec_of(codecs, site);
        if (row && rows->list.count > known_rows)
            row->first_site = i;
        if (site->partly_scanned) {
            ct_site_add(&summary->scanned.sum, site);
            continue;
        }
        if (codec)
            ct_site_add(&codec->sum, site);
        bool is_worker = site->public.flags & COMPTRACE_WORKER;
        ct_site_add(is_worker ? &summary->workers.sum : &summary->calls.sum, site);
        summary->callers_wait_for_workers |= site->public.workers && !is_worker;
    }
}

bool ct_summarise(struct ct_summary *summary, const comptrace_snapshot *snapshot)
{
    memset(summary, 0, sizeof *summary);
    struct ct_groups codecs = { .arena = &summary->arena, .group_size = sizeof(struct ct_group) };
    struct ct_groups rows = codecs;
    add_sites(summary, snapshot, &codecs, &rows);

    summary->cpu_ns = snapshot->cpu_ns;
    summary->codecs = codecs.list;
    summary->calls.exact = true;
    for (size_t i = 0; i < codecs.list.count; i++) {
        struct ct_group *codec = codecs.list.items[i];
        codec->exact = (snapshot->is_filtered || codec->sum.call_samples == codec->total->calls) &&
                       has_no_variance(codec);
        summary->calls.exact &= codec->exact;
        ct_site_derive(&codec->sum);
    }
    summary->workers.exact = has_no_variance(&summary->workers);
    ct_site_derive(&summary->calls.sum);
    ct_site_derive(&summary->workers.sum);
    ct_site_derive(&summary->scanned.sum);

    ct_groups_finish(&rows);
    summary->rows = rows.list;
    for (size_t i = 0; i < rows.list.count; i++) {
        struct ct_group *row = rows.list.items[i];
        const struct ct_group *codec = codec_of(&codecs, &row->sum);
        row->exact =
            row->sum.public.flags & COMPTRACE_WORKER ? has_no_variance(row) : codec && codec->exact;
        row->exact &= !row->sum.partly_incomplete && !row->sum.partly_scanned;
        row->rank = i + 1;
    }
    return !summary->arena.exhausted;
}

double ct_share_of_cpu(const struct ct_summary *summary)
{
    const struct ct_site *calls = &summary->calls.sum, *workers = &summary->workers.sum;
    double used = calls->public.cpu_ns.value + workers->public.cpu_ns.value;
    double least = used - 3 * calls->public.cpu_ns.standard_error;
    /* Elapsed time includes waiting, and `cpu_ns` leaves out a child that nobody waited for. */
    if (!summary->cpu_ns || least > CT_CLOCK_TOLERANCE * (double)summary->cpu_ns ||
        (calls->partly_elapsed && summary->callers_wait_for_workers))
        return 0;
    return CT_MIN(used / (double)summary->cpu_ns, 1);
}

bool ct_is_rough(const struct ct_group *group, struct comptrace_estimate estimate)
{
    return !group->exact &&
           (group->sum.partly_incomplete || group->sum.figures.samples < CT_ENOUGH_SAMPLES ||
            CT_95_PERCENT * estimate.standard_error > WIDEST_PRECISE_INTERVAL * estimate.value);
}
