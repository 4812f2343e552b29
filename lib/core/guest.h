/* Two copies of the library in one process: see state.h. This file is built once for each. */
#ifndef CT_CORE_GUEST_H
#define CT_CORE_GUEST_H

#include "core/state.h"

/* In the archive: if libcomptrace.so is there too, defers to it and returns true. */
bool ct_join_preloaded_copy(void);

/* Whether the object is libcomptrace.so, or has linked the archive. */
bool ct_is_copy_of_us(const struct link_map *map);

/* Points every copy's ct_enabled at a new flag. */
void ct_gates_point_at(const ct_word *flag);

#endif
