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

static inline void ct_leave_nested(struct ct_thread *thread, struct ct_call_origin origin)
{
    thread->active.last_inner_function = (uint32_t)origin.real;
}

/* Whether the caller is in the file that holds the real function. Not for the fast path. */
bool ct_is_from_same_file(struct ct_call_origin origin);

/*
 * For each codec and direction, the library that its last nested call came from: the first page
 * and the number of pages, in one word so that it is never torn.
 */
extern ct_word ct_codec_code[CT_CODEC_ROWS][CT_DIRECTIONS] __attribute__((visibility("hidden")));
enum { CT_CODE_PAGE_BITS = 12, CT_CODE_SIZE_BITS = 24 };

static CT_INLINE bool ct_is_known_codec_code(struct ct_call_facts facts, uintptr_t address)
{
    uint64_t pages = CT_LOAD(ct_codec_code[ct_codec_row(facts.codec)][facts.direction]);
    return (address >> CT_CODE_PAGE_BITS) - (pages >> CT_CODE_SIZE_BITS) <
           pages % (1 << CT_CODE_SIZE_BITS);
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
           (uint32_t)origin.real != thread->active.function &&
           (ct_is_known_codec_code(facts, origin.caller) ||
            ct_range_holds(ct_own_code, origin.caller));
}

static CT_INLINE void ct_activate(struct ct_active_call *active, struct ct_call_origin origin,
                                  struct ct_call_facts facts, bool needs_no_hooks)
{
    /* First, so that a signal handler that comes now saves and restores the rest. */
    active->stack_pointer = origin.stack_pointer;
    atomic_signal_fence(memory_order_seq_cst);
    active->function = (uint32_t)origin.real;
    active->context = facts.context;
    active->output = facts.output;
    active->first_inner_function = active->last_inner_function = 0;
    active->kind =
        (struct ct_call_kind){ (uint8_t)facts.codec, (uint8_t)facts.direction, (uint8_t)facts.layer,
                               needs_no_hooks,       facts.has_workers,        0 };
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
