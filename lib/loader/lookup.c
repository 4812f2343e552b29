#include "loader/lookup.h"

#include "base/compiler.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"
#include "loader/object.h"

enum { SCOPE_LIMIT = 48 };

uintptr_t ct_definition(const struct link_map *map, const char *name, const char *version)
{
    uintptr_t address = ct_dynamic_lookup_version(map, name, version);
    return address && ct_is_our_definition(map, name) ? 0 : address;
}

/* An object that comes before us has had its turn, and may be what passed the call on. */
static bool precedes_us(const struct link_map *map)
{
    const struct link_map *own = ct_own_object().map;
    for (own = own && ct_is_permanent(own) ? own : NULL; own; own = own->l_prev)
        if (own == map)
            return true;
    return false;
}

uintptr_t ct_lookup_in_object_at(uintptr_t address, const char *name)
{
    struct ct_object object;
    return ct_object_at(address, &object) ? ct_definition(object.map, name, NULL) : 0;
}

uintptr_t ct_lookup_after(const struct link_map *map, const char *name, const char *version,
                          const struct link_map **holder)
{
    const struct link_map *last = ct_objects_last_permanent();
    uintptr_t found = 0;
    if (map && ct_is_permanent(map))
        while (map != last && !found)
            found = ct_definition(map = map->l_next, name, version);
    *holder = map;
    return found;
}

uintptr_t ct_lookup_after_us(const char *name, const struct link_map **holder)
{
    return ct_lookup_after(ct_own_object().map, name, NULL, holder);
}

struct search {
    const struct link_map *from;
    const char *name, *version;
    uintptr_t found;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): other visitors write to the slot */
CT_UNSANITIZED static bool follow_import(const char *name, uintptr_t *slot, void *context)
{
    (void)name;
    struct search *search = context;
    struct ct_object target;
    /* A slot that is not bound yet points back into the caller. */
    if (ct_object_at(*slot, &target) && target.map != search->from && !precedes_us(target.map))
        search->found = ct_definition(target.map, search->name, search->version);
    return search->found;
}

uintptr_t ct_lookup_by_imports(const struct link_map *caller, const char *prefix, const char *name)
{
    struct search search = { caller, name, ct_dynamic_version(caller, name), 0 };
    ct_dynamic_imports(caller, prefix, follow_import, &search);
    return search.found;
}

/* The object that was named to dlopen and brought this one along. */
static const struct link_map *root_of(const struct link_map *library)
{
    const struct link_map *map = ct_objects_last_permanent();
    while ((map = ct_objects_next(map)) && map != library) {
        if (ct_dynamic_needs(map, library)) {
            library = map;
            map = ct_objects_last_permanent();
        }
    }
    return library;
}

/* As the loader would for a plugin: its root first, then what that needs, breadth first. */
static uintptr_t search_scope(const struct link_map *member, const char *name, const char *version)
{
    const struct link_map *scope[SCOPE_LIMIT] = { root_of(member) };
    for (size_t next = 0, count = 1; next < count; next++) {
        uintptr_t found = ct_definition(scope[next], name, version);
        if (found)
            return found;
        const struct link_map *map = ct_objects_last_permanent();
        while (count < SCOPE_LIMIT && (map = ct_objects_next(map))) {
            size_t seen = 0;
            while (seen < count && scope[seen] != map)
                seen++;
            if (seen == count && ct_dynamic_needs(scope[next], map))
                scope[count++] = map;
        }
    }
    return 0;
}

static void run_search(void *context)
{
    struct search *search = context;
    if (search->from)
        search->found = search_scope(search->from, search->name, search->version);
    else
        for (const struct link_map *map = ct_objects_first(); map && !search->found;
             map = ct_objects_next(map))
            search->found =
                precedes_us(map) ? 0 : ct_definition(map, search->name, search->version);
}

uintptr_t ct_lookup_in_scope(const struct link_map *from, const char *name, const char *version)
{
    struct search search = { from, name, version, 0 };
    if (!from || !ct_is_permanent(from))
        ct_with_objects_held(run_search, &search);
    return search.found;
}
