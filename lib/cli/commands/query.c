/* comptrace query */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/compiler.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/dataset/duckdb.h"
#include "cli/engines/dataset/results.h"
#include "cli/engines/dataset/tables.h"
#include "cli/support/child.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/strings.h"

static const char help[] =
    "Usage: comptrace query [OPTION]... DIR [SQL]\n"
    "Runs SQL on a dataset with DuckDB. With no SQL, it prints the fleet's summary.\n"
    "The views are activity (sites with their values), totals, calls, profiles,\n"
    "site_values, sites, stacks, frames and modules.\n\n"
    "  --from TIME        only what started then or later: 2026-12-25, 2026-12-25T09,\n"
    "                     2026-12-25T09:30 or 2026-12-25T09:30:00+01:00; UTC by default\n"
    "  --to TIME          only what started before then\n"
    "  -f, --file FILE    read the SQL from FILE\n"
    "  --format FORMAT    table (the default), csv or json\n"
    "  -o FILE            write to FILE, whole or not at all\n" CT_DUCKDB_FLAG_HELP "\n"
    "Example:\n"
    "  comptrace query fleet --from 2026-12-01 \\\n"
    "    'SELECT service, sum(time_ns) / 1e9 AS seconds FROM activity GROUP BY service'\n";

enum { FLAG_FROM = 0x100, FLAG_TO, FLAG_FORMAT, SECONDS_AN_HOUR = 3600 };
/* The end of the year 9999. */
#define END_OF_TIME INT64_C(253402300799)

#define SUMMARY(EACH)                                                                              \
    EACH(by_service, "By service")                                                                 \
    EACH(by_codec, "By codec")                                                                     \
    EACH(by_level, "By level")                                                                     \
    EACH(by_call_size, "By a site's mean call size")                                               \
    EACH(by_library, "By calling library")                                                         \
    EACH(waste, "The worst waste")                                                                 \
    EACH(versions, "Codec versions in use")                                                        \
    EACH(trend, "Over time")
#define EMBED(name, title)                                                                         \
    __asm__(".pushsection .rodata\nct_sql_" #name ": .incbin \"lib/cli/engines/dataset/sql/" #name \
            ".sql\"\n.byte 0\n.popsection");                                                       \
    extern const char ct_sql_##name[] __attribute__((visibility("hidden")));
#define LIST(name, title) { #name, title, ct_sql_##name },

EMBED(views, "")
SUMMARY(EMBED)

static const struct {
    const char *name, *title, *sql;
} summary[] = { SUMMARY(LIST) };

struct request {
    const char *folder, *output, *duckdb;
    char *sql;
    int64_t from, to;
    enum ct_result_format format;
};

static int64_t read_time(const char *flag)
{
    static const char *const clocks[] = { "%H:%M:%S", "%H:%M", "%H" };
    struct tm calendar = { 0 };
    const char *rest = strptime(optarg, "%Y-%m-%d", &calendar), *after = NULL;
    for (size_t i = 0; rest && (*rest == 'T' || *rest == ' ') && !after && i < CT_COUNT(clocks);
         i++)
        after = strptime(rest + 1, clocks[i], &calendar);
    rest = after && *after ? strptime(after, "%z", &calendar) : after ? after : rest;
    long offset = calendar.tm_gmtoff;
    int day = calendar.tm_mday;
    int64_t time = timegm(&calendar) - offset;
    if (!rest || *rest || calendar.tm_mday != day)
        ct_fail("%s %s is not allowed; expected a time such as 2026-12-25 or 2026-12-25T09:30",
                flag, optarg);
    return CT_MIN(CT_MAX(time, 0), END_OF_TIME);
}

static char *read_sql(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char *text = NULL;
    if (!file || getdelim(&text, &(size_t){ 0 }, '\0', file) < 0)
        ct_fail("%s: %s", path, file && feof(file) ? "the file is empty" : strerror(errno));
    if (getc(file) != EOF)
        ct_fail("%s: not text in UTF-8", path);
    fclose(file);
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? memcpy(text, "   ", 3) : text;
}

