/* CPython's three encodings of which line each instruction comes from. */
#ifndef CT_STACK_PYTHON_LINE_TABLE_H
#define CT_STACK_PYTHON_LINE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct ct_python_line_table {
    const uint8_t *bytes;
    size_t size;
    int32_t first_line;
    unsigned minor; /* of the version */
};

/* `offset` is in bytes of bytecode. Returns 0 where there is no line. Any table is safe to read. */
uint32_t ct_python_line(const struct ct_python_line_table *table, size_t offset);

#endif
