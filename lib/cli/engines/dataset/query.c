#include "cli/engines/dataset/query.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/engines/dataset/duckdb.h"
#include "cli/engines/dataset/result_reader.h"
#include "cli/support/child.h"
#include "cli/support/embed.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/strings.h"

/* Each part of the summary is sql/NAME.sql. */
#define SUMMARY(EACH)                                                                              \
    EACH(by_service, "By service")                                                                 \
    EACH(by_codec, "By codec")                                                                     \
    EACH(by_level, "By level")                                                                     \
    EACH(by_call_size, "By a site's mean call size")                                               \
    EACH(by_library, "By calling library")                                                         \
    EACH(waste, "The worst waste")                                                                 \
    EACH(versions, "Codec versions in use")                                                        \
    EACH(trend, "Over time")
#define EMBED(name, title) CT_EMBED_TEXT(ct_sql_##name, #name ".sql");
#define LIST(name, title) { #name, title, ct_sql_##name },

CT_EMBED_TEXT(ct_sql_views, "views.sql");
SUMMARY(EMBED)

static const struct {
    const char *name, *title, *sql;
} summary[] = { SUMMARY(LIST) };

/* Only the folders of the period are even listed. `name` is the partition's name so far. */
static void list_partitions(FILE *script, const struct ct_query *query, const char *table,
                            const char *name, size_t *count)
{
    char *folder = ct_asprintf("%s/%s", table, name);
    bool is_hour = strchr(name, '/');
    if (*name && (strncmp(name, ct_partition_of(query->from).name, strlen(name)) < 0 ||
                  strncmp(name, ct_partition_of(query->to - 1).name, strlen(name)) > 0)) {
        free(folder);
        return;
    }
    if (is_hour)
        ct_sql_add_files(script, folder, count);
    DIR *entries = is_hour ? NULL : opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char *inner = ct_asprintf("%s%s%s", name, *name ? "/" : "", entry->d_name);
        if (strncmp(entry->d_name, *name ? "hour=" : "date=", strlen("date=")) == 0)
            list_partitions(script, query, table, inner, count);
        free(inner);
    }
    if (entries)
        closedir(entries);
    free(folder);
}

static void define_views(FILE *script, const struct ct_query *query)
{
    char *root = ct_check_alloc(realpath(query->folder, NULL));
    for (const struct ct_table_spec *table = ct_tables; table < ct_tables + CT_TABLES; table++) {
        char *folder = ct_asprintf("%s/%s", root, table->folder);
        size_t count = 0;
        fprintf(script, "CREATE TEMP VIEW stored_%s AS ", table->name);
        ct_sql_begin_select(script);
        if (table->is_partitioned)
            list_partitions(script, query, folder, "", &count);
        else
            ct_sql_add_files(script, folder, &count);
        ct_sql_end_select(script, count, table);
        if (table->is_partitioned)
            fprintf(script,
                    " WHERE start >= make_timestamp(%jd000000::BIGINT) AND start < "
                    "make_timestamp(%jd000000::BIGINT)",
                    (intmax_t)query->from, (intmax_t)query->to);
        fputs(";\n", script);
        free(folder);
    }
    fprintf(script, "%s\n" CT_RESULT_MODE, ct_sql_views);
    free(root);
}

/* DuckDB's shell draws a description in its own way, unless it is a subquery. */
static void add_users_sql(FILE *script, const char *sql)
{
    const char *start = sql + strspn(sql, " \t\r\n");
    if (strncasecmp(start, "DESC", strlen("DESC")) == 0 ||
        strncasecmp(start, "SHOW", strlen("SHOW")) == 0)
        fprintf(script, "SELECT * FROM (%.*s\n);\n", (int)strcspn(start, ";"), start);
    else
        fprintf(script, "%s\n;\n", sql);
}

FILE *ct_run_query(const struct ct_query *query)
{
    char *duckdb = ct_find_duckdb(query->duckdb);
    ct_check_dataset(query->folder, false);
    FILE *script = ct_script_begin(), *results = ct_memory_file();
    define_views(script, query);
    if (query->sql)
        add_users_sql(script, query->sql);
    for (size_t i = 0; !query->sql && i < CT_COUNT(summary); i++)
        fprintf(script, "%s\n.print '" CT_RESULT_SEPARATOR "'\n", summary[i].sql);
    bool is_done = ct_script_run(duckdb, script, results);
    free(duckdb);
    if (is_done && fseek(results, 0, SEEK_SET) == 0)
        return results;
    fclose(results);
    return NULL;
}

/* Row by row, so that a large result is not held twice. */
static void print_result(FILE *file, FILE *results, enum ct_result_format format, bool in_units)
{
    struct ct_row_reader heading = { 0 }, rows = { 0 };
    bool has_heading = ct_read_result_row(&heading, results);
    struct ct_result_printer printer = {
        .file = file, .format = format, .in_units = in_units, .heading = heading.row
    };
    ct_result_begin(&printer);
    while (has_heading && ct_read_result_row(&rows, results)) {
        if (rows.row.count != heading.row.count)
            ct_fail("the SQL gave several results; only its last statement may give one");
        ct_result_add_row(&printer, &rows.row);
    }
    ct_result_end(&printer);
    ct_row_reader_free(&heading);
    ct_row_reader_free(&rows);
}

static void print_summary(FILE *file, FILE *results, enum ct_result_format format)
{
    for (size_t i = 0; i < CT_COUNT(summary); i++) {
        if (format == CT_AS_JSON)
            fprintf(file, "%s\"%s\": ", i ? ",\n" : "{", summary[i].name);
        else
            fprintf(file, "%s%s\n", i ? "\n" : "", summary[i].title);
        print_result(file, results, format, true);
    }
    if (format == CT_AS_JSON)
        fputc('}', file);
    if (format == CT_AS_TABLE)
        fputs("\n`time` and `site` are elapsed time. `clock` says what a row is ranked by and what "
              "its waste\n"
              "is in: CPU time, elapsed time where that is unknown, or a mix, of which `cpu` is "
              "only a part.\n"
              "Times are estimates. So are calls and bytes, but for those by service, codec, "
              "version\n"
              "and time, which are exact.\n",
              file);
}

void ct_print_query_results(FILE *file, const struct ct_query *query, FILE *results)
{
    if (query->sql)
        print_result(file, results, query->format, false);
    else
        print_summary(file, results, query->format);
    if (query->format == CT_AS_JSON)
        fputc('\n', file);
}
