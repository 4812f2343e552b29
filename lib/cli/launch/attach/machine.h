/*
 * What attaching needs of an architecture: its registers, how it restarts a system call, and the
 * code that a borrowed thread runs. There is a file for each.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_MACHINE_H
#define CT_CLI_LAUNCH_ATTACH_MACHINE_H

#include <sys/user.h>

#include "cli/launch/attach/host.h"
#include "cli/launch/attach/parcel.h"
#include "cli/launch/attach/proc.h"

/* A stopped thread. */
struct ct_thread_state {
    struct user_regs_struct registers;
    struct ct_sleep sleep; /* just before the stop, if the registers do not tell enough */
    bool is_rewound;       /* by us, to make a system call again */
};

uintptr_t ct_machine_pc(const struct ct_thread_state *state);
uintptr_t ct_machine_sp(const struct ct_thread_state *state);
uintptr_t ct_machine_thread_pointer(pid_t id, const struct ct_thread_state *state);

struct ct_system_call {
    long number; /* -1 if the thread was stopped in none */
    uint64_t second_argument;
    bool was_asleep; /* and will make the call again */
};

struct ct_system_call ct_machine_system_call(const struct ct_host *host,
                                             const struct ct_thread_state *state);

/* Whether `sleep` must be read before a stop. The same machines hide a coming restart_syscall. */
extern const bool ct_machine_hides_restarts;

/* If the call has failed with EINTR, sets it up to be made again, and returns true. */
bool ct_machine_undo_interruption(const struct ct_host *host, struct ct_thread_state *state);
/* The reverse, for a call that `is_rewound`, where the kernel will not see to a handler's EINTR. */
void ct_machine_interrupt(struct ct_thread_state *state);

/* ---- Borrowing ---- */

/* The code is position-independent, and begins with a struct ct_agent_head. */
extern const uint8_t ct_agent_start[], ct_agent_before_fork[], ct_agent_after_fork[],
    ct_agent_entry[], ct_agent_signals_blocked[], ct_agent_finish[], ct_agent_end[];

enum { CT_RED_ZONE = 128, CT_LARGEST_RESUME_STATE = 4864 };

/*
 * Fills in what the agent needs to send the thread on its way without us, and returns its size. Or
 * 0 if the thread has state that cannot be saved. It lies right after the parcel.
 */
size_t ct_machine_resume_state(const struct ct_host *host, pid_t id,
                               const struct ct_thread_state *state,
                               uint8_t bytes[CT_LARGEST_RESUME_STATE]);
/* The registers with which the agent goes on at `pc`. */
struct user_regs_struct ct_machine_enter_agent(const struct ct_thread_state *state, uintptr_t pc,
                                               uintptr_t parcel);
/* Puts back those registers that are not in the thread's state, unless the agent has. */
bool ct_machine_restore_rest(pid_t id, const uint8_t bytes[CT_LARGEST_RESUME_STATE]);

#endif
