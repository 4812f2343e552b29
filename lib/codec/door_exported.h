/* The door of libcomptrace.so: it exports the codec's names, and looks for the real functions. */
#ifndef CT_CODEC_DOOR_EXPORTED_H
#define CT_CODEC_DOOR_EXPORTED_H

#include "codec/exported_entry.h"

#define CT_DECLARE_HELPER(owner, function)                                                         \
    __attribute__((used)) static struct ct_symbol symbol_##function = { .enabled = &ct_always_on,  \
                                                                        .name = #function,         \
                                                                        .library = &(owner) }

#define CT_DECLARE_WRAPPER(library, name, tests_flag, may_clash)                                   \
    __attribute__((used)) static __typeof__(name) ct_wrap_##name;                                  \
    CT_DECLARE_HELPER(library, name);                                                              \
    __asm__("ct_entry " #name ", " #tests_flag ", " #may_clash)

#define CT_OPTIONAL(name) extern __typeof__(name) name

/* The entry has tested the flag, so the fast path is all that the wrapper holds. */
#define CT_FAST_PATH CT_INLINE

static CT_INLINE bool ct_door_bypasses(const struct ct_symbol *symbol)
{
    (void)symbol;
    return false;
}

static CT_INLINE uintptr_t ct_door_known_real(const struct ct_symbol *symbol)
{
    return CT_LOAD(symbol->global);
}

static CT_INLINE uintptr_t ct_door_find_real(struct ct_symbol *symbol, uintptr_t caller)
{
    return ct_resolve(symbol, caller);
}

static CT_INLINE uintptr_t ct_door_find_helper(struct ct_symbol *symbol, uintptr_t sibling)
{
    return ct_resolve_beside(symbol, sibling);
}

#endif
