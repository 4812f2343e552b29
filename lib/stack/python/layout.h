/* Where one build of CPython keeps what we read. We build without its headers. */
#ifndef CT_STACK_PYTHON_LAYOUT_H
#define CT_STACK_PYTHON_LAYOUT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* All but `minor` and the shift are offsets in bytes. Those marked "or 0" are not in every build.
 */
struct ct_python_layout {
    uint16_t minor; /* of the version, which is 3.minor */
    struct {
        uint16_t id, frame /* or 0 */, c_frame /* or 0 */;
    } thread;
    struct {
        uint16_t frame, previous;
    } c_frame;
    struct {
        uint16_t previous, code, instruction;
        uint16_t is_entry /* or 0 */, owner /* or 0 */, bytecode_index /* or 0 */;
    } frame;
    struct {
        uint16_t name, file, first_line, lines, bytecode, bytecodes /* or 0 */;
    } code;
    struct {
        uint16_t ascii, compact; /* where the characters start */
        uint16_t kind_shift;
    } string;
    uint16_t header; /* the size of what every object starts with; it ends with the type */
    /* The code type is known by this. A program may have its own copy of the type itself. */
    uintptr_t code_members;
};

/* Returns false for a version or a build that we do not know. */
bool ct_python_find_layout(const struct link_map *interpreter, struct ct_python_layout *layout);

CT_UNSANITIZED static inline uintptr_t ct_python_word(uintptr_t object, size_t offset)
{
    return *(const uintptr_t *)(object + offset);
}

CT_UNSANITIZED static inline int32_t ct_python_int(uintptr_t object, size_t offset)
{
    return *(const int32_t *)(object + offset);
}

CT_UNSANITIZED static inline uint8_t ct_python_byte(uintptr_t object, size_t offset)
{
    return *(const uint8_t *)(object + offset);
}

/* Counted from the end of an object's header. They are the same in every version. */
enum {
    CT_PYTHON_LENGTH = 0, /* of bytes and of a string */
    CT_PYTHON_BYTES = 16,
    CT_PYTHON_STRING_STATE = 16,
    CT_PYTHON_TYPE_SIZE = 16,
    CT_PYTHON_TYPE_MEMBERS = 224
};

#endif
