/*
 * Reads results in the `quote` mode of DuckDB's shell: SQL literals, with commas between them.
 *
 * Its `json` mode would lose too much. In DuckDB 1.5 an empty result is "[{]" and NaN is bare,
 * neither of which is JSON, and booleans, decimals and every sum of integers come as strings.
 * to_json() must be wrapped around a single SELECT, and renames columns that share a name.
 */
#ifndef CT_CLI_ENGINES_DATASET_RESULT_READER_H
#define CT_CLI_ENGINES_DATASET_RESULT_READER_H

#include <stdbool.h>
#include <stdio.h>

#include "cli/model/query_result.h"
#include "cli/support/buffer.h"

/* For the script, before its queries. Each result's first row is then its heading. */
#define CT_RESULT_MODE ".mode quote\n.headers on\n"
/* A line of its own, between two results. */
#define CT_RESULT_SEPARATOR "#"

/* Starts zeroed. */
struct ct_row_reader {
    struct ct_result_row row; /* lasts until the next is read */
    struct ct_buffer cells, texts;
};

/* False at the end of a result. */
bool ct_read_result_row(struct ct_row_reader *reader, FILE *results);
void ct_row_reader_free(struct ct_row_reader *reader);

#endif
