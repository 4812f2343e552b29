#include "process/preemption.h"

/* The kernel kills a thread whose abort address does not follow the signature. */
static const uint32_t signature[2] = { RSEQ_SIG };

const struct rseq_cs ct_preemption_mark = { .start_ip = (uintptr_t)&signature[1],
                                            .abort_ip = (uintptr_t)&signature[1] };
