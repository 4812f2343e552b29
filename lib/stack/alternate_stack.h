/* Running an unwinder on a stack of our own, since the host's may have little left. */
#ifndef CT_STACK_ALTERNATE_STACK_H
#define CT_STACK_ALTERNATE_STACK_H

#include <stdbool.h>

/* Reserves the stacks. Call once, before any ct_run_on_alternate_stack. */
void ct_alternate_stacks_prepare(void);
/* Frees the stacks that other threads held, in a forked child. */
void ct_alternate_stacks_after_fork(void);

/* Runs `work` with all signals blocked. Returns false, without waiting, if no stack is free. */
bool ct_run_on_alternate_stack(void (*work)(void *), void *argument);
/* A variable that belongs to the running `work`. It takes none of the scarce static TLS. */
void **ct_alternate_stack_local(void);

#endif
