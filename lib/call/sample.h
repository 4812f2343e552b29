#ifndef CT_CALL_SAMPLE_H
#define CT_CALL_SAMPLE_H

#include "call/call.h"

/* Captures the stack, tells the host's hooks, and adds the sample to its site and to the ring. */
void ct_record_sample(const struct ct_call *call, double weight);

/* For a call that is no sample: links its site to that of the last sample on its stream. */
void ct_link_site(const struct ct_call *call);

#endif
