#include "snapshot/site.h"

#include <string.h>

#include "base/maths.h"

static struct comptrace_estimate estimate(const double *sums, enum ct_sum quantity)
{
    return (struct comptrace_estimate){ sums[quantity], ct_sqrt(sums[CT_SUM_VARIANCE + quantity]) };
}

void ct_site_derive(struct ct_site *site)
{
    const double *sums = site->figures.sums;
    struct comptrace_site *shown = &site->public;
    shown->samples = site->figures.samples;
    shown->calls = estimate(sums, CT_SUM_CALLS);
    shown->uncompressed_bytes = estimate(sums, CT_SUM_UNCOMPRESSED);
    shown->compressed_bytes = estimate(sums, CT_SUM_COMPRESSED);
    shown->time_ns = estimate(sums, CT_SUM_TIME);
    shown->errors = sums[CT_SUM_ERRORS];
    shown->ratio = sums[CT_SUM_RATIO_COMPRESSED] > 0
                       ? sums[CT_SUM_RATIO_UNCOMPRESSED] / sums[CT_SUM_RATIO_COMPRESSED]
                       : 0;
    const double *frames = &sums[sums[CT_SUM_FRAMES] > 0 ? CT_SUM_FRAMES : CT_SUM_OPEN_FRAMES];
    shown->typical_size = frames[0] > 0 ? 1 + ct_expm1(frames[1] / frames[0]) : 0;
    memcpy(shown->call_sizes, site->figures.call_sizes, sizeof shown->call_sizes);
}

bool ct_site_is_costlier(const void *site, const void *other)
{
    const struct comptrace_site *a = site, *b = other;
    if (a->time_ns.value != b->time_ns.value)
        return a->time_ns.value > b->time_ns.value;
    return a->uncompressed_bytes.value > b->uncompressed_bytes.value;
}
