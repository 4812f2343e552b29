/* A comparison as text or Markdown: the verdict, and under it a row for each total and site. */
#ifndef CT_CLI_FORMATS_COMPARISON_TABLES_H
#define CT_CLI_FORMATS_COMPARISON_TABLES_H

#include <stdio.h>

#include "cli/formats/comparison/selection.h"

void ct_print_comparison_tables(FILE *file, const struct ct_comparison *comparison,
                                struct ct_comparison_style style);

#endif
