/* A comparison as a web page, with a differential flame graph. */
#ifndef CT_CLI_FORMATS_PAGES_DIFF_PAGE_H
#define CT_CLI_FORMATS_PAGES_DIFF_PAGE_H

#include <stdio.h>

#include "cli/formats/comparison/selection.h"

void ct_print_diff_page(FILE *file, const struct ct_comparison *comparison,
                        struct ct_comparison_style style, char *const paths[CT_SIDES]);

#endif
