/* What stands under a comparison's tables: what is left out, what the marks mean, and the limit. */
#ifndef CT_CLI_FORMATS_COMPARISON_NOTES_H
#define CT_CLI_FORMATS_COMPARISON_NOTES_H

#include <stdio.h>

#include "cli/formats/comparison/selection.h"

/* Each ends in a full stop and a line break. */
void ct_print_comparison_notes(FILE *file, const struct ct_selection *selection);

#endif
