/* The host's side of `comptrace record`. Nothing else copies a payload. */
#ifndef CT_CALL_RECORDING_H
#define CT_CALL_RECORDING_H

#include "call/call.h"

/* At start-up. Does nothing unless the environment names a buffer. */
void ct_recording_start(void);

void ct_recording_add(const struct ct_call *call, const struct comptrace_record *sample);

#endif
