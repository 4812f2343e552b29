/* An object's .eh_frame_hdr: a sorted table that leads from an address to its unwind data. */
#ifndef CT_STACK_UNWIND_INDEX_H
#define CT_STACK_UNWIND_INDEX_H

#include "loader/object.h"

/* Version 1, then 4-byte encodings of the pointer, the count and the entries, as all use. */
#define CT_USUAL_INDEX_HEADER "\x01\x1b\x03\x3b"
enum { CT_INDEX_COUNT = 8, CT_INDEX_ENTRIES = 12 };

/* Where the function that holds an instruction begins, or 0 if that is not easily found. */
uintptr_t ct_function_start(const struct ct_object *object, uintptr_t instruction);

/*
 * A hash of the unwind data for an instruction, or 0 if that is not easily found. It tells whether
 * a cached rule still holds, in a plugin that has no build ID to tell that.
 */
uint64_t ct_hash_unwind_data(const struct ct_object *object, uintptr_t instruction);

#endif
