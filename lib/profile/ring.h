/* The ring of recent samples. Writers overwrite the oldest; each reader keeps its own cursor. */
#ifndef CT_PROFILE_RING_H
#define CT_PROFILE_RING_H

#include "comptrace.h"
#include "profile/layout.h"

/* The record's `sequence` is ignored. */
void ct_ring_add(struct ct_profile *profile, const struct comptrace_record *record);

/* Reads the next sample and moves the cursor, or returns false. Adds what it skips to `missed`. */
bool ct_ring_next(const struct ct_profile *profile, uint64_t *cursor,
                  struct comptrace_record *record, uint64_t *missed);

/* Empties the ring. Only for a profile that nobody else is using. */
void ct_ring_clear(struct ct_profile *profile);

#endif
