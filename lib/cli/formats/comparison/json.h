/* A comparison as JSON. */
#ifndef CT_CLI_FORMATS_COMPARISON_JSON_H
#define CT_CLI_FORMATS_COMPARISON_JSON_H

#include <stdio.h>

#include "cli/model/comparison.h"

void ct_print_comparison_json(FILE *file, const struct ct_comparison *comparison);

#endif
