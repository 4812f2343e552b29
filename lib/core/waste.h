#ifndef CT_CORE_WASTE_H
#define CT_CORE_WASTE_H

#include "core/call.h"

/* Says what was wasted in a sampled call. Of its bytes, only hashes are kept. */
void ct_judge(const struct ct_call *call, struct ct_verdict *verdict);

/* A hash of the first and last few of these bytes. */
uint64_t ct_hash_ends(struct ct_bytes bytes, uint64_t seed);

#endif
