#ifndef CT_STACK_FDE_CHECK_H
#define CT_STACK_FDE_CHECK_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Checks what libgcc takes on trust in an entry of .eh_frame: that it can be read, has only known
 * opcodes, and restores no more states than it saved, nor saves more than fit on our stack.
 */
bool ct_fde_is_valid(uintptr_t entry);

#endif
