/*
 * Finding a function as the dynamic linker would if we were not there, without dlsym. Each returns
 * its address or 0, and passes over our own wrappers and hooks.
 */
#ifndef CT_LOADER_LOOKUP_H
#define CT_LOADER_LOOKUP_H

#include <link.h>
#include <stdint.h>

/* In one object. Here and below, `version` is that of the reference, or NULL. */
uintptr_t ct_definition(const struct link_map *map, const char *name, const char *version);

/* As RTLD_NEXT would, among the objects that were loaded with the program. */
uintptr_t ct_lookup_after(const struct link_map *map, const char *name, const char *version,
                          const struct link_map **holder);
uintptr_t ct_lookup_after_us(const char *name, const struct link_map **holder);

/* In the one object that holds `address`. */
uintptr_t ct_lookup_in_object_at(uintptr_t address, const char *name);

/* In the object that the caller's other imports with this prefix are bound to. */
uintptr_t ct_lookup_by_imports(const struct link_map *caller, const char *prefix, const char *name);

/* In a plugin's scope, or in every object after us if that is NULL. Safe while others unload
 * plugins. */
uintptr_t ct_lookup_in_scope(const struct link_map *from, const char *name, const char *version);

#endif
