/*
 * The wrappers as the two doors of the shared libraries enter them: exported_names.c and
 * patched_entries.c. Either has tested the flag, and hands over the real function in the first
 * floating-point register. No codec's function has an argument there, so all of them stay in place,
 * on the stack too, and the door needs no frame.
 */
#ifndef CT_CODEC_DOOR_SHARED_H
#define CT_CODEC_DOOR_SHARED_H

#include "base/maths.h"
#include "codec/patched_entries.h"
#include "codec/resolve.h"

#define CT_DOOR_ONLY_PARAMETER double real_bits
#define CT_DOOR_PARAMETER , CT_DOOR_ONLY_PARAMETER
#define CT_DOOR_ARGUMENT , real_bits

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): some are C++'s names */
enum {
#define CT_LIBRARY(...)
#define CT_FUNCTION(role, name) CT_ROLE_OF_##name = CT_##role,
#include "catalog/functions.def"
#undef CT_LIBRARY
#undef CT_FUNCTION
};
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define CT_DECLARE_WRAPPER(name, role, type, parameters)                                           \
    _Static_assert(((int)CT_ROLE_OF_##name == CT_TRACKED) == ((role) == CT_TRACKED),               \
                   "its row in catalog/functions.def");                                            \
    type ct_wrap_##name parameters

#define CT_DECLARE_HELPER(name)                                                                    \
    _Static_assert((int)CT_ROLE_OF_##name > CT_TRACKED, "its row in catalog/functions.def")
#define CT_OPTIONAL(name) _Static_assert((int)CT_ROLE_OF_##name <= CT_TRACKED, "it is wrapped")

/* The door has tested the flag, so the fast path is all that the wrapper holds. */
#define CT_FAST_PATH CT_INLINE
/* Read again where it is needed, or it would hold a register from the start. */
#define CT_FAST_PATH_CALLER(caller) ((void)(caller), CT_CALLER())

/* The linker sorts these by name, so an unsampled call and those nested in it touch few pages. */
#define CT_BESIDE_DOOR(name) __attribute__((section(".text.door." #name)))

/* Where an exported name leads if there is no real function, so that no fast path has to test. */
#define CT_DOOR_WITHOUT_REAL(type, name, parameters, arguments)                                    \
    type ct_fail_##name parameters;                                                                \
    type ct_fail_##name parameters                                                                 \
    {                                                                                              \
        return full_##name(CT_LIST arguments, 0, 0);                                               \
    }

#define CT_DOOR_REAL(name) ((uintptr_t)ct_double_bits(real_bits))
#define CT_DOOR_NEEDS(name) CT_OPTIONAL(name)
#define CT_DOOR_LIST(name) (void)0
#define CT_DOOR_HAS_REAL(real) true
#define CT_DOOR_BYPASSES(name) false
#define CT_DOOR_HELPER(name, sibling) ct_door_helper(CT_FUNCTION_##name, sibling)

/* While entries are patched, the exported names lead to no wrapper, so `real` is in a stub. */
static CT_INLINE uintptr_t ct_door_helper(enum ct_function function, uintptr_t real)
{
    return CT_LOAD(ct_patches_entries) ? ct_patched_function(ct_patched_copy_of(real), function)
                                       : ct_resolve_beside(function, real);
}

static CT_INLINE const struct ct_range *ct_door_patched_file(uintptr_t real)
{
    return CT_LOAD(ct_patches_entries) ? &ct_patched_copy_of(real)->file : NULL;
}

#endif
