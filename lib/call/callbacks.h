/* Passing a sample to the host's callback and to comptrace_hook_sample. */
#ifndef CT_CALL_CALLBACKS_H
#define CT_CALL_CALLBACKS_H

#include "call/call.h"
#include "call/capture.h"

void ct_run_callbacks(const struct ct_call *call, const struct ct_stack *stack, const char *codec,
                      uint32_t flags, double weight);

#endif
