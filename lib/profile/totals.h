/*
 * The exact totals, which every call adds to. Each CPU has its own, for plain adds under
 * process/cpu_totals.h. All other adds are locked, and go to the stripes: the two kinds cannot
 * share a word.
 */
#ifndef CT_PROFILE_TOTALS_H
#define CT_PROFILE_TOTALS_H

#include "comptrace.h"
#include "profile/layout.h"

/* Sharing a stripe costs speed and never exactness, so stripes are not given back. */
struct ct_stripe *ct_profile_pick_stripe(struct ct_profile *profile);

/* Those of CPU 0, with the others' a struct ct_cpu_line apart. NULL if there are none. */
struct ct_totals *ct_profile_cpu_totals(const struct ct_profile *profile, unsigned codec,
                                        enum comptrace_direction direction);
/* Before adding to those. Readers pass over other codecs, whose pages so stay untouched. */
static inline void ct_profile_use_cpu_totals(struct ct_profile *profile, unsigned codec)
{
    if (!(CT_LOAD(profile->header->codecs_in_cpu_table) >> codec & 1))
        atomic_fetch_or(&profile->header->codecs_in_cpu_table, UINT64_C(1) << codec);
}

/* Sums both kinds. The result's `codec` is left NULL. */
struct comptrace_total ct_profile_total(const struct ct_profile *profile, unsigned codec,
                                        enum comptrace_direction direction);
/* Writers need not stop. */
void ct_totals_clear(struct ct_profile *profile);

#endif
