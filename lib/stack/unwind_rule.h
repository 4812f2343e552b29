/*
 * How to get from a frame to its caller's, at one address in the code. An unwinder is asked once;
 * after that the rule is applied to the live registers, so frames may vary in size.
 */
#ifndef CT_STACK_UNWIND_RULE_H
#define CT_STACK_UNWIND_RULE_H

#include <stdint.h>

enum ct_rule_kind {
    CT_RULE_UNASKED,
    CT_RULE_FROM_SP,
    CT_RULE_FROM_FP,
    CT_RULE_SIGNAL,
    CT_RULE_OUTERMOST,
    CT_RULE_MISSING,
    CT_RULE_GENERATED, /* the code is in no file */
    CT_RULE_DOUBTFUL,  /* the address is a guess that is not safe to look into */
    CT_RULE_COMPLEX    /* needs other registers, or an expression */
};

/*
 * Four fields in a word. The caller's stack pointer is `frame` words above the base register. The
 * return address and the frame pointer are saved that many words below it, or not at all if 0.
 */
typedef uint64_t ct_rule;

enum { CT_RULE_KIND_BITS = 4, CT_RULE_FIELD_BITS = 20 };
enum ct_rule_field { CT_RULE_FRAME, CT_RULE_RETURN, CT_RULE_FP, CT_RULE_FIELDS };

static inline enum ct_rule_kind ct_rule_kind(ct_rule rule)
{
    return (enum ct_rule_kind)(rule & ((1U << CT_RULE_KIND_BITS) - 1));
}

static inline uintptr_t ct_rule_bytes(ct_rule rule, enum ct_rule_field field)
{
    uint64_t words = rule >> (CT_RULE_KIND_BITS + field * CT_RULE_FIELD_BITS);
    return (words & ((1U << CT_RULE_FIELD_BITS) - 1)) * sizeof(uintptr_t);
}

/* Distances, in bytes, that do not fit make the rule complex. */
static inline ct_rule ct_rule_make(enum ct_rule_kind kind, const uint64_t bytes[CT_RULE_FIELDS])
{
    ct_rule rule = kind;
    for (unsigned field = 0; field < CT_RULE_FIELDS; field++) {
        uint64_t words = bytes[field] / sizeof(uintptr_t);
        if (bytes[field] % sizeof(uintptr_t) || words >> CT_RULE_FIELD_BITS)
            return CT_RULE_COMPLEX;
        rule |= words << (CT_RULE_KIND_BITS + field * CT_RULE_FIELD_BITS);
    }
    return rule;
}

#endif
