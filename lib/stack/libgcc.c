/*
 * libgcc's unwinder only interprets the tables here. _Unwind_Backtrace would also follow them
 * through memory, and crashes where they are wrong.
 *
 * The Makefile links this file with libgcc_eh.a and makes that code local. The copy is then ours
 * alone: it takes no lock, and the host's exceptions never pass through it.
 */
#include "stack/libgcc.h"

#include "base/compiler.h"
#include "stack/alternate_stack.h"
#include "stack/arch.h"
#include "stack/fde_check.h"

/* libgcc's struct frame_state, which is part of its ABI. */
struct frame_state {
    void *cfa, *eh_pointer;
    long cfa_offset, arguments_size;
    long offset[CT_LIBGCC_COLUMNS];
    unsigned short cfa_register, return_column;
    char how[CT_LIBGCC_COLUMNS];
    char spare[512]; /* in case a later libgcc has more columns */
};

/* "Undefined" is 6 up to GCC 12, and 7 after. */
enum { UNSAVED = 0, AT_OFFSET = 1, UNDEFINED = 6 };

struct frame_state *libgcc_frame_state(uintptr_t instruction,
                                       struct frame_state *state) __asm__("__frame_state_for");
const void *libgcc_find_entry(uintptr_t instruction, void *bases[3]) __asm__("_Unwind_Find_FDE");
_Noreturn void libgcc_abort(void) __asm__("abort");

/* libgcc aborts on an encoding that it does not know. In our copy, that ends the stack instead. */
CT_UNSANITIZED CT_NOINLINE _Noreturn void libgcc_abort(void)
{
    __builtin_longjmp(*ct_alternate_stack_local(), 1);
}

/* How far below the caller's stack pointer a register is saved; an unfit value if elsewhere. */
static uint64_t saved_distance(const struct frame_state *state, unsigned column)
{
    if (state->how[column] == UNSAVED)
        return 0;
    return state->how[column] == AT_OFFSET && state->offset[column]
               ? -(uint64_t)state->offset[column]
               : UINT64_MAX;
}

CT_UNSANITIZED CT_NOINLINE static ct_rule learn_rule(uintptr_t instruction)
{
    struct frame_state state;
    void *bases[3];
    const void *entry = libgcc_find_entry(instruction, bases);
    if (!entry || !ct_fde_is_valid((uintptr_t)entry))
        return CT_RULE_MISSING;
    if (!libgcc_frame_state(instruction, &state) || state.return_column >= CT_LIBGCC_COLUMNS)
        return CT_RULE_COMPLEX;
    if (state.how[state.return_column] >= UNDEFINED)
        return CT_RULE_OUTERMOST;
    if ((state.cfa_register != CT_SP && state.cfa_register != CT_FP) || state.how[CT_SP] != UNSAVED)
        return CT_RULE_COMPLEX;
    const uint64_t bytes[CT_RULE_FIELDS] = {
        [CT_RULE_FRAME] = (uint64_t)state.cfa_offset,
        [CT_RULE_RETURN] = saved_distance(&state, state.return_column),
        [CT_RULE_FP] = saved_distance(&state, CT_FP),
    };
    return ct_rule_make(state.cfa_register == CT_FP ? CT_RULE_FROM_FP : CT_RULE_FROM_SP, bytes);
}

struct request {
    uintptr_t instruction;
    ct_rule rule;
};

CT_UNSANITIZED static void serve(void *argument)
{
    struct request *volatile request = argument;
    void *resume[5];
    *ct_alternate_stack_local() = resume;
    request->rule = CT_RULE_MISSING;
    if (!__builtin_setjmp(resume))
        request->rule = learn_rule(request->instruction);
}

ct_rule ct_libgcc_rule(uintptr_t instruction)
{
    struct request request = { instruction, CT_RULE_UNASKED };
    ct_run_on_alternate_stack(serve, &request);
    return request.rule;
}
