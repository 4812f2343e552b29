#include "cli/engines/dataset/duckdb.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/support/child.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"

char *ct_find_duckdb(const char *named)
{
    const char *variable = getenv("COMPTRACE_DUCKDB");
    const char *name = named ? named : variable && *variable ? variable : NULL;
    char *path = ct_find_program(name ? name : "duckdb");
    /* `make setup` puts one beside the command. */
    char *self = path || name ? NULL : realpath("/proc/self/exe", NULL);
    if (self)
        path = ct_asprintf("%.*s/duckdb/bin/duckdb", (int)(strrchr(self, '/') - self), self);
    free(self);
    if (!path || access(path, X_OK) != 0)
        ct_fail("cannot find %s. Get DuckDB from https://duckdb.org or with `conda install -c "
                "conda-forge duckdb-cli`, and put it on PATH or name it with --duckdb",
                name ? name : "the duckdb program");
    return path;
}

FILE *ct_script_begin(void)
{
    FILE *script = ct_memory_file();
    fputs("SET autoinstall_known_extensions = false;\n", script);
    return script;
}

bool ct_script_run(const char *duckdb, FILE *script, FILE *output)
{
    FILE *errors = ct_memory_file();
    rewind(script);
    int status =
        ct_run_tool((char *[]){ (char *)duckdb, "-batch", "-bail", "-init", "/dev/null", NULL },
                    script, output, errors);
    rewind(errors);
    char *line = NULL;
    for (size_t size = 0; status && getline(&line, &size, errors) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (*line)
            ct_error("duckdb: %s", line);
    }
    if (status && ftell(errors) == 0)
        ct_error("%s failed: %s", duckdb,
                 status < 0     ? strerror(-status)
                 : status > 128 ? strsignal(status - 128)
                                : "it did not say why");
    free(line);
    fclose(errors);
    fclose(script);
    return !status;
}

/* Line breaks are escaped, or DuckDB's shell would run a line that starts with a dot. */
static void put_literal(FILE *script, const char *text, const char *bracketed)
{
    fputs("E'", script);
    for (; *text; text++) {
        if (strchr(bracketed, *text))
            fprintf(script, "[%c]", *text);
        else if (*text == '\'' || *text == '\\' || (unsigned char)*text < ' ')
            fprintf(script, "\\%03o", (unsigned)*text);
        else
            fputc(*text, script);
    }
    fputc('\'', script);
}

void ct_sql_text(FILE *script, const char *text)
{
    put_literal(script, text, "");
}

void ct_sql_path(FILE *script, const char *path)
{
    put_literal(script, path, "*?[");
}

void ct_sql_begin_select(FILE *script)
{
    fputs("SELECT * FROM ", script);
}

void ct_sql_add_files(FILE *script, const char *folder, size_t *count)
{
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (fnmatch("*.parquet", entry->d_name, FNM_PERIOD) != 0)
            continue;
        char *path = ct_asprintf("%s/%s", folder, entry->d_name);
        fputs((*count)++ ? ",\n" : "read_parquet([", script);
        ct_sql_path(script, path);
        free(path);
    }
    if (entries)
        closedir(entries);
}

static void put_column(FILE *script, const char *name, const char *type)
{
    fprintf(script, "%s %s", name, type);
}

void ct_sql_end_select(FILE *script, size_t count, const struct ct_table_spec *table)
{
    if (count) {
        fputs("], hive_partitioning = false, union_by_name = true)", script);
        return;
    }
    /* No rows, but the same columns. */
    fputs("(SELECT unnest(NULL::STRUCT(", script);
    ct_sql_columns(script, table, put_column);
    fputs(")) WHERE false)", script);
}
