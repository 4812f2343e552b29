/* A sample's stack, from our own unwinders or from the host's hook. */
#ifndef CT_CALL_CAPTURE_H
#define CT_CALL_CAPTURE_H

#include "process/thread.h"
#include "stack/backtrace.h"

/* Room for the stack frames between the unwinder and the host, which are taken off again. */
enum { CT_OWN_FRAMES = 16 };

/* Starts at `caller`. `stack` is zeroed but for `frames`, with room for CT_OWN_FRAMES more. */
void ct_capture_stack(struct ct_stack *stack, size_t depth_limit, uintptr_t caller);
/* The same for our own use. Without an unwinder it has the caller alone. */
void ct_capture_without_hook(struct ct_stack *stack, size_t depth_limit, uintptr_t caller);

#endif
