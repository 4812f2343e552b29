/* The door of libcomptrace-patch.so: a jump over the first instructions of each function. */
#ifndef CT_CODEC_PATCHED_ENTRIES_H
#define CT_CODEC_PATCHED_ENTRIES_H

#include <string.h>

#include "base/arena.h"
#include "base/compiler.h"
#include "catalog/functions.h"
#include "catalog/refusals.h"
#include "loader/object.h"

/* Set at start-up, before any call can reach a wrapper. */
extern atomic_bool ct_patches_entries __attribute__((visibility("hidden")));

/* Before the next. `folders` is the value of CT_DEBUG_FOLDERS_VARIABLE, or NULL. */
void ct_set_debug_folders(const char *folders);

/* Whether threads may be inside an object's first instructions, and who can then change them. */
enum ct_patch_time {
    CT_BEFORE_FIRST_USE,
    CT_WHILE_IN_USE,   /* we can, if there is only one thread */
    CT_WHILE_ATTACHING /* the command can, so only the stubs are made: see ct_list_patches */
};

enum ct_patch_outcome { CT_HAS_NO_COPY, CT_WAS_PATCHED_BEFORE, CT_HAS_COPY };

/*
 * Patches the copies in one object, and notes those that it leaves. One thread at a time, with
 * signals blocked.
 */
enum ct_patch_outcome ct_patch_object(const struct ct_object *object, enum ct_patch_time time);
/* Appends each struct ct_patch of the object that is still to be written. False if it has none at
 * all. */
bool ct_list_patches(const struct ct_object *object, struct ct_arena *arena,
                     struct ct_list *patches);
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
