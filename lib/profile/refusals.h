/* The copies of codecs that were left unpatched. A reset keeps them, as the copies are still there.
 */
#ifndef CT_PROFILE_REFUSALS_H
#define CT_PROFILE_REFUSALS_H

#include "catalog/refusals.h"
#include "profile/layout.h"

struct ct_refused_copy {
    uint8_t codec, refusal;
    char file[CT_REFUSED_FILE_SIZE]; /* the start of its base name */
};

/* Each is kept once. Past the room for them, the codec gets a note. */
void ct_refusals_add(struct ct_profile *profile, unsigned codec, unsigned refusal,
                     const char *file);
/* False if the slot is empty or damaged. */
bool ct_refusals_read(const struct ct_profile *profile, size_t slot, struct ct_refused_copy *copy);

#endif
