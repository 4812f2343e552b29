/* A profile's counts by name, for comptrace_ctl and `comptrace ctl`. */
#ifndef CT_PROFILE_STATISTICS_H
#define CT_PROFILE_STATISTICS_H

#include "profile/layout.h"

#define CT_STATISTIC_PREFIX "stats."

/* What may follow the prefix, then NULL. A total may have a codec and direction before it. */
extern const char *const ct_count_names[], *const ct_total_names[];

/* False if there is no such statistic. */
bool ct_read_statistic(const struct ct_profile *profile, const char *name, uint64_t *value);

#endif
