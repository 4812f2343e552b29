/* Runs the user's SQL, or the summary's, on the views of a dataset. */
#ifndef CT_CLI_ENGINES_DATASET_QUERY_H
#define CT_CLI_ENGINES_DATASET_QUERY_H

#include <stdint.h>

#include "cli/formats/query_result.h"

struct ct_query {
    const char *folder;
    const char *sql;    /* NULL for the summary */
    int64_t from, to;   /* in Unix seconds; `to` is not included */
    const char *duckdb; /* as for ct_find_duckdb */
    enum ct_result_format format;
};

/* Returns DuckDB's output, to be closed, or NULL after an error. */
FILE *ct_run_query(const struct ct_query *query);
void ct_print_query_results(FILE *file, const struct ct_query *query, FILE *results);

#endif
