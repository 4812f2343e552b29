/* The door of libcomptrace.a: `ld --wrap` sends calls to __wrap_NAME, and binds __real_NAME. */
#ifndef CT_CODEC_DOOR_LD_WRAP_H
#define CT_CODEC_DOOR_LD_WRAP_H

#include "process/process.h"

#define CT_DOOR_PARAMETER
#define CT_DOOR_ONLY_PARAMETER void
#define CT_DOOR_ARGUMENT

/* Not hidden: the linker also wraps the references of shared libraries, and rejects those then. */
#define CT_DECLARE_WRAPPER(name, role, type, parameters)                                           \
    __attribute__((visibility("protected")))                                                       \
    type ct_wrap_##name parameters __asm__("__wrap_" #name);                                       \
    CT_DECLARE_REAL(name)

#define CT_DECLARE_REAL(name) void ct_real_##name(void) __asm__("__real_" #name)

/* A weak reference pulls nothing from an archive, so its member must have a strong one too. */
#define CT_OPTIONAL(name) __attribute__((weak)) CT_DECLARE_REAL(name)

#define CT_DECLARE_HELPER(name) extern __typeof__(name) name

/* Links that wrapper's member of the archive whenever this one is linked. */
#define CT_DOOR_NEEDS(name) __asm__(".globl __wrap_" #name)

/* Notes the real function for has_door.c. The entry is dropped if the linker drops the wrapper. */
#define CT_DOOR_LIST(name)                                                                         \
    __asm__(".pushsection comptrace_real, \"awo\", %progbits, __wrap_" #name "\n"                  \
            ".balign 8\n.quad __real_" #name "\n.popsection")

/* Out of line, so that the wrapper saves no register before it has tested the flag. */
#define CT_FAST_PATH CT_NOINLINE
#define CT_FAST_PATH_CALLER(caller) caller
#define CT_BESIDE_DOOR(name)

static CT_INLINE uintptr_t ct_address_of(void (*function)(void))
{
    return (uintptr_t)function;
}

#define CT_DOOR_REAL(name) ct_address_of(ct_real_##name)
#define CT_DOOR_HAS_REAL(real) (real)
#define CT_DOOR_WITHOUT_REAL(type, name, parameters, arguments)
#define CT_DOOR_BYPASSES(name) (ct_is_off() && CT_DOOR_REAL(name))
#define CT_DOOR_HELPER(name, sibling) ((void)(sibling), ct_address_of((void (*)(void))(name)))

static CT_INLINE const struct ct_range *ct_door_patched_file(uintptr_t real)
{
    (void)real;
    return NULL;
}

#endif
