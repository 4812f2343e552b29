#ifndef CT_STACK_LIBGCC_H
#define CT_STACK_LIBGCC_H

#include "stack/unwind_rule.h"

/* The rule at an instruction as libgcc reads it, or CT_RULE_UNASKED if it cannot run just now. */
ct_rule ct_libgcc_rule(uintptr_t instruction);

#endif
