/* The parts of a demangled name. */
#ifndef CT_SNAPSHOT_FUNCTION_NAME_H
#define CT_SNAPSHOT_FUNCTION_NAME_H

#include "base/text.h"
#include "comptrace.h"

struct ct_substring {
    const char *start;
    size_t size;
};

/* A C++ function's name without its return type and parameters. Any other name stays whole. */
struct ct_substring ct_bare_name(const char *function);

/* Adds the bare name, less its template arguments, its ABI tags and Rust's hash. */
void ct_add_short_name(struct ct_text *text, const char *function);
/* Adds the short name of a frame that has a function. That of a script's frame is its whole name.
 */
void ct_add_frame_name(struct ct_text *text, const struct comptrace_frame *frame);

/* The outermost namespace in C++, or the crate in Rust. It is empty if there is none. */
struct ct_substring ct_namespace_of(const char *bare_name);

#endif
