#include "call/earlier_call.h"

#include <errno.h>

#include "call/capture.h"
#include "call/nesting.h"
#include "stack/unwind_index.h"

/* More than any codec has between two of its public functions. */
enum { INNER_FRAMES = 16 };

/* The search ends with the file, since a callback's calls are the host's. */
static bool has_frame_with_door(const struct ct_stack *stack, enum ct_codec codec)
{
    struct ct_object object, caller;
    if (!stack->depth || !ct_object_at((uintptr_t)stack->frames[0] - 1, &object))
        return false;
    for (size_t i = 0; i < stack->depth; i++) {
        uintptr_t instruction = (uintptr_t)stack->frames[i] - 1;
        if (!ct_range_holds(object.range, instruction))
            break;
        bool has_caller =
            i + 1 < stack->depth && ct_object_at((uintptr_t)stack->frames[i + 1] - 1, &caller);
        uintptr_t function = ct_function_start(&object, instruction);
        if (function && ct_has_door(&object, function, codec, has_caller ? &caller : NULL))
            return true;
    }
    return false;
}

CT_NOINLINE bool ct_is_in_earlier_call(struct ct_call_origin origin, enum ct_codec codec)
{
    bool is_inside = false;
    if (ct_range_holds(ct_own_code, origin.caller) || ct_is_from_same_file(origin)) {
        int saved_errno = errno;
        void *frames[INNER_FRAMES + CT_OWN_FRAMES];
        struct ct_stack stack = { .frames = frames };
        ct_capture_without_hook(&stack, INNER_FRAMES, origin.caller);
        is_inside = has_frame_with_door(&stack, codec);
        errno = saved_errno;
    }
    ct_thread()->may_be_in_earlier_call = is_inside;
    return is_inside;
}
