/* Figures, paragraphs and tables, for the subcommands that print to a FILE. */
#ifndef CT_CLI_SUPPORT_PRINT_H
#define CT_CLI_SUPPORT_PRINT_H

#include <stdio.h>

#include "base/units.h"
#include "export/table.h"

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

/* Rows fill from the left. */
__attribute__((format(printf, 2, 3))) void ct_add_cell(struct ct_text_table *table,
                                                       const char *format, ...);
/* Both make the cells printable, and free them. */
void ct_print_table(struct ct_text_table *table, FILE *file);
void ct_print_markdown_table(struct ct_text_table *table, FILE *file);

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
