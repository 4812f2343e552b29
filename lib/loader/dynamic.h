/*
 * Reads a loaded object's dynamic section. dlsym is no use inside a wrapper: it takes the loader's
 * lock, allocates, and overwrites the host's dlerror.
 */
#ifndef CT_LOADER_DYNAMIC_H
#define CT_LOADER_DYNAMIC_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/range.h"

enum { CT_NOT_DEFAULT_VERSION = 0x8000 };

struct ct_symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    const char *strings; /* the last byte is a NUL */
    size_t strings_size;
    const Elf64_Half *versions; /* or NULL */
};

struct ct_symbol_table ct_dynamic_symbols(const struct link_map *map);

/* The address of a function that the object itself defines and exports, or 0. */
uintptr_t ct_dynamic_lookup(const struct link_map *map, const char *name);
/* The same for a reference that names a symbol version, which may be NULL. */
uintptr_t ct_dynamic_lookup_version(const struct link_map *map, const char *name,
                                    const char *version);
/* Where a function or a variable that it exports lies. The start is 0 if there is none. */
struct ct_range ct_dynamic_extent(const struct link_map *map, const char *name);
/* The version under which the object defines or imports a function, or NULL if it has none. */
const char *ct_dynamic_version(const struct link_map *map, const char *name);
/* Whether the object has a version of the function, the default or not, that is not at `address`.
 */
bool ct_dynamic_defines_other(const struct link_map *map, const char *name, uintptr_t address);
/* Where its _init is in its file, or 0. */
uintptr_t ct_dynamic_init(const struct link_map *map);
bool ct_dynamic_is_import(const struct link_map *map, const char *name);
bool ct_dynamic_is_weak(const struct link_map *map, const char *name);

/* Whether the object is what a DT_NEEDED entry with this name asks for. */
bool ct_dynamic_answers_to(const struct link_map *map, const char *name);

struct ct_needed {
    const Elf64_Dyn *entry;
    const char *strings;
};
struct ct_needed ct_dynamic_needed(const struct link_map *map);
/* The next library's name, or NULL. */
const char *ct_needed_next(struct ct_needed *needed);
/* Whether one of the object's DT_NEEDED entries asks for that library. */
bool ct_dynamic_needs(const struct link_map *map, const struct link_map *library);

/*
 * Visits the slots through which the object reaches symbols whose names start with `prefix`,
 * until the visitor returns true. Returns whether it did.
 */
typedef bool ct_import_visitor(const char *name, uintptr_t *slot, void *context);
bool ct_dynamic_imports(const struct link_map *map, const char *prefix, ct_import_visitor *visit,
                        void *context);

#endif
