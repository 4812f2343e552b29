/* Start-up, and what happens at a fork. */
#ifndef CT_PROCESS_START_H
#define CT_PROCESS_START_H

#include "process/state.h"

enum { CT_NOT_STARTED = 0, CT_STARTED = -1 }; /* otherwise the id of the process that is starting */

extern _Atomic pid_t ct_start_state __attribute__((visibility("hidden")));
void ct_start_once(void);

/* Starts the library if no constructor has yet. Returns the profile, or NULL if there is none. */
static inline struct ct_profile *ct_start(void)
{
    if (CT_UNLIKELY(atomic_load_explicit(&ct_start_state, memory_order_acquire) != CT_STARTED))
        ct_start_once();
    return atomic_load_explicit(&ct_process->profile, memory_order_acquire);
}

/* The options in force, whatever the header holds. */
void ct_current_options(const struct ct_profile *profile, uint64_t values[CT_SHARED_OPTIONS]);

/* Loads libunwind if the profile's options may call for it. Never from a wrapper. */
void ct_load_unwinder(const struct ct_profile *profile);

/*
 * Makes a new profile from the process's configuration, and switches all threads to it. The old
 * one stays mapped, for they may still be writing. Returns 0, or -errno and sets `*cause`.
 */
int ct_replace_profile(const char **cause);

void ct_reset(struct ct_profile *profile);

#endif
