#include "loader/identify.h"

#include "loader/dynamic.h"
#include "loader/object.h"

/* Marks every file that holds a copy of the library. */
__asm__(".pushsection .note.comptrace, \"a\", %note\n.balign 4\n.long 10, 4, 1\n"
        ".asciz \"comptrace\"\n.balign 4\n.long 0\n.popsection");

bool ct_is_codec_library(const struct link_map *map, enum ct_codec codec)
{
    for (const char *const *name = ct_codec_info(codec)->unwrapped_functions; *name; name++)
        if (ct_dynamic_lookup(map, *name))
            return true;
    return false;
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
