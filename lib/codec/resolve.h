/* Finding the function that a call would have reached without us. */
#ifndef CT_CODEC_RESOLVE_H
#define CT_CODEC_RESOLVE_H

#include "call/call.h"
#include "process/process.h"

/* A shared library that holds a codec, or half of one. */
struct ct_library {
    enum ct_codec codec;
    const char *soname;
    const char *prefix; /* of its functions' names */
    /* Of the copy that holds this function, as in struct ct_codec_slot. May be NULL. */
    unsigned (*ask_version)(uintptr_t function);
    bool has_common_names; /* see name_clash.c */
};

/* A function that we wrap or call. exported_entry.h reads the first three words. */
struct ct_symbol {
    /* The real function, if it was loaded with the program: it then serves every caller. */
    _Atomic uintptr_t global;
    /* The flag that the entry tests: ct_always_on until `bypass` is set, and then ct_enabled. */
    ct_flag_pointer enabled;
    uintptr_t bypass; /* where the entry jumps while we are off */
    atomic_bool searched, has_bypass;
    _Atomic uintptr_t foreign; /* in place of `global`, if that is not the codec's function */
    const char *name;
    const struct ct_library *library;
};

uintptr_t ct_resolve_slow_path(struct ct_symbol *symbol, uintptr_t caller);

/*
 * The codec's function for this caller. Two plugins may each bring a copy of the codec, and take
 * it away again. If none is loaded, the installed one is; failing that, returns 0 and says so once.
 */
static CT_INLINE uintptr_t ct_resolve(struct ct_symbol *symbol, uintptr_t caller)
{
    uintptr_t global = CT_LOAD(symbol->global);
    return CT_LIKELY(global && CT_LOAD(symbol->enabled) == CT_LOAD(ct_enabled))
               ? global
               : ct_resolve_slow_path(symbol, caller);
}

/* Another function of the copy of the codec that `sibling` is in, or 0. */
uintptr_t ct_resolve_beside(struct ct_symbol *symbol, uintptr_t sibling);

/* The host's own definition of a hook that the codec at `caller` would have called, or 0. */
uintptr_t ct_resolve_hook(struct ct_symbol *symbol, uintptr_t caller);

#endif
