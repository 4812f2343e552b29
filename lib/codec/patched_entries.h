/* The door of libcomptrace-patch.so: a jump over the first instructions of each function. */
#ifndef CT_CODEC_PATCHED_ENTRIES_H
#define CT_CODEC_PATCHED_ENTRIES_H

#include <string.h>

#include "base/compiler.h"
#include "catalog/functions.h"
#include "catalog/refusals.h"
#include "loader/object.h"

/* Set at start-up, before any call can reach a wrapper. */
extern atomic_bool ct_patches_entries __attribute__((visibility("hidden")));

/* Reads the environment, which the host may change later. Call it once, before the next. */
void ct_start_patching(void);

enum ct_patch_outcome { CT_HAS_NO_COPY, CT_WAS_PATCHED_BEFORE, CT_HAS_COPY };

/*
 * Patches the copies in one object, and notes those that it leaves. Nothing in it has run yet if it
 * `is_new`. One thread at a time, with signals blocked.
 */
enum ct_patch_outcome ct_patch_object(const struct ct_object *object, bool is_new);
/* For the kinds that name no codec. */
void ct_note_file(const struct link_map *map, enum ct_refusal kind);

/* It lies among the copy's stubs, and is never written again. */
struct ct_patched_copy {
    struct ct_range file;
    uint32_t first_function; /* of the codec */
    uintptr_t functions[];   /* from there on: 0 for those that the copy lacks */
};

/* `real` is the moved instructions in a stub. The word before them leads to the copy. */
static inline const struct ct_patched_copy *ct_patched_copy_of(uintptr_t real)
{
    uintptr_t copy;
    memcpy(&copy, (const void *)(real - sizeof copy), sizeof copy);
    return (const struct ct_patched_copy *)copy;
}

static inline uintptr_t ct_patched_function(const struct ct_patched_copy *copy,
                                            enum ct_function function)
{
    return copy->functions[function - copy->first_function];
}

#endif
