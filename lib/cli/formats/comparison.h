/* A comparison as text, Markdown or JSON. */
#ifndef CT_CLI_FORMATS_COMPARISON_H
#define CT_CLI_FORMATS_COMPARISON_H

#include <stdio.h>

#include "cli/model/comparison.h"

/* Every site that changed is shown, and up to `max_unchanged` of the others. */
void ct_print_comparison_tables(FILE *file, const struct ct_comparison *comparison,
                                size_t max_unchanged, bool as_markdown);
void ct_print_comparison_json(FILE *file, const struct ct_comparison *comparison);

#endif
