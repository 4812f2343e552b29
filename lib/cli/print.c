#include "cli/print.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/file.h"
#include "base/os.h"
#include "cli/command.h"
#include "export/page.h"

enum { GAP = 2, NARROWEST_CUT_COLUMN = 12 };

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
    struct ct_page page = { .writer = &writer, .width = CT_USUAL_PAGE, .indent = indent };
    ct_page_words(&page, words);
    ct_page_end_line(&page);
    ct_writer_finish(&writer);
    free(words);
}

void ct_grid_add(struct ct_grid *grid, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cell = ct_format_list(format, arguments);
    va_end(arguments);
    CT_GRID_ROW(grid, cell);
    free(cell);
}

void ct_grid_add_each(struct ct_grid *grid, const char *const *cells)
{
    for (; *cells; cells++)
        ct_push(&grid->arena, &grid->cells, ct_keep(&grid->arena, *cells));
}

static size_t *column_widths(struct ct_grid *grid, size_t columns)
{
    size_t *widths = ct_take(&grid->arena, columns * sizeof *widths);
    for (size_t i = 0; i < grid->cells.count; i++)
        widths[i % columns] = CT_MAX(widths[i % columns], ct_page_measure(grid->cells.items[i]));
    size_t all = grid->indent + GAP * (columns - 1), *widest = NULL;
    for (size_t column = 0; column < columns; column++) {
        all += widths[column];
        if (grid->alignment[column] == 'l' && (!widest || widths[column] > *widest))
            widest = &widths[column];
    }
    if (grid->width && all > grid->width && widest && *widest > NARROWEST_CUT_COLUMN)
        *widest -= CT_MIN(all - grid->width, *widest - NARROWEST_CUT_COLUMN);
    return widths;
}

static void clear(struct ct_grid *grid)
{
    ct_arena_free(&grid->arena);
    grid->cells = (struct ct_list){ 0 };
}

void ct_grid_print(struct ct_grid *grid, FILE *file)
{
    size_t columns = strlen(grid->alignment), *widths = column_widths(grid, columns), start = 0;
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    struct ct_page page = { .writer = &writer };
    for (size_t i = 0; i < grid->cells.count; i++) {
        const char *cell = grid->cells.items[i];
        size_t column = i % columns;
        start = column ? start + widths[column - 1] + GAP : grid->indent;
        if (*cell)
            ct_page_tab(&page, grid->alignment[column] == 'l'
                                   ? start
                                   : start + widths[column] - ct_page_measure(cell));
        ct_page_put(&page, cell, widths[column]);
        if (column == columns - 1)
            ct_page_end_line(&page);
    }
    ct_writer_finish(&writer);
    clear(grid);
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

void ct_grid_print_markdown(struct ct_grid *grid, FILE *file)
{
    size_t columns = strlen(grid->alignment);
    for (size_t i = 0; i < grid->cells.count; i++) {
        fputs("| ", file);
        ct_print_markdown_text(file, grid->cells.items[i]);
        fputs(i % columns == columns - 1 ? " |\n" : " ", file);
        for (size_t column = 0; i == columns - 1 && column < columns; column++)
            fprintf(file, "|---%s%s", grid->alignment[column] == 'l' ? "" : ":",
                    column == i ? "|\n" : "");
    }
    clear(grid);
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
