/* --duckdb, for `export` and `query`. */
#ifndef CT_CLI_COMMANDS_DUCKDB_FLAG_H
#define CT_CLI_COMMANDS_DUCKDB_FLAG_H

#include "cli/support/flags.h"

enum { CT_FLAG_DUCKDB = 0x4000 };

#define CT_DUCKDB_FLAG CT_FLAG("duckdb", CT_FLAG_DUCKDB)
#define CT_DUCKDB_FLAG_HELP "  --duckdb PROGRAM   default: $COMPTRACE_DUCKDB, or duckdb on PATH\n"

#endif
