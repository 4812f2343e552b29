/* The host's side of `comptrace record`. Nothing else copies a payload. */
#ifndef CT_CALL_RECORDING_H
#define CT_CALL_RECORDING_H

#include "call/call.h"

void ct_recording_add(const struct ct_call *call, const struct comptrace_record *sample);

#endif
