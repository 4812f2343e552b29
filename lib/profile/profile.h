/* A profile as a whole: its options, codecs and exact totals. */
#ifndef CT_PROFILE_PROFILE_H
#define CT_PROFILE_PROFILE_H

#include "comptrace.h"
#include "config/options.h"
#include "profile/layout.h"

/* Lays out zeroed memory and writes its header. */
void ct_profile_format(struct ct_profile *profile, void *mapping, size_t size,
                       const uint64_t *options, size_t option_count);
/* A profile in this process's own memory. Returns 0 or -ENOMEM. */
int ct_profile_create(struct ct_profile *profile, size_t size, const uint64_t *options,
                      size_t option_count);
void ct_profile_close(struct ct_profile *profile);

void ct_profile_options(const struct ct_profile *profile, uint64_t *options, size_t count);
/* Those in force, whatever the header holds, with the period that meets the budget. */
void ct_profile_current_options(const struct ct_profile *profile,
                                uint64_t values[CT_SHARED_OPTIONS]);
void ct_profile_set_option(struct ct_profile *profile, size_t option, uint64_t value);

/* Empties the totals, sites and modules, and starts the warm-up again. Writers need not stop. */
void ct_profile_reset(struct ct_profile *profile);

/* Finds a codec by its valid name, or adds it as a custom one. Returns its number or -ENOSPC. */
int ct_profile_add_codec(struct ct_profile *profile, const char *name);
/* False if no codec has that number. */
bool ct_profile_codec_name(const struct ct_profile *profile, unsigned codec,
                           char name[CT_CODEC_NAME_SIZE]);
void ct_profile_add_version(struct ct_profile *profile, unsigned codec, uint32_t version);
void ct_profile_note(struct ct_profile *profile, unsigned codec, enum ct_note note);

/* Sharing a stripe costs speed and never exactness, so stripes are not given back. */
struct ct_stripe *ct_profile_pick_stripe(struct ct_profile *profile);

/*
 * These locked adds are two thirds of the cost of an unsampled call. Plain ones would need a slot
 * that only one thread writes, which a shared file cannot safely take back from a killed process.
 */
static CT_INLINE void ct_totals_add(struct ct_totals *totals, uint64_t uncompressed,
                                    uint64_t compressed, bool failed)
{
    CT_ADD(totals->calls, 1);
    /* Adding a 0 is cheaper than testing for one, unless the compiler knows of it. */
    if (!__builtin_constant_p(uncompressed) || uncompressed)
        CT_ADD(totals->uncompressed_bytes, uncompressed);
    if (!__builtin_constant_p(compressed) || compressed)
        CT_ADD(totals->compressed_bytes, compressed);
    if (CT_UNLIKELY(failed))
        CT_ADD(totals->errors, 1);
}

/* Sums the stripes. The result's `codec` is left NULL. */
struct comptrace_total ct_profile_total(const struct ct_profile *profile, unsigned codec,
                                        enum comptrace_direction direction);

#endif
