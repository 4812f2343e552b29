/*
 * zlib's names are plain words, and a host's library may have a `compress` of its own, with any
 * parameters. So such a wrapper is entered through a few instructions that keep every argument
 * register, and that jump straight to the real function unless it is the codec's.
 */
#ifndef CT_CODEC_ROUTE_H
#define CT_CODEC_ROUTE_H

/* The symbol's first word, `global`, is set only for a function of the codec. */
/* clang-format off */
#if defined(__x86_64__)
#define CT_ROUTE_JUMP(symbol, wrapper)                                                             \
    "endbr64\n"                                                                                    \
    "cmpq $0, " symbol "(%rip)\n"                                                                  \
    "jne " wrapper "\n"                                                                            \
    "lea " symbol "(%rip), %r10\n"                                                                 \
    "lea " wrapper "(%rip), %r11\n"                                                                \
    "jmp ct_route\n"
#else
#define CT_ROUTE_JUMP(symbol, wrapper)                                                             \
    "hint 34\n" /* bti c */                                                                        \
    "adrp x16, " symbol "\n"                                                                       \
    "add x16, x16, :lo12:" symbol "\n"                                                             \
    "ldr x17, [x16]\n"                                                                             \
    "cbz x17, 1f\n"                                                                                \
    "b " wrapper "\n"                                                                              \
    "1: adrp x17, " wrapper "\n"                                                                   \
    "add x17, x17, :lo12:" wrapper "\n"                                                            \
    "b ct_route\n"
#endif

#define CT_ASM_FUNCTION(name, code)                                                                \
    ".pushsection .text\n.balign 16\n.globl " name "\n.type " name ", %function\n"                 \
    name ":\n.cfi_startproc\n" code ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"
/* clang-format on */

#define CT_ROUTE_ENTRY(name, symbol, wrapper) CT_ASM_FUNCTION(name, CT_ROUTE_JUMP(symbol, wrapper))

#endif
