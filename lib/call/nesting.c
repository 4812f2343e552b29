#include "call/nesting.h"

#include "loader/dynamic.h"
#include "loader/identify.h"

CT_HOT_DATA ct_word ct_codec_code[CT_CODEC_ROWS][CT_DIRECTIONS];

bool ct_is_from_same_file(struct ct_call_origin origin)
{
    struct ct_object caller;
    return origin.patched_file
               ? ct_range_holds(*origin.patched_file, origin.caller)
               : ct_object_at(origin.caller, &caller) && ct_range_holds(caller.range, origin.real);
}

/* A program is not remembered: most of its code is the host's, so ct_relate must see each call. */
static CT_NOINLINE bool find_codec_code(struct ct_call_origin origin,
                                        const struct ct_call_facts *facts)
{
    struct ct_object object;
    if (!ct_object_at(origin.caller, &object))
        return false;
    bool exports_it = ct_dynamic_lookup(object.map, origin.name);
    uint64_t pages = (object.range.size >> CT_CODE_PAGE_BITS) + 1;
    if (exports_it && !ct_is_main_program(object.map) && !(pages >> CT_CODE_SIZE_BITS))
        CT_STORE(ct_codec_code[ct_codec_row(facts->codec)][facts->direction],
                 object.range.start >> CT_CODE_PAGE_BITS << CT_CODE_SIZE_BITS | pages);
    return exports_it || (origin.patched_file && ct_is_from_same_file(origin)) ||
           ct_is_copy_of_us(object.map);
}

/* After a tail call inside the codec, the return address is in a wrapper of ours. */
static bool caller_is_codec(struct ct_call_origin origin, const struct ct_call_facts *facts)
{
    return ct_range_holds(ct_own_code, origin.caller) ||
           ct_is_known_codec_code(*facts, origin.caller) || find_codec_code(origin, facts);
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
    uint32_t function = (uint32_t)origin.real;
    bool in_lower_layer = ct_is_in_lower_layer(active, *facts);
    /* A handler may be anywhere, on a stack of its own. */
    if (in_lower_layer && ct_is_shared_library && origin.stack_pointer >= active->stack_pointer)
        return CT_UNRELATED;
    bool is_repeated =
        function == active->first_inner_function || function == active->last_inner_function;
    if (origin.stack_pointer >= active->stack_pointer || function == active->function ||
        (is_repeated && !facts->may_repeat && !in_lower_layer))
        return CT_SUPERSEDES;
    if (!caller_is_codec(origin, facts))
        return in_lower_layer ? CT_UNRELATED : CT_SUPERSEDES;
    if (!active->first_inner_function)
        active->first_inner_function = function;
    return CT_NESTED;
}
