/*
 * Keeps fork from copying a lock while we hold it: libunwind's mutexes, or the loader's list of
 * objects. A forking thread waits for those inside to leave; nobody ever waits to get in.
 */
#ifndef CT_LOADER_FORK_GATE_H
#define CT_LOADER_FORK_GATE_H

#include <stdbool.h>

/* True only if the process has never had a second thread. */
bool ct_is_single_threaded(void);

/* Registers the fork handlers, the first time. Never from a wrapper. */
void ct_fork_gate_open(void);

/* False until it is opened, and for good in a child that was forked with a thread inside. */
bool ct_fork_gate_works(void);
/* Also false during a fork. Signals must be blocked from here until the thread leaves. */
bool ct_fork_gate_enter(void);
/* For `comptrace attach` alone: waits for the forks that are under way, and holds up new ones. */
bool ct_fork_gate_enter_in_turn(void);
void ct_fork_gate_leave(void);

/*
 * Runs `work` while no object can be unloaded, if that is possible without risk of waiting for
 * ever, and otherwise just runs it.
 */
void ct_with_objects_held(void (*work)(void *), void *argument);

#endif
