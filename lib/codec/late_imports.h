/*
 * What a preload would have been bound to: zstd's hooks, and the functions of libc that we watch.
 * After `comptrace attach` has loaded the library, the slots of those imports are patched instead.
 */
#ifndef CT_CODEC_LATE_IMPORTS_H
#define CT_CODEC_LATE_IMPORTS_H

#include "base/arena.h"
#include "loader/object.h"

/* Appends a struct ct_patch for each slot of the object that should lead to us, and does not. */
void ct_list_late_imports(const struct ct_object *object, bool has_copy, struct ct_arena *arena,
                          struct ct_list *patches);

/* Writes them itself, for a plugin whose code has not run yet. False if it cannot. */
bool ct_bind_late_imports(const struct ct_object *plugin, bool has_copy);

/* Whether those patches show us the host's requests for a seccomp filter. */
bool ct_late_imports_show_filters(void);

#endif
