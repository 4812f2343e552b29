#include "loader/patching/stub.h"

#if defined(__x86_64__)

#include <cpuid.h>

#include "base/compiler.h"

#define EMIT(assembly, code) ct_assemble(assembly, code, sizeof(code) - 1)

void ct_call_keeping_registers(void);
__attribute__((used)) static bool has_xsave;

/* The four bytes that end an instruction, or come `rest` bytes before its end. */
static void emit_distance(struct ct_assembly *code, uintptr_t target, size_t rest)
{
    int64_t distance = (int64_t)(target - (ct_assembly_end(code) + sizeof(int32_t) + rest));
    if (distance != (int32_t)distance)
        code->refusal = CT_REFUSED_NO_ROOM;
    ct_assemble(code, &(int32_t){ (int32_t)distance }, sizeof(int32_t));
}

static void emit_jump(struct ct_assembly *code, uintptr_t target)
{
    EMIT(code, "\xe9");
    emit_distance(code, target, 0);
}

static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer)); /* rdsspq, or a nop */
    return pointer;
}

static void emit_copy(struct ct_assembly *code, const struct ct_instruction *instruction,
                      uintptr_t bias)
{
    size_t head = instruction->is_pc_relative ? instruction->modrm_at + 1U : instruction->size;
    ct_assemble(code, instruction->bytes, head);
    if (instruction->is_pc_relative) {
        size_t rest = instruction->size - head - sizeof(int32_t);
        emit_distance(code, bias + instruction->target, rest);
        ct_assemble(code, instruction->bytes + head + sizeof(int32_t), rest);
    }
}

/* A push of the address after the original, and a jump. */
static void emit_call(struct ct_assembly *code, struct ct_instruction call, uintptr_t bias)
{
    enum { CALL_TO_JUMP = 0x20 - 0x10 }; /* in the ModRM byte */
    bool is_direct = call.kind == CT_CALL;
    if (has_shadow_stack())
        code->refusal = CT_REFUSED_SHADOW_STACK;
    EMIT(code, "\xff\x35");
    ct_assemble(code, &(int32_t){ is_direct ? CT_JUMP_SIZE : call.size }, sizeof(int32_t));
    if (is_direct) {
        emit_jump(code, bias + call.target);
    } else {
        call.bytes[call.modrm_at] += CALL_TO_JUMP;
        emit_copy(code, &call, bias);
    }
    ct_assemble(code, &(uintptr_t){ bias + call.address + call.size }, sizeof(uintptr_t));
}

static void emit_branch(struct ct_assembly *code, const struct ct_instruction *branch,
                        uintptr_t bias)
{
    /* Either form has its condition in the byte before the distance. Prefixes are only hints. */
    bool is_long = branch->size >= 6 && branch->bytes[branch->size - 6] == 0x0f;
    uint8_t condition = branch->bytes[branch->size - (is_long ? 5 : 2)] & 0x0f;
    ct_assemble(code, (uint8_t[]){ 0x0f, 0x80 | condition }, 2);
    emit_distance(code, bias + branch->target, 0);
}

static void emit_moved(struct ct_assembly *code, const struct ct_entry_plan *plan, uintptr_t bias)
{
    const struct ct_instruction *last = &plan->moved[plan->count - 1];
    for (const struct ct_instruction *instruction = plan->moved; instruction <= last; instruction++)
        if (instruction->kind == CT_JUMP)
            emit_jump(code, bias + instruction->target);
        else if (instruction->kind == CT_BRANCH)
            emit_branch(code, instruction, bias);
        else if (instruction->kind == CT_CALL || instruction->kind == CT_INDIRECT_CALL)
            emit_call(code, *instruction, bias);
        else
            emit_copy(code, instruction, bias);
    emit_jump(code, bias + last->address + last->size);
}

static void learn_xsave(void)
{
    static bool asked; /* a virtual machine takes long to answer */
    unsigned a, b, c, d;
    if (!asked)
        has_xsave = __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
    asked = true;
}

static void emit_flag_test(struct ct_assembly *code, uintptr_t data, uintptr_t moved,
                           bool keeps_r11)
{
    if (keeps_r11)
        EMIT(code, "\x41\x53"); /* push %r11 */
    EMIT(code, "\x4c\x8b\x1d"); /* mov flag_pointer(%rip), %r11 */
    emit_distance(code, data + offsetof(struct ct_stub_data, flag_pointer), 0);
    EMIT(code, "\x4d\x8b\x1b\x49\x83\x3b\x00"); /* mov (%r11), %r11; cmpq $0, (%r11) */
    if (keeps_r11)
        EMIT(code, "\x41\x5b"); /* pop %r11 */
    EMIT(code, "\x0f\x84");     /* je */
    emit_distance(code, moved, 0);
}

