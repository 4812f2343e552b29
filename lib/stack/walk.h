/* Capturing the calling thread's stack. Safe in any context; wrong unwind data only shortens it. */
#ifndef CT_STACK_WALK_H
#define CT_STACK_WALK_H

#include "stack/backtrace.h"

enum ct_walker {
    CT_WALK_LIBUNWIND,
    CT_WALK_LIBGCC,
    CT_WALK_UNCACHED /* libunwind alone, as the reference that the cache is tested against */
};

/* Call once, before any walk. libunwind is loaded apart from this, and only if it is wanted. */
void ct_walk_prepare(void);

/* Starts at the caller of this function. Returns the walker used: libgcc is the fallback. */
enum ct_walker ct_walk(enum ct_walker walker, struct ct_backtrace *backtrace);

#endif
