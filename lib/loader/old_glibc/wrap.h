/*
 * Lets shared libraries that are built with a new glibc run with 2.28. The linker sends their calls
 * of each function that is named with CT_WRAP to its stand-in, which calls glibc's own function if
 * the host has one. The archive and the command call glibc directly.
 */
#ifndef CT_LOADER_OLD_GLIBC_WRAP_H
#define CT_LOADER_OLD_GLIBC_WRAP_H

/* Declares ct_wrap_NAME, the stand-in, and ct_real_NAME, which is NULL where glibc has none. */
#define CT_WRAP(name)                                                                              \
    __typeof__(name) ct_wrap_##name __asm__("__wrap_" #name);                                      \
    __attribute__((weak, visibility("default"))) __typeof__(name) ct_real_##name __asm__(          \
        "__real_" #name)

#endif
