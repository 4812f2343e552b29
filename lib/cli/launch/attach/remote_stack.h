/* The stacks of another process's stopped threads, from libdw. */
#ifndef CT_CLI_LAUNCH_ATTACH_REMOTE_STACK_H
#define CT_CLI_LAUNCH_ATTACH_REMOTE_STACK_H

#include "cli/launch/attach/tracee.h"

enum { CT_REMOTE_DEPTH = 256 };

struct ct_remote_stack {
    uintptr_t frames[CT_REMOTE_DEPTH]; /* the innermost first */
    size_t depth;
    bool crosses_signal, is_whole;
};

/* Starts zeroed, but for the host. */
struct ct_remote_unwinder {
    const struct ct_host *host;
    struct Dwfl *session;
    uint64_t code_hash; /* of the mappings that it knows */
};

/* Catches up with the host's mappings. It takes time, so do it while no thread is stopped. */
void ct_remote_unwinder_refresh(struct ct_remote_unwinder *unwinder);
void ct_remote_unwinder_free(struct ct_remote_unwinder *unwinder);

void ct_unwind_tracee(struct ct_remote_unwinder *unwinder, const struct ct_tracee *tracee,
                      struct ct_remote_stack *stack);

#endif
