/* Capturing the calling thread's stack. Safe in any context; wrong unwind data only shortens it. */
#ifndef CT_STACK_WALK_H
#define CT_STACK_WALK_H

#include "config/options.h"
#include "stack/backtrace.h"

/* Call once, before any walk. libunwind is loaded apart from this, and only if it is wanted. */
void ct_walk_prepare(void);

/* Starts at the caller of this function. Returns the unwinder used: libgcc is the fallback. */
enum ct_unwinder ct_walk(enum ct_unwinder unwinder, struct ct_backtrace *backtrace);

#endif
