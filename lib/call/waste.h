#ifndef CT_CALL_WASTE_H
#define CT_CALL_WASTE_H

#include "call/call.h"

/* Says what was wasted in a sampled call. Of its bytes, only hashes are kept. */
void ct_detect_waste(const struct ct_call *call, struct ct_sample_waste *waste);

#endif
