/* Building a text file into the command. */
#ifndef CT_CLI_SUPPORT_EMBED_H
#define CT_CLI_SUPPORT_EMBED_H

/* Defines `const char name[]`. The assembler reads `path`, so the Makefile must list it. */
#define CT_EMBED_TEXT(name, path)                                                                  \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden")))

#endif
