/* The door of libcomptrace.a: `ld --wrap` sends calls to __wrap_NAME, and binds __real_NAME. */
#ifndef CT_CODEC_DOOR_LD_WRAP_H
#define CT_CODEC_DOOR_LD_WRAP_H

#include "codec/resolve.h"

struct ct_linked_symbol {
    void (*real)(void);
};

#define CT_DECLARE_HELPER(library, name)                                                           \
    static const struct ct_linked_symbol symbol_##name = { (void (*)(void))name }

/* Not hidden: the linker also wraps the references of shared libraries, and rejects those then. */
#define CT_DECLARE_WRAPPER(library, name, tests_flag, may_clash)                                   \
    __attribute__((visibility("protected"))) __typeof__(name) ct_wrap_##name __asm__(              \
        "__wrap_" #name);                                                                          \
    __typeof__(name) ct_real_##name __asm__("__real_" #name);                                      \
    static const struct ct_linked_symbol symbol_##name = { (void (*)(void))ct_real_##name }

/* A weak reference pulls nothing from an archive, so its member must have a strong one too. */
#define CT_OPTIONAL(name)                                                                          \
    __attribute__((weak)) __typeof__(name) ct_real_##name __asm__("__real_" #name)

/* Out of line, so that the wrapper saves no register before it has tested the flag. */
#define CT_FAST_PATH CT_NOINLINE

static CT_INLINE uintptr_t ct_door_known_real(const struct ct_linked_symbol *symbol)
{
    return (uintptr_t)symbol->real;
}

static CT_INLINE bool ct_door_bypasses(const struct ct_linked_symbol *symbol)
{
    return ct_is_off() && symbol->real;
}

static CT_INLINE uintptr_t ct_door_find_real(const struct ct_linked_symbol *symbol,
                                             uintptr_t caller)
{
    (void)caller;
    return ct_door_known_real(symbol);
}

static CT_INLINE uintptr_t ct_door_find_helper(const struct ct_linked_symbol *symbol,
                                               uintptr_t sibling)
{
    return ct_door_find_real(symbol, sibling);
}

#endif
