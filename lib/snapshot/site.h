/* A site as plain data. A sum of sites has the same type, so that it can be summed in turn. */
#ifndef CT_SNAPSHOT_SITE_H
#define CT_SNAPSHOT_SITE_H

#include "comptrace.h"
#include "config/options.h"
#include "profile/modules.h"
#include "profile/sites.h"

/* A scanned site has this label, as "unknown", if it is listed under compress for want of a better
 * guess. */
#define CT_DIRECTION_LABEL "direction"

struct ct_module {
    struct comptrace_module public;
    struct ct_file_stamp stamp;
    size_t index;
};

struct ct_frame {
    struct comptrace_frame public;
    uint32_t inlined; /* into the next frame, which has the same address */
    size_t index;
};

struct ct_site {
    /* In a sum, the properties are those of its first site. ct_site_derive fills in the figures. */
    struct comptrace_site public;
    const char *unwinder;
    struct ct_site_sums figures;
    /* Added to the variances: see unsampled.h. A profile's sites share it. */
    double unsampled_variance[CT_ESTIMATES];

    /* What a sum must remember of its sites. ct_snapshot_add_site sets them for a single one. */
    uint64_t call_samples; /* the samples that are not of worker threads */
    bool partly_untimed, partly_incomplete;
    bool partly_cpu, partly_elapsed;     /* what CT_SUM_CPU holds */
    bool partly_scanned, partly_counted; /* only the counted have calls, bytes and elapsed time */
    bool lacks_sampled_sums;
    uint32_t smallest_window_log, largest_window_log;
    struct ct_fixed_point_sums *fixed_point; /* see CT_ADD_REPRODUCIBLY */
};

/* Of one of the estimates, with the allowance for what went unsampled. */
static inline double ct_site_variance(const struct ct_site *site, enum ct_sum quantity)
{
    return site->figures.sums[CT_SUM_VARIANCE + quantity] + site->unsampled_variance[quantity];
}

static inline bool ct_is_only_scanned(const struct ct_site *site)
{
    return site->partly_scanned && !site->partly_counted;
}

/* What the site's `cpu_ns` is: "CPU time", "elapsed time", or "CPU or elapsed time". */
const char *ct_time_name(const struct ct_site *site);

/* For a site from a format without CPU time: it is ranked by its elapsed time instead. */
void ct_site_use_elapsed_time(struct ct_site *site);

/* Works out the public figures from the sums. */
void ct_site_derive(struct ct_site *site);
/* Orders derived sites, as for ct_list_sort. */
bool ct_site_is_costlier(const void *site, const void *other);

static inline const struct ct_frame *ct_frame_of(const struct comptrace_frame *frame)
{
    return (const struct ct_frame *)frame;
}

static inline struct ct_file_stamp ct_module_stamp(const struct comptrace_module *module)
{
    return ((const struct ct_module *)module)->stamp;
}

static inline size_t ct_module_index(const struct comptrace_module *module)
{
    return ((const struct ct_module *)module)->index;
}

#endif
