/*
 * The program and the libraries that are loaded into it. Nothing here takes the loader's locks,
 * allocates or touches dlerror, so all of it is safe in a signal handler and in a forked child.
 */
#ifndef CT_LOADER_OBJECT_H
#define CT_LOADER_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/range.h"

struct ct_object {
    const struct link_map *map;
    struct ct_range range;
    uintptr_t unwind_index; /* its .eh_frame_hdr, or 0 */
};

bool ct_object_at(uintptr_t address, struct ct_object *object);
/* The object that this code is part of: libcomptrace.so, or whatever linked the archive. */
struct ct_object ct_own_object(void);
bool ct_is_main_program(const struct link_map *map);

/* Finds its program headers, and returns their number. */
size_t ct_object_segments(const struct ct_object *object, const Elf64_Phdr **headers);

/* Finds an ELF note's contents. Returns the number of bytes, or 0 if there is no such note. */
size_t ct_object_note(const struct ct_object *object, const char *owner, uint32_t type,
                      const uint8_t **bytes);

/* The same among the notes in `size` readable bytes. */
size_t ct_search_notes(uintptr_t at, size_t size, size_t alignment, const char *owner,
                       uint32_t type, const uint8_t **bytes);

static inline size_t ct_object_build_id(const struct ct_object *object, const uint8_t **bytes)
{
    return ct_object_note(object, "GNU", NT_GNU_BUILD_ID, bytes);
}

/*
 * Changes when another file, or the same file at another address, takes the object's place.
 * `*certain` is false where a rebuilt file might go unnoticed, for want of a build ID.
 */
uint64_t ct_object_fingerprint(const struct ct_object *object, bool *certain);

const struct link_map *ct_objects_libc(void);

/* In load order. Use ct_with_objects_held to look inside those that may be unloaded. */
const struct link_map *ct_objects_first(void);
const struct link_map *ct_objects_next(const struct link_map *map);

/* The last of those that were loaded with the program. They are never unloaded. */
const struct link_map *ct_objects_last_permanent(void);
bool ct_is_permanent(const struct link_map *map);

#endif
