/*
 * Entering and leaving a wrapped call. Each wrapper's body is compiled twice. The fast copy has no
 * struct ct_call, so the compiler keeps only the code for a small call that is not sampled, which
 * needs no clock. If ct_enter refuses there, it is asked whether the call is plainly nested, in a
 * function apart that keeps its registers out of the fast copy. If not, the full copy is run.
 */
#ifndef CT_CALL_FAST_PATH_H
#define CT_CALL_FAST_PATH_H

#include "call/decision.h"
#include "call/full_path.h"
#include "call/nesting.h"
#include "process/cpu_totals.h"

enum { CT_SMALL_INPUT = 128 << 10, CT_SMALL_OUTPUT = 256 << 10 };

static CT_INLINE bool ct_is_small(uint64_t input, uint64_t capacity)
{
    return input <= CT_SMALL_INPUT && capacity <= CT_SMALL_OUTPUT;
}

/* Given only to inlined functions, so that it dissolves into registers and constants. */
struct ct_wrapper_entry {
    struct ct_call *call; /* NULL in the fast copy */
    struct ct_call_origin origin;
    struct ct_call_facts facts;
    struct ct_stream *stream; /* for a wrapper that looks it up on entry */
    bool asks_if_nested, is_nested;
};

static CT_INLINE bool ct_may_nest(struct ct_call_facts facts)
{
    return facts.layer != CT_LEAF;
}

/* Left to itself, gcc takes an argument's register, and moves the argument away and back. */
static CT_INLINE uint32_t ct_in_spare_register(uint32_t value)
{
#if defined(__x86_64__)
    register uint32_t held __asm__("r11") = value;
    __asm__("" : "+r"(held));
    value = held;
#endif
    return value;
}

static CT_INLINE bool ct_has_latest_epoch(const struct ct_thread *thread)
{
#if defined(__x86_64__)
    bool is_equal; /* by hand, for the same reason */
    __asm__ volatile("mov %1, %%r11\n\tmov (%%r11), %%r11d\n\tcmp %%r11d, %2"
                     : "=@ccz"(is_equal)
                     : "m"(thread->latest_epoch), "m"(thread->epoch)
                     : "r11");
    return is_equal;
#else
    return (uint32_t)CT_LOAD(*thread->latest_epoch) == thread->epoch;
#endif
}

/* A guest's own thread is never allowed this path, so the other copy's is not looked for. */
static CT_INLINE bool ct_enter_fast_path(struct ct_wrapper_entry *entry, struct ct_call_facts facts)
{
    struct ct_thread *thread = &ct_own_thread;
    if (entry->asks_if_nested) {
        entry->is_nested =
            thread->active.stack_pointer && ct_is_plainly_nested(thread, entry->origin, facts);
        return false;
    }
    if (CT_UNLIKELY(!facts.is_small || thread->active.stack_pointer ||
                    !(thread->fast_path & ct_fast_path_bit(facts.codec, facts.direction)) ||
                    !ct_has_latest_epoch(thread)))
        return false;
    uint32_t expected_ns = ct_in_spare_register((uint32_t)facts.expected_ns);
    if (CT_UNLIKELY(!ct_may_go_untimed(thread, expected_ns) ||
                    !ct_sampler_pass(&thread->sampler, ct_small_cost(thread, expected_ns))))
        return false;
    entry->facts = facts;
    if (ct_may_nest(facts))
        ct_activate(&thread->active, entry->origin, facts, facts.output);
    return true;
}

static CT_INLINE bool ct_enter_with_call(struct ct_call *call, struct ct_call_facts facts)
{
    if (!ct_enter_full_path(call, &facts))
        return false;
    if (facts.is_small)
        ct_stopwatch_restart(&call->measurement.watch);
    return true;
}

static CT_INLINE bool ct_enter(struct ct_wrapper_entry *entry, struct ct_call_facts facts)
{
    return entry->call ? ct_enter_with_call(entry->call, facts)
                       : ct_enter_fast_path(entry, facts) && facts.is_small;
}

/* Runs when the full copy of a wrapper returns. */
static CT_INLINE void ct_call_cleanup(struct ct_call (*call)[1])
{
    if ((*call)->is_nested)
        ct_leave_nested(ct_thread(), (*call)->origin);
}

static CT_INLINE void ct_leave_fast_path(const struct ct_wrapper_entry *entry, uint64_t input,
                                         uint64_t output, bool failed)
{
    bool compresses = entry->facts.direction == COMPTRACE_COMPRESS;
    if (ct_may_nest(entry->facts))
        ct_deactivate(&ct_own_thread.active);
    ct_count_call(entry->facts.codec, entry->facts.direction, compresses ? input : output,
                  compresses ? output : input, failed);
    if (!compresses && ct_expanded_greatly(input, output))
        ct_distrust_small_inputs(ct_own_thread_anew(), output);
}

/* Ends a call that is a frame in itself, and returns whether it is to be a sample. */
static CT_INLINE bool ct_leave(const struct ct_wrapper_entry *entry, struct ct_outcome outcome)
{
    if (entry->call) {
        ct_stopwatch_lap(&entry->call->measurement.watch);
        return ct_leave_frame(entry->call, outcome);
    }
    if (CT_UNLIKELY(outcome.failed))
        ct_leave_fast_path(entry, outcome.input.size, 0, true);
    else
        ct_leave_fast_path(entry, outcome.input.size, outcome.output.size, false);
    return false;
}

/* The whole end of such a call, where the settings are at hand. */
static CT_INLINE void ct_finish(const struct ct_wrapper_entry *entry, struct ct_outcome outcome,
                                struct ct_settings settings)
{
    if (entry->call) {
        ct_stopwatch_lap(&entry->call->measurement.watch);
        ct_finish_frame(entry->call, outcome, settings);
    } else {
        ct_leave(entry, outcome);
    }
}

#endif
