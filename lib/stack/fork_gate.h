/*
 * Keeps fork from copying libunwind's mutexes while they are held. A forking thread waits for
 * those inside to leave; nobody ever waits to get in.
 */
#ifndef CT_STACK_FORK_GATE_H
#define CT_STACK_FORK_GATE_H

#include <stdbool.h>

/* Registers the fork handlers. Call once. */
bool ct_fork_gate_open(void);

/* False during a fork, and for good in a child that was forked with a thread inside. */
bool ct_fork_gate_enter(void);
void ct_fork_gate_leave(void);
bool ct_fork_gate_is_broken(void);

#endif
