/* Names, lines and frame sizes from .gopclntab, which a Go program keeps when it is stripped. */
#ifndef CT_CLI_SYMBOLS_GO_TABLE_H
#define CT_CLI_SYMBOLS_GO_TABLE_H

#include "cli/symbols/elf_memory.h"
#include "snapshot/site.h"

/* Zeroed if the file has none. It points into the file. */
struct ct_go_table {
    const struct ct_go_layout *layout;
    uint64_t function_count, text_start, instruction_size;
    struct ct_bytes names, units, files, values, functions;
    struct ct_bytes function_data; /* empty if inlined calls cannot be told */
};

/* For Go 1.16 and later. */
struct ct_go_table ct_read_go_table(const struct ct_elf_file *file);

/* NULL if the table is damaged. */
const char *ct_go_function_name(const struct ct_go_table *table, uint64_t index);

/* Innermost first. Returns their number, or 0 if the address is not in Go's code. */
size_t ct_go_functions_at(const struct ct_go_table *table, uint64_t address, struct ct_frame *found,
                          size_t capacity);

enum ct_go_frame_kind { CT_NO_GO_FRAME, CT_GO_FRAME, CT_GO_FIRST_FRAME, CT_GO_STACK_SWITCH };

/* `size` gets how far the function has moved the stack pointer by this address. */
enum ct_go_frame_kind ct_go_frame_at(const struct ct_go_table *table, uint64_t address,
                                     int32_t *size);

#endif
