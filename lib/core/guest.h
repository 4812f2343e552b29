/* Two copies of the library in one process: see state.h. This file is built once for each. */
#ifndef CT_CORE_GUEST_H
#define CT_CORE_GUEST_H

#include "core/state.h"

/* In the archive: if libcomptrace.so is there too, defers to it and returns true. */
bool ct_join_shared_copy(void);

/* Whether the object is libcomptrace.so, or has linked the archive. */
bool ct_is_copy_of_us(const struct link_map *map);

/* Whether a function that the object exports is a wrapper or a hook of some copy of the library. */
bool ct_is_our_definition(const struct link_map *map, const char *name);

#endif
