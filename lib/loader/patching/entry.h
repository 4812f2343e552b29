/* Whether a function's first instructions can make way for a jump, and which those are. */
#ifndef CT_LOADER_PATCHING_ENTRY_H
#define CT_LOADER_PATCHING_ENTRY_H

#include "catalog/refusals.h"
#include "loader/patching/instruction.h"

struct ct_function_code {
    uint64_t address, size;
    uint64_t cold_address, cold_size; /* of the part that the compiler set aside, if it is known */
};

struct ct_entry_plan {
    uint64_t address;       /* of the bytes to change, which come after any landing pad */
    bool needs_landing_pad; /* the one that was there is among the moved instructions */
    size_t count;
    struct ct_instruction moved[CT_JUMP_SIZE];
};

/* With CT_REFUSED_SHORT_FUNCTION, the plan still has the instructions that there are. */
enum ct_refusal ct_plan_entry(const struct ct_image *image, struct ct_function_code function,
                              struct ct_entry_plan *plan);

/*
 * With -fipa-ra, a caller in the same file keeps values in the registers that the function leaves
 * alone. True if it is certain to have none, because it may call code that the compiler never saw.
 */
bool ct_clobbers_all_registers(const struct ct_image *image, struct ct_function_code function);

/* Whether the function does no more than return a constant, or a constant's address in the file. */
bool ct_returns_constant(const struct ct_image *image, uint64_t address, uint64_t *result);

#endif
