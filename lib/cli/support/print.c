#include "cli/support/print.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/file.h"
#include "base/os.h"
#include "cli/support/command.h"
#include "export/terminal.h"

struct ct_figure ct_figure(ct_unit_format *format, double value)
{
    struct ct_figure figure;
    struct ct_text text = ct_text_over(figure.text, sizeof figure.text);
    ct_text_add(&text, value < 0 ? "-" : "");
    format(&text, value < 0 ? -value : value);
    return figure;
}

void ct_print_paragraph(FILE *file, size_t indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *words = ct_format_list(format, arguments);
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
    char *cell = ct_format_list(format, arguments);
    va_end(arguments);
    ct_text_table_add(table, cell);
    free(cell);
}

void ct_print_table(struct ct_text_table *table, FILE *file)
{
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    ct_checked(table->arena.exhausted ? NULL : table);
    ct_text_table_write(table, &writer);
    ct_writer_finish(&writer);
}

void ct_print_markdown_text(FILE *file, const char *text)
{
    char *shown = ct_printable(text);
    for (const char *c = shown; *c; c++) {
        if (strchr("\\`*_[]<>|&~$@", *c))
            fputc('\\', file);
        fputc(*c, file);
    }
    free(shown);
}

void ct_print_markdown_table(struct ct_text_table *table, FILE *file)
{
    size_t columns = strlen(table->alignment);
    for (size_t i = 0; i < table->cells.count; i++) {
        fputs("| ", file);
        ct_print_markdown_text(file, table->cells.items[i]);
        fputs(i % columns == columns - 1 ? " |\n" : " ", file);
        for (size_t column = 0; i == columns - 1 && column < columns; column++)
            fprintf(file, "|---%s%s", table->alignment[column] == 'l' ? "" : ":",
                    column == i ? "|\n" : "");
    }
    ct_text_table_clear(table);
}

FILE *ct_output_begin(struct ct_output *output)
{
    return output->file = ct_checked(open_memstream(&output->bytes, &output->size));
}

bool ct_output_deliver(struct ct_output *output, const char *path)
{
    if (fclose(output->file) != 0)
        ct_checked(NULL);
    struct ct_file file;
    int error = path ? ct_file_begin(&file, path)
                     : ct_write_all(STDOUT_FILENO, output->bytes, output->size);
    if (path && !error)
        error = ct_file_finish(&file, ct_file_write(&file, output->bytes, output->size));
    free(output->bytes);
    return ct_was_written(error, path);
}
