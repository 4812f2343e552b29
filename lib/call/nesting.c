#include "call/nesting.h"

#include "loader/dynamic.h"
#include "loader/identify.h"

static CT_NOINLINE bool find_codec_code(struct ct_range *code, struct ct_call_origin origin)
{
    struct ct_object object;
    if (!ct_object_at(origin.caller, &object) ||
        !(ct_dynamic_lookup(object.map, origin.function) || ct_is_copy_of_us(object.map)))
        return false;
    *code = object.range;
    return true;
}

/* After a tail call inside the codec, the return address is in a wrapper of ours. */
static bool caller_is_codec(struct ct_range *code, struct ct_call_origin origin)
{
    return ct_range_holds(ct_own_code, origin.caller) || ct_range_holds(*code, origin.caller) ||
           find_codec_code(code, origin);
}

/*
 * A call below the active one may be the codec's own, or come from a signal handler or a callback,
 * or the active one may have been left by longjmp. Only the first is related to it and also returns
 * into the codec. Where the codec is part of the program, the return address says nothing, but a
 * function that the codec calls once does not come twice.
 */
enum ct_relation ct_relate(struct ct_thread *thread, struct ct_call_origin origin,
                           const struct ct_call_facts *facts)
{
    struct ct_active_call *active = &thread->active;
    if (!ct_is_related(active, *facts))
        return CT_UNRELATED;
    bool in_lower_layer = ct_is_in_lower_layer(active, *facts);
    /* A handler may be anywhere, on a stack of its own. */
    if (in_lower_layer && ct_is_shared_library && origin.stack_pointer >= active->stack_pointer)
        return CT_UNRELATED;
    if (origin.stack_pointer >= active->stack_pointer || origin.function == active->function ||
        (origin.function == active->first_inner_function && !facts->may_repeat && !in_lower_layer))
        return CT_SUPERSEDES;
    if (!caller_is_codec(ct_codec_code(thread, facts->codec), origin))
        return in_lower_layer ? CT_UNRELATED : CT_SUPERSEDES;
    if (!active->first_inner_function)
        active->first_inner_function = origin.function;
    return CT_NESTED;
}
