/*
 * Makes a stopped thread call functions, and gives it back as it was. One change of its registers
 * starts the agent (see parcel.h), which needs nothing more of us: we may be killed at any step.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_BORROW_H
#define CT_CLI_LAUNCH_ATTACH_BORROW_H

#include "cli/launch/attach/objects.h"
#include "cli/launch/attach/tracee.h"

/* Where the agent's code can go: the unused end of the last page of some object's code. */
bool ct_find_agent_place(struct ct_host *host, const struct ct_runtime *runtime, uintptr_t *place);

/* Where a part of the agent lies in the host. */
static inline uintptr_t ct_in_agent(uintptr_t place, const uint8_t *label)
{
    return place + ((uintptr_t)label - (uintptr_t)ct_agent_start);
}

struct ct_borrowed_thread {
    struct ct_host *host;
    const struct ct_runtime *runtime;
    uintptr_t agent; /* the caller sets these three, and those of the parcel that concern libc */
    struct ct_tracee tracee;
    struct ct_parcel parcel; /* as of the last pause */
    uintptr_t parcel_address;
    size_t call_count; /* of those to be made next */
    struct ct_thread_state original;
    uint8_t resume_state[CT_LARGEST_RESUME_STATE];
};

enum ct_agent_event {
    CT_CALLS_MADE,     /* and their results are in the parcel */
    CT_LIBRARY_PAUSED, /* inside a call */
    CT_AGENT_IS_LATE,  /* and still running */
    CT_AGENT_IS_GONE   /* the thread has been given back, or has ended */
};

#define CT_IN_PARCEL(thread, member) ((thread)->parcel_address + offsetof(struct ct_parcel, member))

/* Takes the tracee, which is at a safe point. If it cannot, releases it and returns false. */
bool ct_borrow(struct ct_borrowed_thread *thread);

/* Queues a call, and returns its place in the parcel's results. */
size_t ct_add_call(struct ct_borrowed_thread *thread, struct ct_remote_call call);
#define CT_ADD_CALL(thread, function, ...)                                                         \
    ct_add_call(thread, (struct ct_remote_call){ function, { __VA_ARGS__ }, 0 })

/* Has the queued calls made, or goes on after an event, until the next or a time of ct_now_ns. */
enum ct_agent_event ct_run_agent(struct ct_borrowed_thread *thread, uint64_t deadline_ns);
/* Takes a late agent out of a call, if that is asleep on a lock. The call must hold no other. */
bool ct_abandon_call(struct ct_borrowed_thread *thread);
/* An agent that takes too long is left to finish by itself. */
void ct_give_back(struct ct_borrowed_thread *thread);

#endif
