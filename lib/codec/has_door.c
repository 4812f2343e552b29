/* Which functions each door stands before, for call/earlier_call.c. */
#include <string.h>

#include "call/earlier_call.h"
#include "catalog/functions.h"

#ifdef CT_ARCHIVE

/* See CT_DOOR_LIST. There are none if the program has no wrapper. */
#define BOUND(name) __asm__(name) __attribute__((weak, visibility("hidden")))
extern const uintptr_t first_real[] BOUND("__start_comptrace_real");
extern const uintptr_t end_of_reals[] BOUND("__stop_comptrace_real");

/* The linker wraps nothing inside another file. */
CT_UNSANITIZED bool ct_has_door(const struct ct_object *object, uintptr_t function,
                                enum ct_codec codec, const struct ct_object *caller)
{
    (void)codec;
    (void)caller;
    for (const uintptr_t *real = first_real; real < end_of_reals; real++)
        if (*real == function)
            return object->range.start == ct_own_code.start;
    return false;
}

#else

#include "codec/patched_entries.h"
#include "loader/dynamic.h"
#include "loader/patching/instruction.h"

enum { LANDING_PAD_SIZE = 4 };

static bool jumps_out_of(const struct ct_object *object, uintptr_t address)
{
    struct ct_span code = { (const uint8_t *)address, CT_JUMP_SIZE, address };
    struct ct_transfer transfer = { 0 };
    return ct_find_transfer(code, &transfer) && !transfer.offset && transfer.kind == CT_JUMP &&
           !ct_range_holds(object->range, transfer.target);
}

/* No linker makes a direct jump to another file. */
static bool is_patched(const struct ct_object *object, uintptr_t function)
{
#if defined(__x86_64__)
    bool may_have_pad = memcmp((const void *)function, "\xf3\x0f\x1e\xfa", LANDING_PAD_SIZE) == 0;
#else
    bool may_have_pad = true;
#endif
    return jumps_out_of(object, function) ||
           (may_have_pad && jumps_out_of(object, function + LANDING_PAD_SIZE));
}

/* A caller that imports none of them has used dlsym, and only its inner calls are ever seen. */
static bool is_exported_to(const struct ct_object *object, uintptr_t function, enum ct_codec codec,
                           const struct ct_object *caller)
{
    bool is_counted = false, is_imported = false;
    for (enum ct_function each = 0; each < CT_FUNCTION_COUNT; each++) {
        if (ct_functions[each].role == CT_COUNTED && ct_library_of(each)->codec == codec) {
            is_counted |= ct_dynamic_lookup(object->map, ct_functions[each].name) == function;
            is_imported = is_imported || ct_dynamic_is_import(caller->map, ct_functions[each].name);
        }
    }
    return is_counted && is_imported;
}

bool ct_has_door(const struct ct_object *object, uintptr_t function, enum ct_codec codec,
                 const struct ct_object *caller)
{
    if (CT_LOAD(ct_patches_entries))
        return is_patched(object, function);
    return caller && caller->map != object->map && is_exported_to(object, function, codec, caller);
}

#endif
