/* Telling a codec's calls to itself from the host's. See doc/hosts.md. */
#ifndef CT_CALL_NESTING_H
#define CT_CALL_NESTING_H

#include "call/call.h"

enum ct_relation {
    CT_UNRELATED, /* as from a signal handler or a callback */
    CT_NESTED,
    CT_SUPERSEDES /* the active call was left by longjmp or an exception */
};

/* Only while the thread has an active call. */
enum ct_relation ct_relate(struct ct_thread *thread, struct ct_call_origin origin,
                           const struct ct_call_facts *facts);

/* Codecs share these few cache entries, because static TLS is scarce. */
static CT_INLINE struct ct_range *ct_codec_code(struct ct_thread *thread, enum ct_codec codec)
{
    return &thread->codec_code[codec % CT_COUNT(thread->codec_code)];
}

static CT_INLINE bool ct_is_in_lower_layer(const struct ct_active_call *active,
                                           struct ct_call_facts facts)
{
    return active->kind.layer >= CT_OUTER && active->kind.layer > facts.layer &&
           active->kind.codec == facts.codec && active->kind.direction == facts.direction;
}

static CT_INLINE bool ct_is_related(const struct ct_active_call *active, struct ct_call_facts facts)
{
    return (facts.context == active->context && facts.context) ||
           (facts.output == active->output && facts.output) || ct_is_in_lower_layer(active, facts);
}

/* The usual nested call, told without ct_relate. In an archive no return address says enough. */
static CT_INLINE bool ct_is_plainly_nested(struct ct_thread *thread, struct ct_call_origin origin,
                                           struct ct_call_facts facts)
{
    return CT_IN_SHARED_LIBRARY && ct_is_related(&thread->active, facts) &&
           origin.stack_pointer < thread->active.stack_pointer &&
           origin.function != thread->active.function &&
           (ct_range_holds(*ct_codec_code(thread, facts.codec), origin.caller) ||
            ct_range_holds(ct_own_code, origin.caller));
}

static CT_INLINE void ct_activate(struct ct_active_call *active, struct ct_call_origin origin,
                                  struct ct_call_facts facts, bool needs_no_hooks)
{
    /* First, so that a signal handler that comes now saves and restores the rest. */
    active->stack_pointer = origin.stack_pointer;
    atomic_signal_fence(memory_order_seq_cst);
    active->function = origin.function;
    active->context = facts.context;
    active->output = facts.output;
    active->first_inner_function = NULL;
    active->kind = (struct ct_call_kind){ (uint8_t)facts.codec, (uint8_t)facts.direction,
                                          (uint8_t)facts.layer, needs_no_hooks, facts.has_workers };
}

/* A signal handler that interrupts the next ct_activate must not find this call's context. */
static CT_INLINE void ct_deactivate(struct ct_active_call *active)
{
    active->context = active->output = NULL;
    active->kind = (struct ct_call_kind){ 0 };
    atomic_signal_fence(memory_order_seq_cst);
    active->stack_pointer = 0;
}

#endif