static void read_request(struct request *request, int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("from", FLAG_FROM),
                                           CT_FLAG("to", FLAG_TO),
                                           CT_FLAG("file", 'f'),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           CT_DUCKDB_FLAG,
                                           { 0 } };
    static const char *const formats[] = { "table", "csv", "json", NULL };
    const char *file = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:f:", flags, help));) {
        if (flag == 'o')
            request->output = ct_flag_output();
        else if (flag == FLAG_FROM)
            request->from = read_time("--from");
        else if (flag == FLAG_TO)
            request->to = read_time("--to");
        else if (flag == FLAG_FORMAT)
            request->format = (enum ct_result_format)ct_flag_word("--format", formats);
        else
            *(flag == 'f' ? &file : &request->duckdb) = optarg;
    }
    ct_expect_operands(argc, argv, 1, file ? 1 : 2, "DIR [SQL]");
    if (request->from >= request->to)
        ct_fail("--from must be before --to");
    request->folder = argv[optind];
    request->sql = file               ? read_sql(file)
                   : argv[optind + 1] ? ct_asprintf("%s", argv[optind + 1])
                                      : NULL;
}

/* Only the folders of the period are even listed. `name` is the partition's name so far. */
static void list_partitions(FILE *script, const struct request *request, const char *table,
                            const char *name, size_t *count)
{
    char *folder = ct_asprintf("%s/%s", table, name);
    bool is_hour = strchr(name, '/');
    if (*name && (strncmp(name, ct_partition_of(request->from).name, strlen(name)) < 0 ||
                  strncmp(name, ct_partition_of(request->to - 1).name, strlen(name)) > 0)) {
        free(folder);
        return;
    }
    if (is_hour)
        ct_sql_files_in(script, folder, count);
    DIR *entries = is_hour ? NULL : opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char *inner = ct_asprintf("%s%s%s", name, *name ? "/" : "", entry->d_name);
        if (strncmp(entry->d_name, *name ? "hour=" : "date=", strlen("date=")) == 0)
            list_partitions(script, request, table, inner, count);
        free(inner);
    }
    if (entries)
        closedir(entries);
    free(folder);
}

static void define_views(FILE *script, const struct request *request)
{
    char *root = ct_check_alloc(realpath(request->folder, NULL));
    for (const struct ct_table_spec *table = ct_tables; table < ct_tables + CT_TABLES; table++) {
        char *folder = ct_asprintf("%s/%s", root, table->folder);
        size_t count = 0;
        fprintf(script, "CREATE TEMP VIEW stored_%s AS ", table->name);
        ct_sql_begin_files(script);
        if (table->is_partitioned)
            list_partitions(script, request, folder, "", &count);
        else
            ct_sql_files_in(script, folder, &count);
        ct_sql_end_files(script, count, table->columns);
        if (table->is_partitioned)
            fprintf(script,
                    " WHERE start >= make_timestamp(%jd000000::BIGINT) AND start < "
                    "make_timestamp(%jd000000::BIGINT)",
                    (intmax_t)request->from, (intmax_t)request->to);
        fputs(";\n", script);
        free(folder);
    }
    fprintf(script, "%s\n.mode quote\n.headers on\n", ct_sql_views);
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

static void print_summary(FILE *answer, FILE *file, enum ct_result_format format)
{
    for (size_t i = 0; i < CT_COUNT(summary); i++) {
        if (format == CT_AS_JSON)
            fprintf(file, "%s\"%s\": ", i ? ",\n" : "{", summary[i].name);
        else
            fprintf(file, "%s%s\n", i ? "\n" : "", summary[i].title);
        ct_print_result(answer, file, format, true);
    }
    fputs(format == CT_AS_JSON    ? "}"
          : format == CT_AS_TABLE ? "\nTimes are estimates. So are calls and bytes, but for those "
                                    "by service, codec, version\nand time, which are exact.\n"
                                  : "",
          file);
}

static int query_main(int argc, char **argv)
{
    struct request request = { .to = END_OF_TIME };
    read_request(&request, argc, argv);
    char *duckdb = ct_find_duckdb(request.duckdb);
    ct_check_dataset(request.folder, false);
    FILE *script = ct_script_begin(), *answer = ct_memory_file();
    define_views(script, &request);
    if (request.sql)
        add_users_sql(script, request.sql);
    for (size_t i = 0; !request.sql && i < CT_COUNT(summary); i++)
        fprintf(script, "%s\n.print '" CT_RESULT_SEPARATOR "'\n", summary[i].sql);
    bool done = ct_script_run(duckdb, script, answer);
    if (done) {
        struct ct_output output;
        rewind(answer);
        if (request.sql)
            ct_print_result(answer, ct_output_begin(&output), request.format, false);
        else
            print_summary(answer, ct_output_begin(&output), request.format);
        fputs(request.format == CT_AS_JSON ? "\n" : "", output.file);
        done = ct_output_finish(&output, request.output);
    }
    fclose(answer);
    free(request.sql);
    free(duckdb);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_query_subcommand = {
    .name = "query",
    .purpose = "run SQL on a dataset, or print the fleet's summary",
    .main = query_main,
};
