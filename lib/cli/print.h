/* Figures, paragraphs and tables, for the subcommands that print to a FILE. */
#ifndef CT_CLI_PRINT_H
#define CT_CLI_PRINT_H

#include <stdio.h>

#include "base/arena.h"
#include "export/units.h"

struct ct_figure {
    char text[48];
};

struct ct_figure ct_figure(ct_unit_format *format, double value);

/* Each lasts until the end of the statement. */
#define CT_BYTES(value) ct_figure(ct_format_bytes, (double)(value)).text
#define CT_TIME(nanoseconds) ct_figure(ct_format_time, (double)(nanoseconds)).text
#define CT_NUMBER(value) ct_figure(ct_format_count, (double)(value)).text
#define CT_RATIO(value) ct_figure(ct_format_ratio, value).text
#define CT_PERCENT(fraction) ct_figure(ct_format_percent, fraction).text

/* Made printable, and wrapped at 80 columns. */
__attribute__((format(printf, 3, 4))) void ct_print_paragraph(FILE *file, size_t indent,
                                                              const char *format, ...);

/* A table whose first row is its heading. It starts zeroed, but for `alignment`. */
struct ct_grid {
    const char *alignment; /* 'l' or 'r' for each column */
    size_t width;          /* that the widest left column is cut to fit, or 0 */
    size_t indent;
    struct ct_arena arena;
    struct ct_list cells;
};

/* Rows fill from the left. */
__attribute__((format(printf, 2, 3))) void ct_grid_add(struct ct_grid *grid, const char *format,
                                                       ...);
#define CT_GRID_ROW(grid, ...) ct_grid_add_each(grid, (const char *const[]){ __VA_ARGS__, NULL })
void ct_grid_add_each(struct ct_grid *grid, const char *const *cells);
/* Both make the cells printable, and free them. */
void ct_grid_print(struct ct_grid *grid, FILE *file);
void ct_grid_print_markdown(struct ct_grid *grid, FILE *file);

void ct_print_markdown_text(FILE *file, const char *text);

/* Gathers output, so that it reaches a file whole or not at all. */
struct ct_output {
    FILE *file;
    char *bytes;
    size_t size;
};

FILE *ct_output_begin(struct ct_output *output);
/* To stdout if `path` is NULL. Complains and returns false on failure. */
bool ct_output_deliver(struct ct_output *output, const char *path);

#endif
