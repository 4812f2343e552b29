/* A comparison as text or Markdown: the verdict, and under it a row for each total and site. */
#ifndef CT_CLI_FORMATS_COMPARISON_TABLES_H
#define CT_CLI_FORMATS_COMPARISON_TABLES_H

#include <stdio.h>

#include "cli/model/comparison.h"

struct ct_comparison_style {
    size_t top; /* the sites shown beside those that changed and are not small; 0 for all */
    bool is_markdown;
    bool has_details; /* each row is a table of its own */
};

void ct_print_comparison_tables(FILE *file, const struct ct_comparison *comparison,
                                struct ct_comparison_style style);

#endif
