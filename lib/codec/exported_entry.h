/*
 * The first instructions of each exported name, as an assembler macro. They leave every argument
 * where it is, so that while we are off a call costs a test and a jump:
 *
 *     ct_entry NAME, TESTS_FLAG, MAY_CLASH
 *
 * It goes on to ct_wrap_NAME, and reads the struct ct_symbol that is called symbol_NAME.
 */
#ifndef CT_CODEC_EXPORTED_ENTRY_H
#define CT_CODEC_EXPORTED_ENTRY_H

#include "codec/resolve.h"

_Static_assert(offsetof(struct ct_symbol, global) == 0 &&
                   offsetof(struct ct_symbol, enabled) == 8 &&
                   offsetof(struct ct_symbol, bypass) == 16,
               "the offsets below");

/* clang-format off */
__asm__(".macro ct_entry name, tests_flag, may_clash\n"
        ".pushsection .text\n.balign 32\n.globl \\name\n.type \\name, %function\n"
        "\\name:\n.cfi_startproc\n"
#if defined(__x86_64__)
#if defined(__CET__)
        "endbr64\n"
#endif
        ".if \\tests_flag\n"
        "    mov symbol_\\name+8(%rip), %r11\n"
        "    cmpq $0, (%r11)\n"
        "    .if \\may_clash\n jne 1f\n .else\n jne ct_wrap_\\name\n .endif\n"
        "    jmp *symbol_\\name+16(%rip)\n"
        ".endif\n"
        "1:\n"
        ".if \\may_clash\n"
        "    cmpq $0, symbol_\\name(%rip)\n"
        "    jne ct_wrap_\\name\n"
        "    lea symbol_\\name(%rip), %r10\n"
        "    lea ct_wrap_\\name(%rip), %r11\n"
        "    jmp ct_check_name_clash\n"
        ".else\n"
        "    jmp ct_wrap_\\name\n"
        ".endif\n"
#else
        "hint 34\n" /* bti c */
        "adrp x16, symbol_\\name\n"
        "add x16, x16, :lo12:symbol_\\name\n"
        ".if \\tests_flag\n"
        "    add x17, x16, 8\n"
        "    ldar x17, [x17]\n"
        "    ldr x17, [x17]\n"
        "    cbnz x17, 1f\n"
        "    ldr x16, [x16, 16]\n"
        "    br x16\n"
        ".endif\n"
        "1:\n"
        ".if \\may_clash\n"
        "    ldr x17, [x16]\n"
        "    cbnz x17, 2f\n"
        "    adrp x17, ct_wrap_\\name\n"
        "    add x17, x17, :lo12:ct_wrap_\\name\n"
        "    b ct_check_name_clash\n"
        ".endif\n"
        "2: b ct_wrap_\\name\n"
#endif
        ".cfi_endproc\n.size \\name, . - \\name\n.popsection\n"
        ".endm\n");
/* clang-format on */

#endif
