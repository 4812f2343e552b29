/* Prints what DuckDB answered in its `quote` mode, where text is quoted and numbers are not. */
#ifndef CT_CLI_ENGINES_DATASET_RESULTS_H
#define CT_CLI_ENGINES_DATASET_RESULTS_H

#include <stdbool.h>
#include <stdio.h>

enum ct_result_format { CT_AS_TABLE, CT_AS_CSV, CT_AS_JSON };

/* A line of its own, between two results. */
#define CT_RESULT_SEPARATOR "#"

/* Reads and prints one result. `in_units` shows the columns *_ns and *_bytes of a table in human
 * units. */
void ct_print_result(FILE *answer, FILE *file, enum ct_result_format format, bool in_units);

#endif
