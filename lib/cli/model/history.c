#include "cli/model/history.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"

/* Of one file in one interval. The cheapest of any more are added up. */
enum { MOST_SITES = 256 };

struct ct_activity ct_activity_of(const struct ct_site *site)
{
    struct ct_activity activity = { .samples = (float)site->figures.samples };
    for (size_t i = 0; i < CT_ESTIMATES; i++) {
        activity.values[i] = (float)site->figures.sums[i];
        activity.variances[i] = (float)site->figures.sums[CT_SUM_VARIANCE + i];
        activity.unsampled_variances[i] = (float)site->unsampled_variance[i];
    }
    return activity;
}

void ct_activity_add(struct ct_activity *sum, const struct ct_activity *part)
{
    sum->samples += part->samples;
    for (size_t i = 0; i < CT_ESTIMATES; i++) {
        sum->values[i] += part->values[i];
        sum->variances[i] += part->variances[i];
        sum->unsampled_variances[i] =
            CT_MAX(sum->unsampled_variances[i], part->unsampled_variances[i]);
    }
}

static struct ct_activity *activity_of_codec(struct ct_interval *interval, const char *codec,
                                             enum comptrace_direction direction)
{
    for (size_t i = 0; i < interval->codec_count; i++)
        if (interval->codecs[i].direction == direction &&
            strcmp(interval->codecs[i].codec, codec) == 0)
            return &interval->codecs[i].activity;
    interval->codecs = ct_check_alloc(
        reallocarray(interval->codecs, interval->codec_count + 1, sizeof *interval->codecs));
    struct ct_codec_activity *added = &interval->codecs[interval->codec_count++];
    *added = (struct ct_codec_activity){ .direction = direction };
    snprintf(added->codec, sizeof added->codec, "%s", codec);
    return &added->activity;
}

static void add_totals(struct ct_interval *interval, const comptrace_snapshot *change)
{
    for (size_t i = 0; i < change->totals.count; i++) {
        const struct comptrace_total *total = change->totals.items[i];
        float *values = activity_of_codec(interval, total->codec, total->direction)->values;
        values[CT_SUM_CALLS] += (float)total->calls;
        values[CT_SUM_UNCOMPRESSED] += (float)total->uncompressed_bytes;
        values[CT_SUM_COMPRESSED] += (float)total->compressed_bytes;
    }
}

void ct_interval_add(struct ct_interval *interval, const comptrace_snapshot *change)
{
    add_totals(interval, change);
    if (!change->sites.count)
        return;
    size_t first = interval->site_count, count = CT_MIN(change->sites.count, MOST_SITES + 1);
    interval->site_count += count;
    interval->sites = ct_check_alloc(
        reallocarray(interval->sites, interval->site_count, sizeof *interval->sites));
    struct ct_site_activity *sites = memset(&interval->sites[first], 0, count * sizeof *sites);
    for (size_t i = 0; i < change->sites.count; i++) {
        const struct ct_site *site = change->sites.items[i];
        struct ct_activity activity = ct_activity_of(site);
        if (i < MOST_SITES)
            sites[i].id = site->public.id;
        ct_activity_add(&sites[CT_MIN(i, MOST_SITES)].activity, &activity);
        /* A codec takes only its time from the samples. */
        for (size_t exact = 0; exact < CT_SUM_TIME; exact++)
            activity.values[exact] = activity.variances[exact] =
                activity.unsampled_variances[exact] = 0;
        ct_activity_add(activity_of_codec(interval, site->public.codec, site->public.direction),
                        &activity);
    }
}

void ct_interval_clear(struct ct_interval *interval)
{
    free(interval->codecs);
    free(interval->sites);
    interval->codecs = NULL;
    interval->sites = NULL;
    interval->codec_count = interval->site_count = 0;
}
