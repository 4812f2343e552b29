/* Start-up. It happens in our constructor, or in a call that comes before that. */
#ifndef CT_PROCESS_START_H
#define CT_PROCESS_START_H

#include "process/process.h"

enum { CT_NOT_STARTED = 0, CT_STARTED = -1 }; /* otherwise the id of the process that is starting */

extern _Atomic pid_t ct_start_state __attribute__((visibility("hidden")));
void ct_start_once(void);

/* Such a copy starts with no profile and no options: see attachment.h. */
bool ct_is_loaded_by_attach(void);

/* Starts the library if no constructor has yet. Returns the profile, or NULL if there is none. */
static inline struct ct_profile *ct_start(void)
{
    if (CT_UNLIKELY(atomic_load_explicit(&ct_start_state, memory_order_acquire) != CT_STARTED))
        ct_start_once();
    return atomic_load_explicit(&ct_process->profile, memory_order_acquire);
}

#endif
