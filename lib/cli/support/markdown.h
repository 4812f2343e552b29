/* Markdown, in which users' text stays text. */
#ifndef CT_CLI_SUPPORT_MARKDOWN_H
#define CT_CLI_SUPPORT_MARKDOWN_H

#include <stdio.h>

#include "export/table.h"

void ct_print_markdown_text(FILE *file, const char *text);
/* Frees the cells. */
void ct_print_markdown_table(struct ct_text_table *table, FILE *file);

#endif
