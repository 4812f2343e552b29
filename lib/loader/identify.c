#include "loader/identify.h"

#include "base/compiler.h"
#include "catalog/functions.h"
#include "loader/dynamic.h"
#include "loader/object.h"

/* Marks every file that holds a copy of the library. */
__asm__(".pushsection .note.comptrace, \"a\", %note\n.balign 4\n.long 10, 4, 1\n"
        ".asciz \"comptrace\"\n.balign 4\n.long 0\n.popsection");

const struct link_map *ct_first_notified(void)
{
    const struct link_map *first = NULL;
    for (const struct link_map *map = ct_objects_last_permanent(); map; map = map->l_prev)
        if (ct_dynamic_lookup(map, CT_LOAD_NOTIFIER))
            first = map;
    return first;
}

bool ct_is_told_of_plugins(void)
{
    enum { UNKNOWN, NO, YES };
    static _Atomic uint8_t answer;
    if (CT_LOAD(answer) == UNKNOWN) {
        const struct link_map *notified = ct_first_notified();
        CT_STORE(answer, notified && notified == ct_own_object().map ? YES : NO);
    }
    return CT_LOAD(answer) == YES;
}

bool ct_is_codec_library(const struct link_map *map, enum ct_codec codec)
{
    for (size_t library = 0; library < CT_LIBRARY_COUNT; library++) {
        if (ct_libraries[library].codec != codec || ct_libraries[library].is_on_top ||
            ct_libraries[library].is_binding)
            continue;
        for (enum ct_function function = ct_library_starts[library];
             function < ct_library_starts[library + 1]; function++)
            if (!ct_is_wrapped(function) && ct_dynamic_lookup(map, ct_functions[function].name))
                return true;
    }
    return false;
}

bool ct_is_preload(const struct link_map *map)
{
    for (const struct link_map *each = ct_objects_last_permanent(); each; each = each->l_prev)
        if (ct_dynamic_needs(each, map))
            return false;
    return ct_is_permanent(map);
}

bool ct_is_copy_of_us(const struct link_map *map)
{
    struct ct_object object;
    const uint8_t *bytes;
    return ct_object_at((uintptr_t)map->l_ld, &object) &&
           ct_object_note(&object, "comptrace", 1, &bytes);
}

bool ct_is_our_definition(const struct link_map *map, const char *name)
{
    /* The archive's hooks are weak. The host's own, in the same file, have replaced them. */
    return ct_dynamic_lookup(map, CT_SHARE_STATE_FUNCTION) ||
           (ct_dynamic_is_weak(map, name) && ct_is_copy_of_us(map));
}
