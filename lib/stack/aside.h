/* Running an unwinder on a stack of our own, since the host's may have little left. */
#ifndef CT_STACK_ASIDE_H
#define CT_STACK_ASIDE_H

#include <stdbool.h>

/* Reserves the stacks. Call once, before any ct_run_aside. */
void ct_aside_prepare(void);
/* Frees the stacks that other threads held, in a forked child. */
void ct_aside_after_fork(void);

/* Runs `work` with all signals blocked. Returns false, without waiting, if no stack is free. */
bool ct_run_aside(void (*work)(void *), void *argument);

#endif
