/*
 * The error that samples cannot show. A site's own variance is 0 if all its samples were certain,
 * yet it may have made many cheap calls of which none was sampled. The exact totals tell how much
 * went unsampled, so each site's interval gets an allowance for that. See doc/sampling.md.
 */
#ifndef CT_SNAPSHOT_UNSAMPLED_H
#define CT_SNAPSHOT_UNSAMPLED_H

#include "snapshot/site.h"

/*
 * The variances to add, from the sum of all the sites of a total. False if some of those do not
 * tell what they sampled, as in version 1 of the formats.
 */
bool ct_unsampled_variance(const struct comptrace_total *total, const struct ct_site *sum,
                           double variances[CT_ESTIMATES]);

#endif
