/* Running the duckdb program. */
#ifndef CT_CLI_ENGINES_DATASET_DUCKDB_H
#define CT_CLI_ENGINES_DATASET_DUCKDB_H

#include <stdbool.h>
#include <stdio.h>

#include "cli/support/flags.h"

enum { CT_FLAG_DUCKDB = 0x4000 };

#define CT_DUCKDB_FLAG CT_FLAG("duckdb", CT_FLAG_DUCKDB)
#define CT_DUCKDB_FLAG_HELP "  --duckdb PROGRAM   default: $COMPTRACE_DUCKDB, or duckdb on PATH\n"

/* `named` is the flag's value, or NULL. Returns a path to be freed, or says how to get it and ends
 * the command. */
char *ct_find_duckdb(const char *named);

/* A script to add SQL to. */
FILE *ct_script_begin(void);
/* Runs and closes it. DuckDB's errors go to stderr. `output` may be NULL. */
bool ct_script_run(const char *duckdb, FILE *script, FILE *output);

/* A string literal. The second is a path where DuckDB would read a pattern. */
void ct_sql_text(FILE *script, const char *text);
void ct_sql_path(FILE *script, const char *path);

/* Adds the Parquet files in a folder to a list in the script. `count` is the number in it so far.
 */
void ct_sql_files_in(FILE *script, const char *folder, size_t *count);
/* The start and the end of a SELECT from such a list, which may be empty. */
void ct_sql_begin_files(FILE *script);
void ct_sql_end_files(FILE *script, size_t count, const char *columns);

#endif
