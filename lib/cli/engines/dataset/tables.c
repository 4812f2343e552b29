#include "cli/engines/dataset/tables.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/engines/dataset/waste_column.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"

#define VERSION_PREFIX "_comptrace-dataset-"
#define MAP "MAP(VARCHAR, VARCHAR)"

/*
 * rows.c writes the values in the order of these columns. Older files lack a column that is added
 * here, so sql/views.sql.in must name it too. A name that starts with _ is the ending of a column
 * for each kind of waste.
 */
static const struct ct_column modules[] = {
    { "module_id", "BIGINT" },
    { "path", "VARCHAR" },
    { "build_id", "VARCHAR" },
    { 0 },
};

static const struct ct_column frames[] = {
    { "frame_id", "BIGINT" },  { "module_id", "BIGINT" }, { "address", "BIGINT" },
    { "function", "VARCHAR" }, { "file", "VARCHAR" },     { "line", "BIGINT" },
    { "inlined", "BOOLEAN" },  { "language", "VARCHAR" }, { 0 },
};

static const struct ct_column stacks[] = {
    { "stack_id", "BIGINT" },
    { "frame_ids", "BIGINT[]" },
    { 0 },
};

static const struct ct_column sites[] = {
    { "site_id", "BIGINT" },    { "stack_id", "BIGINT" },  { "codec", "VARCHAR" },
    { "direction", "VARCHAR" }, { "level", "INTEGER" },    { "window_log", "INTEGER" },
    { "workers", "INTEGER" },   { "flags", "INTEGER" },    { "program", "VARCHAR" },
    { "library", "VARCHAR" },   { "function", "VARCHAR" }, { "labels", MAP },
    { "file", "VARCHAR" },      { "line", "BIGINT" },      { 0 },
};

static const struct ct_column totals[] = {
    { "profile_id", "BIGINT" },
    { "batch_id", "BIGINT" },
    { "start", "TIMESTAMP" },
    { "codec", "VARCHAR" },
    { "direction", "VARCHAR" },
    { "codec_version", "VARCHAR" },
    { "calls", "BIGINT" },
    { "errors", "BIGINT" },
    { "uncompressed_bytes", "BIGINT" },
    { "compressed_bytes", "BIGINT" },
    { 0 },
};

static const struct ct_column site_values[] = {
    { "profile_id", "BIGINT" },
    { "batch_id", "BIGINT" },
    { "start", "TIMESTAMP" },
    { "site_id", "BIGINT" },
    { "samples", "BIGINT" },
    { "calls", "DOUBLE" },
    { "errors", "DOUBLE" },
    { "uncompressed_bytes", "BIGINT" },
    { "compressed_bytes", "BIGINT" },
    { "time_ns", "BIGINT" },
    { "calls_stderr", "FLOAT" },
    { "uncompressed_bytes_stderr", "FLOAT" },
    { "compressed_bytes_stderr", "FLOAT" },
    { "time_ns_stderr", "FLOAT" },
    { "_ns", "BIGINT" },
    { "call_sizes", "FLOAT[]" },
    { "cpu_ns", "BIGINT" },
    { "cpu_ns_stderr", "FLOAT" },
    { "stream_group", "BIGINT" },
    { "incomplete", "BOOLEAN" },
    { "_count", "DOUBLE" },
    { "_stderr", "FLOAT" },
    { "judged_ns", "BIGINT" },
    { "frames", "DOUBLE" },
    { 0 },
};

static const struct ct_column calls[] = {
    { "profile_id", "BIGINT" },
    { "batch_id", "BIGINT" },
    { "start", "TIMESTAMP" },
    { "site_id", "BIGINT" },
    { "pid", "BIGINT" },
    { "thread", "BIGINT" },
    { "frame", "BIGINT" },
    { "function", "VARCHAR" },
    { "uncompressed_bytes", "BIGINT" },
    { "compressed_bytes", "BIGINT" },
    { "time_ns", "BIGINT" },
    { "weight", "FLOAT" },
    { "flush", "VARCHAR" },
    { "failed", "BOOLEAN" },
    { "cpu_ns", "BIGINT" },
    { 0 },
};

static const struct ct_column profiles[] = {
    { "profile_id", "BIGINT" }, { "batch_id", "BIGINT" },
    { "start", "TIMESTAMP" },   { "duration_ns", "BIGINT" },
    { "cpu_ns", "BIGINT" },     { "dropped_samples", "BIGINT" },
    { "service", "VARCHAR" },   { "host", "VARCHAR" },
    { "command", "VARCHAR" },   { "tags", MAP },
    { "options", MAP },         { 0 },
};

const struct ct_table_spec ct_tables[CT_TABLES] = {
    [CT_MODULES] = { "modules", "metadata/modules", modules, false },
    [CT_FRAMES] = { "frames", "metadata/frames", frames, false },
    [CT_STACKS] = { "stacks", "metadata/stacks", stacks, false },
    [CT_SITES] = { "sites", "metadata/sites", sites, false },
    [CT_TOTALS] = { "totals", "activity/totals", totals, true },
    [CT_SITE_VALUES] = { "site_values", "activity/site_values", site_values, true },
    [CT_CALLS] = { "calls", "activity/calls", calls, true },
    [CT_PROFILES] = { "profiles", "metadata/profiles", profiles, true },
};

void ct_sql_columns(FILE *script, const struct ct_table_spec *table, ct_column_writer *put)
{
    for (const struct ct_column *column = table->columns; column->name; column++) {
        bool is_waste = column->name[0] == '_';
        for (enum ct_finding_kind kind = 0; kind < (is_waste ? CT_WASTES : 1); kind++) {
            fputs(column > table->columns ? ", " : "", script);
            put(script, is_waste ? ct_waste_column(kind, column->name).name : column->name,
                column->type);
        }
    }
}

struct ct_partition ct_partition_of(int64_t unix_seconds)
{
    struct ct_partition partition;
    struct tm calendar;
    strftime(partition.name, sizeof partition.name, "date=%Y-%m-%d/hour=%H",
             gmtime_r(&(time_t){ unix_seconds }, &calendar));
    return partition;
}

char *ct_version_file(const char *folder, int version)
{
    return ct_asprintf("%s/" VERSION_PREFIX "%d", folder, version);
}

void ct_check_dataset(const char *folder, bool may_be_empty)
{
    DIR *entries = opendir(folder);
    if (!entries)
        ct_fail("%s: %s", folder, strerror(errno));
    bool is_dataset = false;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        bool is_version = strncmp(entry->d_name, VERSION_PREFIX, strlen(VERSION_PREFIX)) == 0;
        long version = is_version ? strtol(entry->d_name + strlen(VERSION_PREFIX), NULL, 10) : 0;
        if (version > CT_DATASET_VERSION)
            ct_fail("%s: a dataset in format %ld; this comptrace reads formats 1 to %d", folder,
                    version, CT_DATASET_VERSION);
        is_dataset |= is_version || strcmp(entry->d_name, "metadata") == 0;
    }
    closedir(entries);
    if (!is_dataset && !may_be_empty)
        ct_fail("%s is not a dataset; `comptrace export -o DIR` makes one", folder);
}
