#include "loader/patching/entry.h"

#include "base/compiler.h"

enum { FUNCTIONS_FOLLOWED = 48, LONGEST_CONSTANT_FUNCTION = 10 };

static struct ct_span code_of(const struct ct_image *image, uint64_t address, uint64_t size)
{
    struct ct_span code = ct_image_span(image, address, PF_X);
    code.size = size <= code.size ? size : 0;
    return code;
}

/* The instruction that the byte at `offset` is part of. Its size is 0 if decoding stops sooner. */
static struct ct_instruction instruction_over(struct ct_span code, size_t offset)
{
    struct ct_instruction instruction = ct_decode(code);
    for (size_t at = instruction.size; instruction.size && at <= offset; at += instruction.size)
        instruction = ct_decode(ct_span_after(code, at));
    return instruction;
}

/* Whether an instruction really begins there, and does that. */
static bool is_real(struct ct_span code, struct ct_transfer transfer, bool if_unknown)
{
    if (CT_INSTRUCTION_ALIGNMENT == (int)CT_LONGEST_INSTRUCTION)
        return true;
    struct ct_instruction instruction = instruction_over(code, transfer.offset);
    return instruction.size ? !instruction.is_pc_relative && instruction.target == transfer.target
                            : if_unknown;
}

static bool jumps_into(struct ct_span code, uint64_t start, uint64_t end)
{
    for (struct ct_transfer jump = { 0 }; ct_find_transfer(code, &jump);
         jump.offset += CT_INSTRUCTION_ALIGNMENT)
        if (jump.kind == CT_JUMP && jump.target >= start && jump.target < end &&
            is_real(code, jump, true))
            return true;
    return false;
}

static bool falls_through(const struct ct_instruction *instruction)
{
    return instruction->kind != CT_JUMP && instruction->kind != CT_INDIRECT_JUMP &&
           instruction->kind != CT_RETURN;
}

/* Between a short function and the next. Some functions start with fillers of their own. */
static bool is_padding(const struct ct_image *image, uint64_t start, uint64_t end)
{
    while (start < end) {
        struct ct_instruction instruction = ct_decode(ct_image_span(image, start, PF_X));
        if ((instruction.kind != CT_FILLER && instruction.kind != CT_BREAKPOINT) ||
            ct_image_function(image, start).size)
            return false;
        start += instruction.size;
    }
    return true;
}

static enum ct_refusal check_movable(const struct ct_image *image,
                                     const struct ct_instruction *instruction, uint64_t end)
{
    enum ct_instruction_kind kind = instruction->kind;
    bool is_call = kind == CT_CALL || kind == CT_INDIRECT_CALL;
    if (kind == CT_BREAKPOINT ||
        (kind == CT_JUMP && !ct_image_span(image, instruction->target, PF_X).size))
        return CT_REFUSED_CHANGED_CODE;
    /* A moved call returns to the function itself, where the unwind tables know the address. */
    return kind == CT_UNMOVABLE || (is_call && instruction->address + instruction->size < end)
               ? CT_REFUSED_INSTRUCTION
               : CT_NOT_REFUSED;
}

enum ct_refusal ct_plan_entry(const struct ct_image *image, struct ct_function_code function,
                              struct ct_entry_plan *plan)
{
    struct ct_span code = function.size ? code_of(image, function.address, function.size)
                                        : ct_image_function(image, function.address);
    struct ct_instruction first = ct_decode(code);
    size_t at = first.kind == CT_LANDING_PAD ? first.size : 0;
    *plan = (struct ct_entry_plan){ .address = function.address + at,
                                    .needs_landing_pad = first.kind == CT_SIGNS_RETURN };
    uint64_t end = plan->address + CT_JUMP_SIZE + (plan->needs_landing_pad ? first.size : 0);
    if (!first.size)
        return CT_REFUSED_INSTRUCTION;

    while (code.address + at < end && at < code.size) {
        struct ct_instruction *instruction = &plan->moved[plan->count++];
        *instruction = at ? ct_decode(ct_span_after(code, at)) : first;
        enum ct_refusal refusal = check_movable(image, instruction, end);
        if (refusal)
            return refusal;
        at += instruction->size;
    }
    if (code.address + at < end && (!plan->count || falls_through(&plan->moved[plan->count - 1]) ||
                                    !is_padding(image, code.address + at, end)))
        return CT_REFUSED_SHORT_FUNCTION;
    /* Even a loop to the very start would go through the wrapper again, a frame deeper. */
    return jumps_into(code, code.address, end) ||
                   jumps_into(code_of(image, function.cold_address, function.cold_size),
                              code.address, end)
               ? CT_REFUSED_JUMP_INTO_ENTRY
               : CT_NOT_REFUSED;
}

/* The functions that one calls, breadth first. */
struct callees {
    struct ct_span code[FUNCTIONS_FOLLOWED];
    size_t count;
};

static void add_callee(struct callees *callees, struct ct_span code)
{
    for (size_t i = 0; i < callees->count; i++)
        if (callees->code[i].address == code.address)
            return;
    if (code.size && callees->count < FUNCTIONS_FOLLOWED)
        callees->code[callees->count++] = code;
}

/* Bytes that only look like a call do not also lead to the start of a function, or to the GOT. */
static bool calls_import(const struct ct_image *image, struct ct_span code, struct callees *callees)
{
    for (struct ct_transfer call = { 0 }; ct_find_transfer(code, &call);
         call.offset += CT_INSTRUCTION_ALIGNMENT) {
        if (call.kind == CT_INDIRECT_CALL) {
            if (!call.target || ct_image_span(image, call.target, PF_W).size)
                return true;
        } else if (call.target - code.address >= code.size) {
            struct ct_span callee = ct_image_function(image, call.target);
            bool is_import = ct_jumps_to_import(ct_image_span(image, call.target, PF_X));
            if ((!is_import && !callee.size) || (call.is_short && !is_real(code, call, false)))
                continue;
            if (is_import)
                return true;
            add_callee(callees, callee);
        }
    }
    return false;
}

bool ct_clobbers_all_registers(const struct ct_image *image, struct ct_function_code function)
{
    struct callees callees = { .count = 0 };
    add_callee(&callees, code_of(image, function.address, function.size));
    for (size_t next = 0; next < callees.count; next++)
        if (ct_jumps_to_import(callees.code[next]) ||
            calls_import(image, callees.code[next], &callees))
            return true;
    return false;
}

bool ct_returns_constant(const struct ct_image *image, uint64_t address, uint64_t *result)
{
    bool is_set = false;
    *result = 0;
    for (int i = 0; i < LONGEST_CONSTANT_FUNCTION; i++) {
        struct ct_instruction instruction = ct_decode(ct_image_span(image, address, PF_X));
        if (instruction.kind == CT_RETURN)
            return is_set;
        if (instruction.kind == CT_UNMOVABLE || instruction.kind >= CT_JUMP)
            break;
        is_set |= ct_fold_result(&instruction, result);
        address += instruction.size;
    }
    return false;
}
