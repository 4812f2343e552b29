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

/* glibc has them from 2.35. */
#pragma weak __rseq_size
#pragma weak __rseq_offset

/* NULL without rseq, and in a plugin, whose mark the kernel might read after it is unloaded. */
static inline volatile struct rseq *ct_rseq_area(void)
{
    return &__rseq_size && __rseq_size && !ct_may_be_unloaded
               ? (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset)
               : NULL;
}

/* Since the last call. Unknown if the host has used rseq itself meanwhile, as tcmalloc does. */
static inline enum ct_preemption ct_check_preemption(void)
{
    volatile struct rseq *area = ct_rseq_area();
    if (!area || (int32_t)area->cpu_id < 0)
        return CT_PREEMPTION_UNKNOWN;
    uint64_t held = area->rseq_cs;
    if (CT_LIKELY(held == (uintptr_t)&ct_preemption_mark))
        return CT_NOT_PREEMPTED;
    area->rseq_cs = (uintptr_t)&ct_preemption_mark;
    return held ? CT_PREEMPTION_UNKNOWN : CT_PREEMPTED;
}

#endif
