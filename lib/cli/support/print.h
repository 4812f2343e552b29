/* Paragraphs and text tables, printed to a FILE. */
#ifndef CT_CLI_SUPPORT_PRINT_H
#define CT_CLI_SUPPORT_PRINT_H

#include <stdio.h>

#include "export/table.h"

/* Made printable, and wrapped at 80 columns. */
__attribute__((format(printf, 3, 4))) void ct_print_paragraph(FILE *file, size_t indent,
                                                              const char *format, ...);

/* Rows fill from the left. */
__attribute__((format(printf, 2, 3))) void ct_add_cell(struct ct_text_table *table,
                                                       const char *format, ...);
/* Makes the cells printable, and frees them. */
void ct_print_table(struct ct_text_table *table, FILE *file);

#endif
