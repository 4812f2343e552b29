/* Finding the function that a call by name would have reached without us. */
#ifndef CT_CODEC_RESOLVE_H
#define CT_CODEC_RESOLVE_H

#include <link.h>

#include "base/compiler.h"
#include "catalog/functions.h"
#include "process/process.h"

/* A name that we export or call. */
struct ct_symbol {
    _Atomic uintptr_t global; /* the first definition after ours that came with the program */
    atomic_bool searched;
    const char *name;
};

struct ct_binding {
    uintptr_t function; /* or 0 if there is none, which has been said once */
    bool is_foreign;    /* it only shares the codec's name, and may have any parameters */
    bool is_for_all;    /* every caller gets it, until ct_is_rival says otherwise */
    /* It is in the codec's only copy, which this caller keeps loaded. Any plugin may end that. */
    bool is_only_copy;
    bool met_rival; /* for the first time since the last plugin announced itself */
};

/*
 * Two plugins may each bring a copy of the codec, and take it away again, and two copies may differ
 * in their symbol versions alone. If none is loaded, the installed one is.
 */
struct ct_binding ct_resolve(enum ct_function function, uintptr_t caller);

/* Call it for each plugin, from inside the dlopen that loads it. */
void ct_resolve_notice_plugin(const struct link_map *map);
/* Whether a new object has a definition that some callers may get in place of the first. */
bool ct_is_rival(const struct link_map *map, enum ct_function function);

/* Another function of the copy of the codec that `sibling` is in, or 0. */
uintptr_t ct_resolve_beside(enum ct_function function, uintptr_t sibling);

/* The host's own definition of a hook that the codec at `caller` would have called, or 0. */
uintptr_t ct_resolve_hook(struct ct_symbol *symbol, uintptr_t caller);

#endif
