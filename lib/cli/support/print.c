#include "cli/support/print.h"

#include <stdlib.h>

#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "export/terminal.h"

void ct_print_paragraph(FILE *file, size_t indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *words = ct_vasprintf(format, arguments);
    va_end(arguments);
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    struct ct_terminal terminal = { .writer = &writer,
                                    .width = CT_USUAL_TERMINAL,
                                    .indent = indent };
    ct_terminal_words(&terminal, words);
    ct_terminal_end_line(&terminal);
    ct_writer_finish(&writer);
    free(words);
}

void ct_add_cell(struct ct_text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cell = ct_vasprintf(format, arguments);
    va_end(arguments);
    ct_text_table_add(table, cell);
    free(cell);
}

void ct_print_table(struct ct_text_table *table, FILE *file)
{
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    if (table->arena.exhausted)
        ct_out_of_memory();
    ct_text_table_write(table, &writer);
    ct_writer_finish(&writer);
}
