/* A profile as a whole: its options and codecs. */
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

#endif
