/* What sets libcomptrace-patch.so apart: it has this in place of exported_names.c. */
#include "codec/loaded_objects.h"
#include "process/process.h"

const bool ct_patches_by_default = true;

void ct_exported_names_notice(const struct link_map *map)
{
    (void)map;
}
