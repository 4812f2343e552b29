/* Functions with wrong or missing unwind data. Each calls `callee` with its frame pointer set. */
#ifndef BAD_FRAMES_H
#define BAD_FRAMES_H

#include <stdint.h>

typedef void bad_frame(void (*callee)(void), uintptr_t frame_pointer);

#if defined(__x86_64__)
#define FP "6"
#define SAVES_RETURN ""
#define BAD_BODY(cfi) "push %rbp\n mov %rsi, %rbp\n" cfi "\n call *%rdi\n pop %rbp\n ret\n"
#else
#define FP "29"
#define BAD_BODY(cfi)                                                                              \
    "stp x29, x30, [sp, -16]!\n mov x29, x1\n" cfi "\n blr x0\n ldp x29, x30, [sp], 16\n ret\n"
#define SAVES_RETURN ".cfi_offset 30, -8\n"
#endif

#define BAD_FUNCTION(name, code)                                                                   \
    bad_frame name;                                                                                \
    __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name \
            ":\n" code ".size " #name ", . - " #name "\n.popsection")
#define BAD_TABLE(name, cfi)                                                                       \
    BAD_FUNCTION(name, ".cfi_startproc\n" BAD_BODY(SAVES_RETURN cfi) ".cfi_endproc\n")

BAD_FUNCTION(has_no_table, BAD_BODY(""));
BAD_TABLE(claims_frame_pointer, ".cfi_def_cfa " FP ", 16\n.cfi_offset " FP ", -16");
BAD_TABLE(claims_large_frame, ".cfi_def_cfa_offset 0x700000");
BAD_TABLE(claims_huge_frame, ".cfi_def_cfa_offset 0x10000000");
BAD_TABLE(claims_no_frame, ".cfi_def_cfa_offset 0");
BAD_TABLE(claims_scratch_register, ".cfi_def_cfa 1, 8");
/* One for MIPS: a linker drops the index of a file with an opcode that it does not know itself. */
BAD_TABLE(has_unknown_opcode, ".cfi_escape 0x1d, 0, 0, 0, 0, 0, 0, 0, 0");
/* DW_CFA_def_cfa_expression: DW_OP_skip -3, and then DW_OP_lit8 DW_OP_deref. */
BAD_TABLE(has_endless_expression, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
BAD_TABLE(reads_address_eight, ".cfi_escape 0x0f, 2, 0x38, 0x06");
/* DW_CFA_restore_state, with none remembered. */
BAD_TABLE(restores_nothing, ".cfi_escape 0x0b");

static bad_frame *const bad_frames[] = {
    has_no_table,        claims_frame_pointer,    claims_large_frame, claims_huge_frame,
    claims_no_frame,     claims_scratch_register, has_unknown_opcode, has_endless_expression,
    reads_address_eight, restores_nothing,
};

#endif
