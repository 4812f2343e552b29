/* Running the duckdb program. */
#ifndef CT_CLI_ENGINES_DATASET_DUCKDB_H
#define CT_CLI_ENGINES_DATASET_DUCKDB_H

#include <stdbool.h>
#include <stdio.h>

#include "cli/engines/dataset/tables.h"

/* `named` is the user's choice, or NULL. Returns a path to be freed, or ends the command. */
char *ct_find_duckdb(const char *named);

/* A script to add SQL to. */
FILE *ct_script_begin(void);
/* Runs and closes it. DuckDB's errors go to stderr. `output` may be NULL. */
bool ct_script_run(const char *duckdb, FILE *script, FILE *output);

/* Both write a string literal. A path is also kept from being read as a pattern. */
void ct_sql_text(FILE *script, const char *text);
void ct_sql_path(FILE *script, const char *path);

/* A SELECT from the Parquet files of any number of folders. `count` is of the files so far. */
void ct_sql_begin_select(FILE *script);
void ct_sql_add_files(FILE *script, const char *folder, size_t *count);
void ct_sql_end_select(FILE *script, size_t count, const struct ct_table_spec *table);

#endif
