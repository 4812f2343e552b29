/* From an address to the chain of inlined functions at it, by DWARF. */
#ifndef CT_CLI_SYMBOLS_SCOPES_H
#define CT_CLI_SYMBOLS_SCOPES_H

#include <elfutils/libdw.h>

#include "snapshot/snapshot.h"

/* Which compilation unit covers what. libdw goes by .debug_aranges, which clang leaves out. */
struct ct_units {
    struct ct_arena *arena;
    struct ct_list ranges;
};

void ct_units_index(struct ct_units *units, struct ct_arena *arena, Dwarf *dwarf);

/* Innermost first, with names still mangled. Returns their number, or 0 if no unit covers it. */
size_t ct_scopes_at(const struct ct_units *units, Dwarf_Addr address, struct ct_frame *found,
                    size_t capacity);

#endif
