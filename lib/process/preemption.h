/*
 * Whether the kernel has preempted this thread, told without a system call. glibc registers each
 * thread for restartable sequences, and the kernel clears `rseq_cs` when it preempts or signals
 * one. The mark that we put there is an empty sequence, so nothing is ever restarted.
 */
#ifndef CT_PROCESS_PREEMPTION_H
#define CT_PROCESS_PREEMPTION_H

#include <sys/rseq.h>

#include "process/process.h"

enum ct_preemption { CT_NOT_PREEMPTED, CT_PREEMPTED, CT_PREEMPTION_UNKNOWN };

extern const struct rseq_cs ct_preemption_mark __attribute__((visibility("hidden")));

/* Returns what `rseq_cs` held, or an address that no sequence has if there is no rseq. */
static inline uintptr_t ct_exchange_preemption_mark(void)
{
    volatile struct rseq *area = ct_rseq_area();
    if (!area || (int32_t)area->cpu_id < 0)
        return UINTPTR_MAX;
    uintptr_t held = area->rseq_cs;
    area->rseq_cs = (uintptr_t)&ct_preemption_mark;
    return held;
}

/* False if it is unlikely to last, since the host uses rseq itself, as tcmalloc does. */
static inline bool ct_set_preemption_mark(void)
{
    uintptr_t held = ct_exchange_preemption_mark();
    return !held || ct_range_holds(ct_own_code, held);
}

/* Since the mark was set, which this does again. Unknown if another sequence has run meanwhile. */
static inline enum ct_preemption ct_check_preemption(void)
{
    uintptr_t held = ct_exchange_preemption_mark();
    return held == (uintptr_t)&ct_preemption_mark ? CT_NOT_PREEMPTED
           : held                                 ? CT_PREEMPTION_UNKNOWN
                                                  : CT_PREEMPTED;
}

#endif
