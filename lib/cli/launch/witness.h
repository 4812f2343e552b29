/*
 * A signal does not say whether it was sent to us alone or to our process group, where the command
 * has had it too. The witness is a process in the group that nobody signals by itself, so what it
 * gets was sent to all. It is a program of its own, so that `pkill comptrace` and `pidof` miss it.
 */
#ifndef CT_CLI_LAUNCH_WITNESS_H
#define CT_CLI_LAUNCH_WITNESS_H

#include <signal.h>
#include <stdbool.h>

#include "cli/support/child.h"

/* A question on the witness's stdin. The answer is a byte, 1 for yes. */
struct ct_witness_question {
    uint8_t signal;  /* was it seen? It is then forgotten. With 0, all are. */
    uint8_t wait_ms; /* for it to come */
};

static inline bool ct_is_sent_by_process(const siginfo_t *signal)
{
    return signal->si_code == SI_USER || signal->si_code == SI_QUEUE || signal->si_code == SI_TKILL;
}

struct ct_witness {
    struct ct_child process;
    int socket; /* negative if it could not start, and then it has seen nothing */
};

/* It inherits our mask, in which the signals to watch for must be blocked. */
void ct_witness_start(struct ct_witness *witness);
void ct_witness_end(struct ct_witness *witness);

/* Safe between fork and exec. */
void ct_witness_forget_all(const struct ct_witness *witness);
/* Whether a signal that we have just taken was sent to the others too. Ask about each one. */
bool ct_witness_saw(const struct ct_witness *witness, int signal);

#endif
