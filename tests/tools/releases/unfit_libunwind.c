/* Has libunwind's functions, but takes every frame for the outermost. */
#include "stack/arch.h"

#define RETURNS(name, value)                                                                       \
    long name(void) __asm__("_U" CT_ARCH "_" #name);                                               \
    long name(void)                                                                                \
    {                                                                                              \
        return value;                                                                              \
    }

RETURNS(create_addr_space, 1)
RETURNS(init_remote, 0)
RETURNS(step, 0)
RETURNS(get_reg, 0)
RETURNS(dwarf_search_unwind_table, 0)
