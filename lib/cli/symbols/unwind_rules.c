#include "cli/symbols/unwind_rules.h"

#include <dwarf.h>
#include <stdlib.h>

#if defined(__x86_64__)
enum { DWARF_FP = 6, DWARF_SP = 7, HAS_LINK_REGISTER = false };
#else
enum { DWARF_FP = 29, DWARF_SP = 31, HAS_LINK_REGISTER = true };
#endif

enum { WORD = 8 };

static const struct ct_frame_rule by_frame_pointer = { .cfa = { CT_FP, false, 2 * WORD },
                                                       .return_address = { CT_FP, true, WORD },
                                                       .frame_pointer = { CT_FP, true, 0 },
                                                       .has_frame_pointer = true,
                                                       .is_guess = true };

static struct ct_location register_plus(Dwarf_Word number, Dwarf_Word offset)
{
    enum ct_register base = number == DWARF_SP   ? CT_SP
                            : number == DWARF_FP ? CT_FP
                                                 : CT_NO_REGISTER;
    return (struct ct_location){ (uint8_t)base, false, (int32_t)offset };
}

/* Compilers and signal frames need no more than this. */
static struct ct_location evaluate(const Dwarf_Op *operations, size_t count)
{
    struct ct_location value = { 0 };
    for (const Dwarf_Op *each = operations; each < operations + count; each++) {
        if (value.is_in_memory)
            return (struct ct_location){ 0 };
        if (each->atom == DW_OP_call_frame_cfa)
            value = (struct ct_location){ .base = CT_CFA };
        else if (each->atom == DW_OP_bregx)
            value = register_plus(each->number, each->number2);
        else if (each->atom >= DW_OP_breg0 && each->atom <= DW_OP_breg31)
            value = register_plus(each->atom - (unsigned)DW_OP_breg0, each->number);
        else if (each->atom == DW_OP_plus_uconst)
            value.offset = (int32_t)((uint32_t)value.offset + each->number);
        else if (each->atom == DW_OP_deref)
            value.is_in_memory = true;
        else
            return (struct ct_location){ 0 };
    }
    return value;
}

static struct ct_location cfa_of(Dwarf_Frame *frame, uint64_t address)
{
    enum { PLT_OPERATIONS = 9, PLT_ENTRY = 16, PLT_AFTER_PUSH = 11 };
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return (struct ct_location){ 0 };
    if (count == PLT_OPERATIONS && operations[0].atom == DW_OP_breg7)
        return (struct ct_location){ CT_SP, false,
                                     address % PLT_ENTRY < PLT_AFTER_PUSH ? WORD : 2 * WORD };
    return evaluate(operations, count);
}

/* Where the caller's value of a register is. False if it is said to have none. */
static bool find_saved(Dwarf_Frame *frame, int number, enum ct_register itself,
                       struct ct_location *location)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    *location = (struct ct_location){ 0 };
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return true;
    if (!count) {
        location->base = (uint8_t)itself;
        return !operations;
    }
    struct ct_location place = evaluate(operations, count);
    if (!place.is_in_memory)
        *location = (struct ct_location){ place.base, true, place.offset };
    return true;
}

static struct ct_frame_rule rule_of_dwarf(Dwarf_Frame *frame, uint64_t address)
{
    struct ct_frame_rule rule = { .cfa = cfa_of(frame, address) };
    int return_column = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
    rule.is_outermost = !find_saved(frame, return_column, CT_LINK, &rule.return_address);
    find_saved(frame, DWARF_FP, CT_FP, &rule.frame_pointer);
    rule.has_frame_pointer = rule.cfa.base == CT_FP;
    return rule;
}

static struct ct_frame_rule rule_of_go(int32_t size)
{
    struct ct_frame_rule rule = { .cfa = { CT_SP, false, size },
                                  .return_address = { CT_LINK, false, 0 },
                                  .frame_pointer = { CT_FP, false, 0 },
                                  .has_frame_pointer = size > 0 };
    if (!HAS_LINK_REGISTER) {
        rule.cfa.offset = (int32_t)((uint32_t)size + WORD);
        rule.return_address = (struct ct_location){ CT_SP, true, size };
        if (size)
            rule.frame_pointer = (struct ct_location){ CT_SP, true, size - WORD };
    } else if (size) {
        /* The caller's frame pointer is below the stack pointer, and so not in a sample. */
        rule.return_address = (struct ct_location){ CT_SP, true, 0 };
        rule.frame_pointer = (struct ct_location){ CT_CFA, false, -WORD };
    }
    return rule;
}

struct ct_frame_rule ct_frame_rule_at(Dwarf_CFI *cfi, const struct ct_go_table *go,
                                      uint64_t address)
{
    int32_t size;
    enum ct_go_frame_kind kind = ct_go_frame_at(go, address, &size);
    if (kind == CT_GO_FIRST_FRAME)
        return (struct ct_frame_rule){ .is_outermost = true };
    if (kind == CT_GO_FRAME)
        return rule_of_go(size);
    Dwarf_Frame *frame;
    if (kind == CT_GO_STACK_SWITCH || !cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return by_frame_pointer;
    struct ct_frame_rule rule = rule_of_dwarf(frame, address);
    free(frame);
    return rule;
}
