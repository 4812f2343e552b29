#ifndef CT_LOADER_GLIBC_H
#define CT_LOADER_GLIBC_H

#include <stdint.h>

/*
 * glibc's own definition of a function, whatever a preload has put in front of it, or 0. It is in
 * libc, or else in the library that had it before 2.34, if `former_home` names one that is loaded.
 */
uintptr_t ct_glibc_function(const char *former_home, const char *name);

#endif
