/* Finding the function that a call would have reached without us. */
#ifndef CT_CODEC_RESOLVE_H
#define CT_CODEC_RESOLVE_H

#include "core/call.h"

struct ct_library {
    enum ct_codec codec;
    const char *soname;
    const char *prefix; /* of its functions' names */
};

struct ct_symbol {
    /* Set if it was loaded with the program: it then serves every caller, for good. */
    _Atomic uintptr_t global;
    atomic_bool searched;
    const char *name;
    const struct ct_library *library;
};

/*
 * The codec's function for this caller. Two plugins may each bring a copy of the codec, and take
 * it away again. If none is loaded, the installed one is; failing that, returns 0 and says so once.
 */
uintptr_t ct_resolve(struct ct_symbol *symbol, uintptr_t caller);

/* Another function of the copy of the codec that `sibling` is in, or 0. */
uintptr_t ct_resolve_beside(struct ct_symbol *symbol, uintptr_t sibling);

/* The host's own definition of a hook that the codec at `caller` would have called, or 0. */
uintptr_t ct_resolve_hook(struct ct_symbol *symbol, uintptr_t caller);

#endif
