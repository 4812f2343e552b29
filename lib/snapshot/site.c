#include "snapshot/site.h"

#include <string.h>

#include "base/maths.h"

const char *ct_time_name(const struct ct_site *site)
{
    return !site->partly_elapsed ? "CPU time"
           : site->partly_cpu    ? "CPU or elapsed time"
                                 : "elapsed time";
}

void ct_site_use_elapsed_time(struct ct_site *site)
{
    double *sums = site->figures.sums;
    if (!(site->public.flags & COMPTRACE_TIME_UNKNOWN))
        site->public.flags |= COMPTRACE_CPU_UNKNOWN;
    sums[CT_SUM_CPU] = sums[CT_SUM_TIME];
    sums[CT_SUM_VARIANCE + CT_SUM_CPU] = sums[CT_SUM_VARIANCE + CT_SUM_TIME];
    sums[CT_SUM_SAMPLED + CT_SUM_CPU] = sums[CT_SUM_SAMPLED + CT_SUM_TIME];
    site->unsampled_variance[CT_SUM_CPU] = site->unsampled_variance[CT_SUM_TIME];
}

static struct comptrace_estimate estimate(const struct ct_site *site, enum ct_sum quantity)
{
    return (struct comptrace_estimate){ site->figures.sums[quantity],
                                        ct_sqrt(ct_site_variance(site, quantity)) };
}

void ct_site_derive(struct ct_site *site)
{
    const double *sums = site->figures.sums;
    struct comptrace_site *shown = &site->public;
    shown->samples = site->figures.samples;
    shown->calls = estimate(site, CT_SUM_CALLS);
    shown->uncompressed_bytes = estimate(site, CT_SUM_UNCOMPRESSED);
    shown->compressed_bytes = estimate(site, CT_SUM_COMPRESSED);
    shown->time_ns = estimate(site, CT_SUM_TIME);
    shown->cpu_ns = estimate(site, CT_SUM_CPU);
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
    if (a->cpu_ns.value != b->cpu_ns.value)
        return a->cpu_ns.value > b->cpu_ns.value;
    return a->uncompressed_bytes.value > b->uncompressed_bytes.value;
}
