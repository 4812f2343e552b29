#include "loader/glibc.h"

#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/object.h"

struct search {
    const char *library, *name;
    uintptr_t found;
};

static void search_library(void *context)
{
    struct search *search = context;
    const struct link_map *map = ct_objects_first();
    while (map && !ct_dynamic_answers_to(map, search->library))
        map = ct_objects_next(map);
    search->found = map ? ct_dynamic_lookup(map, search->name) : 0;
}

uintptr_t ct_glibc_function(const char *former_home, const char *name)
{
    const struct link_map *libc = ct_objects_libc();
    struct search search = { former_home, name, libc ? ct_dynamic_lookup(libc, name) : 0 };
    if (!search.found && former_home)
        ct_with_objects_held(search_library, &search);
    return search.found;
}
