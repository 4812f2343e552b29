/* A stub uses only x16 and x17, which no caller may keep across a call. */
#include "loader/patching/stub.h"

#if defined(__aarch64__)

enum { X16 = 16, X17 = 17, REGISTER_BITS = 5 };

void ct_call_keeping_registers(void);

static void emit(struct ct_assembly *code, uint32_t word)
{
    ct_assemble(code, &word, sizeof word);
}

/* An instruction with the distance to `target`, in words, in a field of so many bits. */
static void emit_relative(struct ct_assembly *code, uint32_t word, uintptr_t target,
                          unsigned lowest, unsigned bits)
{
    int64_t distance = (int64_t)(target - ct_assembly_end(code)) / 4;
    uint32_t mask = (UINT32_C(1) << bits) - 1;
    if ((uint64_t)(distance + mask / 2 + 1) > mask)
        code->refusal = CT_REFUSED_NO_ROOM;
    emit(code, (word & ~(mask << lowest)) | ((uint32_t)distance & mask) << lowest);
}

static void emit_jump(struct ct_assembly *code, uintptr_t target)
{
    emit_relative(code, 0x14000000, target, 0, 26);
}

static void emit_load(struct ct_assembly *code, unsigned number, uintptr_t literal)
{
    emit_relative(code, 0x58000000 | number, literal, REGISTER_BITS, 19);
}

static void emit_moved(struct ct_assembly *code, const struct ct_instruction *instruction,
                       uintptr_t bias)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    uintptr_t target = bias + instruction->target, here = ct_assembly_end(code);
    if (instruction->kind == CT_JUMP) {
        emit_jump(code, target);
    } else if (instruction->kind == CT_BRANCH) {
        bool tests_bit = (word & 0x7e000000) == 0x36000000;
        emit_relative(code, word, here + 8, REGISTER_BITS, tests_bit ? 14 : 19);
        emit_jump(code, here + 12);
        emit_jump(code, target);
    } else if (instruction->is_pc_relative) {
        emit_load(code, word % (1 << REGISTER_BITS), here + 8);
        emit_jump(code, here + 16);
        ct_assemble(code, &target, sizeof target);
    } else {
        emit(code, word);
    }
}

void ct_assemble_stub(struct ct_assembly *stubs, struct ct_assembly *patch,
                      struct ct_stub_request request)
{
    const struct ct_entry_plan *plan = request.plan;
    while (stubs->size % 16)
        emit(stubs, 0);
    request.data.real = ct_assembly_end(stubs) + sizeof request.data;
    request.data.register_keeper = (uintptr_t)ct_call_keeping_registers;
    uintptr_t data = ct_assemble(stubs, &request.data, sizeof request.data);
    for (size_t i = 0; i < plan->count; i++)
        emit_moved(stubs, &plan->moved[i], request.bias);
    emit_jump(stubs, request.bias + plan->address + 4 * plan->count);

    patch->address = request.bias + plan->address;
    if (plan->needs_landing_pad)
        emit(patch, 0xd503245f); /* bti c */
    emit_jump(patch, ct_assembly_end(stubs));
    if (request.data.flag_pointer) {
        emit_load(stubs, X16, data + offsetof(struct ct_stub_data, flag_pointer));
        emit(stubs, 0xf9400210); /* ldr x16, [x16] */
        emit(stubs, 0xf9400210);
        emit_relative(stubs, 0xb4000000 | X16, request.data.real, REGISTER_BITS, 19); /* cbz */
    }
    if (request.keeps_registers) {
        emit_relative(stubs, 0x10000000 | X16, data, REGISTER_BITS, 19); /* adr */
        emit_load(stubs, X17, data + offsetof(struct ct_stub_data, register_keeper));
    } else {
        emit_relative(stubs, 0x5c000000, data + offsetof(struct ct_stub_data, real), REGISTER_BITS,
                      19); /* ldr d0 */
        emit_load(stubs, X17, data + offsetof(struct ct_stub_data, wrapper));
    }
    emit(stubs, 0xd61f0220); /* br x17 */
}

/* Entered with the stub's data in x16. It keeps every general and SIMD register but x0. */
/* clang-format off */
#define EACH_REGISTER(access)                                                                      \
    ".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"                                  \
    access " x\\n, [sp, 64 + 8 * \\n]\n.endr\n" access " x18, [sp, 64]\n"                          \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, "   \
    "23, 24, 25, 26, 27, 28, 29, 30, 31\n" access " q\\n, [sp, 192 + 16 * \\n]\n.endr\n"

__asm__(".pushsection .text\n.balign 16\n"
    ".globl ct_call_keeping_registers\n.hidden ct_call_keeping_registers\n"
    ".type ct_call_keeping_registers, %function\nct_call_keeping_registers:\n"
    ".cfi_startproc\nhint 34\n"
    "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
    "ldp x17, x29, [x16, 16]\nsub x17, x30, x17\ncmp x17, x29\nb.lo 1f\n"
    ".cfi_remember_state\n"
    "ldp x29, x30, [sp], 16\n.cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"
    "ldr d0, [x16, 8]\nldr x17, [x16]\nbr x17\n"
    "1:\n.cfi_restore_state\n"
    "mov x29, sp\n.cfi_def_cfa_register x29\nsub sp, sp, 720\n"
    EACH_REGISTER("str")
    "stp x0, x16, [x29, -16]\nmov x0, sp\nadd x1, x29, 16\nbl ct_copy_stack_arguments\n"
    "ldp x0, x16, [x29, -16]\n.irp n, 1, 2, 3, 4, 5, 6, 7\nldr x\\n, [sp, 64 + 8 * \\n]\n.endr\n"
    "ldr d0, [x16, 8]\nldr x17, [x16]\nblr x17\n"
    EACH_REGISTER("ldr")
    "mov sp, x29\nldp x29, x30, [sp], 16\n.cfi_def_cfa sp, 0\n.cfi_restore x29\n.cfi_restore x30\n"
    "ret\n"
    ".cfi_endproc\n.size ct_call_keeping_registers, . - ct_call_keeping_registers\n.popsection");
/* clang-format on */

#endif
