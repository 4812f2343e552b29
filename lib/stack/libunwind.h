/* libunwind, loaded where the host cannot see it and told only what is safe to read. */
#ifndef CT_STACK_LIBUNWIND_H
#define CT_STACK_LIBUNWIND_H

#include <stdbool.h>

#include "stack/arch.h"
#include "stack/backtrace.h"
#include "stack/unwind_rule.h"

/* Tries once. It uses the loader, so it is never called from a wrapper. */
void ct_libunwind_load(void);
bool ct_libunwind_is_usable(void);
/* It is installed, but could not walk a known stack, and so is not used. */
bool ct_libunwind_is_unfit(void);

/* The rule at an instruction, or CT_RULE_UNASKED if libunwind cannot be entered just now. */
ct_rule ct_libunwind_rule(uintptr_t instruction);

/* Gives ct_register_rules_keep those at an instruction, unless it cannot be entered just now. */
void ct_libunwind_register_rules(uintptr_t instruction, uint64_t key);

/* Walks a whole stack, remembering nothing. Returns false if it cannot be entered just now. */
bool ct_libunwind_walk(const struct ct_registers *start, struct ct_backtrace *backtrace);

#endif
