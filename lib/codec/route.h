/*
 * The first instructions of a wrapper in libcomptrace.so. They are in assembly so that they keep
 * every argument where it is, even on the stack. While we are off they jump to the real function.
 *
 * zlib's names are plain words, and a host's library may have a `compress` of its own, with any
 * parameters. So such a name is routed: it too jumps to the real function, unless that is the
 * codec's.
 */
#ifndef CT_CODEC_ROUTE_H
#define CT_CODEC_ROUTE_H

/* `symbol` is a struct ct_symbol. Its first word, `global`, is set only for a function of the
 * codec. */
/* clang-format off */
#if defined(__x86_64__)
#if defined(__CET__)
#define CT_LANDING "endbr64\n"
#else
#define CT_LANDING ""
#endif
#define CT_GATE_JUMP(symbol, if_open)                                                              \
    CT_LANDING                                                                                     \
    "mov " symbol "+8(%rip), %r11\n"                                                               \
    "cmpq $0, (%r11)\n"                                                                            \
    "jne " if_open "\n"                                                                            \
    "jmp *" symbol "+16(%rip)\n"
#define CT_ROUTE_JUMP(symbol, wrapper)                                                             \
    "cmpq $0, " symbol "(%rip)\n"                                                                  \
    "jne " wrapper "\n"                                                                            \
    "lea " symbol "(%rip), %r10\n"                                                                 \
    "lea " wrapper "(%rip), %r11\n"                                                                \
    "jmp ct_route\n"
#else
#define CT_GATE_JUMP(symbol, if_open)                                                              \
    "hint 34\n" /* bti c */                                                                        \
    "adrp x16, " symbol "+8\n"                                                                     \
    "add x16, x16, :lo12:" symbol "+8\n"                                                           \
    "ldar x17, [x16]\n"                                                                            \
    "ldr x17, [x17]\n"                                                                             \
    "cbz x17, 3f\n"                                                                                \
    "b " if_open "\n"                                                                              \
    "3: ldr x16, [x16, 8]\n"                                                                       \
    "br x16\n"
#define CT_ROUTE_JUMP(symbol, wrapper)                                                             \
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
    ".pushsection .text\n.balign 32\n.globl " name "\n.type " name ", %function\n"                 \
    name ":\n.cfi_startproc\n" code ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"

#define CT_GATE_ENTRY(name, symbol, wrapper) CT_ASM_FUNCTION(name, CT_GATE_JUMP(symbol, wrapper))
#define CT_ROUTE_ENTRY(name, symbol, wrapper)                                                      \
    CT_ASM_FUNCTION(name, CT_GATE_JUMP(symbol, "2f") "2:\n" CT_ROUTE_JUMP(symbol, wrapper))
/* clang-format on */

#endif
