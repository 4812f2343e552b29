/* comptrace query */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/compiler.h"
#include "cli/commands/duckdb_flag.h"
#include "cli/commands/subcommand.h"
#include "cli/engines/dataset/query.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"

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

enum { FLAG_FROM = 0x100, FLAG_TO, FLAG_FORMAT };
/* The end of the year 9999. */
#define END_OF_TIME INT64_C(253402300799)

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
    /* A byte order mark becomes spaces. */
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? memcpy(text, "   ", 3) : text;
}

static int query_main(int argc, char **argv)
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
    struct ct_query query = { .to = END_OF_TIME };
    const char *path = NULL, *sql_path = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:f:", flags, help));) {
        if (flag == 'o')
            path = ct_flag_output();
        else if (flag == 'f')
            sql_path = optarg;
        else if (flag == FLAG_FROM)
            query.from = read_time("--from");
        else if (flag == FLAG_TO)
            query.to = read_time("--to");
        else if (flag == FLAG_FORMAT)
            query.format = (enum ct_result_format)ct_flag_word("--format", formats);
        else
            query.duckdb = optarg;
    }
    ct_expect_operands(argc, argv, 1, sql_path ? 1 : 2, "DIR [SQL]");
    if (query.from >= query.to)
        ct_fail("--from must be before --to");
    char *sql_of_file = sql_path ? read_sql(sql_path) : NULL;
    query.folder = argv[optind];
    query.sql = sql_path ? sql_of_file : argv[optind + 1];
    FILE *results = ct_run_query(&query);
    bool is_done = false;
    if (results) {
        struct ct_output output;
        ct_print_query_results(ct_output_begin(&output), &query, results);
        is_done = ct_output_finish(&output, path);
        fclose(results);
    }
    free(sql_of_file);
    return is_done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_query_subcommand = {
    .name = "query",
    .purpose = "run SQL on a dataset, or print the fleet's summary",
    .main = query_main,
};
