/* The parts of a demangled name. */
#ifndef CT_SNAPSHOT_FUNCTION_NAME_H
#define CT_SNAPSHOT_FUNCTION_NAME_H

#include <stddef.h>

struct ct_substring {
    const char *start;
    size_t size;
};

/* A C++ function's name without its return type and parameters. Any other name stays whole. */
struct ct_substring ct_bare_name(const char *function);

/* The outermost namespace in C++, or the crate in Rust. It is empty if there is none. */
struct ct_substring ct_namespace_of(const char *bare_name);

#endif
