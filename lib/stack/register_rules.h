/*
 * How to get all of the caller's registers, at one address in the code. A frame whose ct_rule is
 * complex needs them, and so do the frames inside it. They are learnt once, as a ct_rule is.
 */
#ifndef CT_STACK_REGISTER_RULES_H
#define CT_STACK_REGISTER_RULES_H

#include "stack/arch.h"
#include "stack/readable_memory.h"

enum { CT_MOST_READS = 2 };

/* A register plus the first offset. Each read follows that pointer, and adds the next offset. */
struct ct_expression {
    unsigned base, reads;
    int64_t offsets[CT_MOST_READS + 1];
};

/* `key` stands for the address and its code. NULL if some register has no such expression. */
void ct_register_rules_keep(uint64_t key, const struct ct_expression rules[CT_REGISTER_COUNT]);

enum ct_register_step { CT_REGISTERS_UNASKED, CT_REGISTERS_LOST, CT_REGISTERS_STEPPED };

/* Changes the registers only if it has stepped. */
enum ct_register_step ct_register_rules_apply(uint64_t key, struct ct_registers *registers,
                                              struct ct_readable_memory *memory);

#endif
