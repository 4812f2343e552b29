/*
 * The agent is the code that a borrowed thread runs, and the parcel is its data, on that thread's
 * stack. It blocks signals, moves to a stack of its own, and makes the parcel's calls. Then it
 * pauses, by sending itself a signal that the host ignores. If the command has put no new calls in
 * the parcel when it goes on, as when the command is dead, it tidies up and puts all back.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_PARCEL_H
#define CT_CLI_LAUNCH_ATTACH_PARCEL_H

#include <stddef.h>
#include <stdint.h>

#define CT_AGENT_MAGIC "comptrac"

struct ct_agent_head {
    char magic[8];
    uintptr_t gate; /* a struct ct_agent_gate, once a thread has been borrowed beside others */
};

/* In a page that the kernel zeroes in a child. */
struct ct_agent_gate {
    uint32_t is_closed; /* a fork then waits, for up to 2 s */
    int32_t forks;      /* that are waiting, or have passed and are under way */
    uint64_t has_handlers;
};

struct ct_remote_call {
    uintptr_t function; /* 0 ends the list */
    uintptr_t arguments[6];
    uintptr_t result_address;
};

enum { CT_PARCEL_CALLS = 7 };

struct ct_parcel {
    uint64_t blocked_signals, hosts_signal_mask, pause_signal;
    uintptr_t errno_function, errno_address, hosts_errno;
    uintptr_t dlerror_offset; /* from errno to the thread's pending dlerror, or 0 */
    uintptr_t dlerror_address, hosts_dlerror;
    uintptr_t scratch; /* a mapping: the command's data at its start, and the stack at its end */
    uintptr_t gate;    /* is opened at the end, unless this is 0 */
    uint64_t is_finished;
    int64_t descriptor; /* is closed at the end, unless it is negative */
    uint64_t unused[3];
    struct ct_remote_call calls[CT_PARCEL_CALLS + 1];
    uintptr_t results[CT_PARCEL_CALLS + 1];
};

/* For the assembler. */
#define CT_PARCEL_OFFSETS(X)                                                                       \
    X(blocked_signals, 0)                                                                          \
    X(hosts_signal_mask, 8)                                                                        \
    X(pause_signal, 16)                                                                            \
    X(errno_function, 24)                                                                          \
    X(errno_address, 32)                                                                           \
    X(hosts_errno, 40)                                                                             \
    X(dlerror_offset, 48)                                                                          \
    X(dlerror_address, 56)                                                                         \
    X(hosts_dlerror, 64)                                                                           \
    X(scratch, 72)                                                                                 \
    X(gate, 80)                                                                                    \
    X(is_finished, 88)                                                                             \
    X(descriptor, 96)                                                                              \
    X(unused, 104)                                                                                 \
    X(calls, 128)

#define CT_PARCEL_SIZE 704
#define CT_SCRATCH_SIZE 0x80000

#define CT_CHECK_OFFSET(name, offset)                                                              \
    _Static_assert(offsetof(struct ct_parcel, name) == offset, "the agent reads it");
CT_PARCEL_OFFSETS(CT_CHECK_OFFSET)
_Static_assert(sizeof(struct ct_parcel) == CT_PARCEL_SIZE, "the agent reads what follows");

#define CT_TEXT_OF(number) #number
#define CT_CONSTANT(name, number) ".set .L" #name ", " CT_TEXT_OF(number) "\n"
#define CT_AGENT_LABEL(name)                                                                       \
    ".globl ct_agent_" name "\n.hidden ct_agent_" name "\nct_agent_" name ":\n"

/* What both agents start with. The system calls' numbers come from <sys/syscall.h>. */
#define CT_AGENT_PROLOGUE                                                                          \
    CT_PARCEL_OFFSETS(CT_CONSTANT)                                                                 \
    CT_CONSTANT(resume, CT_PARCEL_SIZE)                                                            \
    CT_CONSTANT(scratch_size, CT_SCRATCH_SIZE)                                                     \
    CT_CONSTANT(sigprocmask, SYS_rt_sigprocmask)                                                   \
    CT_CONSTANT(mmap, SYS_mmap)                                                                    \
    CT_CONSTANT(munmap, SYS_munmap)                                                                \
    CT_CONSTANT(close, SYS_close)                                                                  \
    CT_CONSTANT(futex, SYS_futex)                                                                  \
    CT_CONSTANT(getpid, SYS_getpid)                                                                \
    CT_CONSTANT(gettid, SYS_gettid)                                                                \
    CT_CONSTANT(tgkill, SYS_tgkill)                                                                \
    CT_CONSTANT(set_mask, 2)                                                                       \
    CT_CONSTANT(read_write, 3)                                                                     \
    CT_CONSTANT(private_anonymous, 0x22)                                                           \
    CT_CONSTANT(private_wait, 128)                                                                 \
    ".pushsection .rodata\n.balign 16\n" CT_AGENT_LABEL(                                           \
        "start") ".ascii \"" CT_AGENT_MAGIC                                                        \
                 "\"\n.Lgate_of_forks: .quad 0\n.Lmillisecond: .quad 0, 1000000\n"

#endif