void ct_assemble_stub(struct ct_assembly *stubs, struct ct_assembly *patch,
                      struct ct_stub_request request)
{
    while (stubs->size % 16)
        EMIT(stubs, "\xcc");
    request.data.real = ct_assembly_end(stubs) + sizeof request.data;
    request.data.register_keeper = (uintptr_t)ct_call_keeping_registers;
    uintptr_t data = ct_assemble(stubs, &request.data, sizeof request.data);
#if defined(__CET__) /* or else no process that has us checks where its indirect calls land */
    EMIT(stubs, "\xf3\x0f\x1e\xfa"); /* endbr64 */
#endif
    uintptr_t moved = ct_assembly_end(stubs);
    emit_moved(stubs, request.plan, request.bias);

    patch->address = request.bias + request.plan->address;
    emit_jump(patch, ct_assembly_end(stubs));
    if (request.data.flag_pointer)
        emit_flag_test(stubs, data, moved, request.keeps_registers);
    if (request.keeps_registers) {
        learn_xsave();
        EMIT(stubs, "\x41\x53\x4c\x8d\x1d"); /* push %r11; lea data(%rip), %r11 */
        emit_distance(stubs, data, 0);
    } else {
        EMIT(stubs, "\xf3\x0f\x7e\x05"); /* movq real(%rip), %xmm0 */
        emit_distance(stubs, data + offsetof(struct ct_stub_data, real), 0);
    }
    EMIT(stubs, "\xff\x25"); /* jmp * */
    emit_distance(stubs,
                  data + (request.keeps_registers ? offsetof(struct ct_stub_data, register_keeper)
                                                  : offsetof(struct ct_stub_data, wrapper)),
                  0);
}

/*
 * Entered with the stub's data in %r11, whose own value is on the stack. It keeps every register
 * but %rax and aligns the stack, which such a caller need not have done.
 * The mask is SSE, AVX and AVX-512.
 */
/* clang-format off */
__asm__(".pushsection .text\n.balign 16\n"
    ".globl ct_call_keeping_registers\n.hidden ct_call_keeping_registers\n"
    ".type ct_call_keeping_registers, %function\nct_call_keeping_registers:\n"
    ".cfi_startproc\n.cfi_def_cfa_offset 16\nendbr64\n"
    "mov 8(%rsp), %rax\nsub 16(%r11), %rax\ncmp 24(%r11), %rax\njb 1f\n"
    "pop %rax\n.cfi_def_cfa_offset 8\n"
    "movq 8(%r11), %xmm0\njmp *(%r11)\n"
    "1:\n.cfi_def_cfa_offset 16\n"
    "push %rbp\n.cfi_def_cfa_offset 24\n.cfi_offset %rbp, -24\n"
    "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
    ".irp r, rdx, rcx, rsi, rdi, r8, r9, r10, r11\npush %\\r\n.endr\n"
    "sub $2688, %rsp\nand $-64, %rsp\n"
    "cmpb $0, has_xsave(%rip)\njne 2f\nfxsave (%rsp)\njmp 3f\n"
    "2:\n.irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovq $0, 512+8*\\n(%rsp)\n.endr\n"
    "mov $0xe6, %eax\nxor %edx, %edx\nxsave (%rsp)\n"
    "3:\nsub $64, %rsp\nmov %rsp, %rdi\nlea 24(%rbp), %rsi\ncall ct_copy_stack_arguments\n"
    "mov -8(%rbp), %rdx\nmov -16(%rbp), %rcx\nmov -24(%rbp), %rsi\nmov -32(%rbp), %rdi\n"
    "mov -40(%rbp), %r8\nmov -48(%rbp), %r9\nmov -64(%rbp), %r11\n"
    "movq 8(%r11), %xmm0\ncall *(%r11)\n"
    "cmpb $0, has_xsave(%rip)\njne 4f\nfxrstor 64(%rsp)\njmp 5f\n"
    "4:\nmov %rax, %r11\nmov $0xe6, %eax\nxor %edx, %edx\nxrstor 64(%rsp)\nmov %r11, %rax\n"
    "5:\nlea -56(%rbp), %rsp\n"
    ".irp r, r10, r9, r8, rdi, rsi, rcx, rdx\npop %\\r\n.endr\n"
    "pop %rbp\n.cfi_def_cfa %rsp, 16\n.cfi_restore %rbp\n"
    "pop %r11\n.cfi_def_cfa_offset 8\nret\n"
    ".cfi_endproc\n.size ct_call_keeping_registers, . - ct_call_keeping_registers\n.popsection");
/* clang-format on */

#endif
