#include "cli/engines/dataset/dataset.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/engines/dataset/duckdb.h"
#include "cli/support/child.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/strings.h"

static void check_written(bool done, const char *path)
{
    if (!done)
        ct_fail("cannot write %s: %s", path, strerror(errno));
}

/* `visit`, unless it is NULL, gets each file first, and may move it away. */
static void remove_tree(const struct ct_dataset *dataset, char *root,
                        void (*visit)(const struct ct_dataset *, const char *))
{
    FTS *tree = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F && visit)
            visit(dataset, entry->fts_path);
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
    }
    if (tree)
        fts_close(tree);
}

/* Only here does a file get the name *.parquet. One of that name holds the same rows, and stays. */
static void move_into_place(const struct ct_dataset *dataset, const char *path)
{
    const char *inside = path + strlen(dataset->ready_folder), *name = ct_base_name(inside),
               *whole = strstr(inside, "/whole=");
    char *folder =
        ct_asprintf("%s%.*s", dataset->folder, (int)((whole ? whole : name - 1) - inside), inside);
    char *target = ct_asprintf("%s/%.*s.parquet", folder, (int)strcspn(name, "."), name);
    ct_make_folder(folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    check_written(fd >= 0 && fsync(fd) == 0 &&
                      (access(target, F_OK) == 0 || rename(path, target) == 0),
                  target);
    close(fd);
    free(folder);
    free(target);
}

static void publish(const struct ct_dataset *dataset)
{
    sigset_t all, previous;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &previous);
    for (enum ct_table_name table = 0; table < CT_TABLES; table++) {
        char *folder = ct_asprintf("%s/%s", dataset->ready_folder, ct_tables[table].folder);
        remove_tree(dataset, folder, move_into_place);
        free(folder);
    }
    remove_tree(dataset, dataset->ready_folder, NULL);
    sigprocmask(SIG_SETMASK, &previous, NULL);
}

static char *work_file(const struct ct_dataset *dataset, enum ct_table_name table)
{
    return ct_asprintf("%s/%s.csv", dataset->work_folder, ct_tables[table].name);
}

static void begin_batch(struct ct_dataset *dataset)
{
    remove_tree(dataset, dataset->work_folder, NULL);
    ct_make_folder(dataset->work_folder);
    dataset->rows = (struct ct_rows){ 0 };
    for (enum ct_table_name table = 0; table < CT_TABLES; table++) {
        char *path = work_file(dataset, table);
        check_written((dataset->rows.files[table] = fopen(path, "we")), path);
        free(path);
    }
}

static void end_batch(struct ct_dataset *dataset)
{
    for (enum ct_table_name table = 0; table < CT_TABLES; table++) {
        FILE *file = dataset->rows.files[table];
        check_written(fputc('\n', file) != EOF && !ferror(file) && fclose(file) == 0,
                      dataset->work_folder);
    }
}

void ct_dataset_open(struct ct_dataset *dataset, const char *folder, const char *duckdb)
{
    ct_make_folder(folder);
    ct_check_dataset(folder, true);
    *dataset = (struct ct_dataset){ .folder = realpath(folder, NULL), .duckdb = duckdb };
    check_written(dataset->folder, folder);
    dataset->work_folder = ct_asprintf("%s/.making", dataset->folder);
    dataset->ready_folder = ct_asprintf("%s/.ready", dataset->folder);
    /* A dataset that began at version 1 keeps the file that exports of that version lock. */
    char *version = ct_version_file(dataset->folder, 1);
    if (access(version, F_OK) != 0) {
        free(version);
        version = ct_version_file(dataset->folder, CT_DATASET_VERSION);
    }
    /* DuckDB inherits the lock, in case it outlives us. */
    dataset->lock = open(version, O_RDWR | O_CREAT, 0666);
    check_written(dataset->lock >= 0 && flock(dataset->lock, LOCK_EX) == 0, version);
    free(version);
    publish(dataset);
    begin_batch(dataset);
}

/* The CSV has times as microseconds, and maps and lists as JSON. */
static void put_as_loaded(FILE *script, const char *name, const char *type)
{
    fprintf(script, "'%s': '%s'", name,
            strcmp(type, "TIMESTAMP") == 0 ? "BIGINT"
            : strpbrk(type, "([")          ? "VARCHAR"
                                           : type);
}

static void put_as_stored(FILE *script, const char *name, const char *type)
{
    if (strcmp(name, "batch_id") == 0)
        fputs("getvariable('batch_id')::BIGINT", script);
    else if (strcmp(type, "TIMESTAMP") == 0)
        fprintf(script, "make_timestamp(\"%s\")", name);
    else
        fprintf(script, "\"%s\"%s::%s", name, strchr(type, '(') ? "::JSON" : "", type);
    fprintf(script, " AS \"%s\"", name);
}

static void put_known_ids(FILE *script, const struct ct_dataset *dataset, enum ct_table_name table)
{
    const struct ct_table_spec *spec = &ct_tables[table];
    size_t count = 0;
    fprintf(script, "CREATE TEMP VIEW old_%s AS ", spec->name);
    ct_sql_begin_select(script);
    for (size_t i = 0; i < (spec->is_partitioned ? dataset->rows.partitions.count : 1); i++) {
        char *folder = ct_asprintf(
            "%s/%s/%s", dataset->folder, spec->folder,
            spec->is_partitioned ? (const char *)dataset->rows.partitions.items[i] : ".");
        ct_sql_add_files(script, folder, &count);
        free(folder);
    }
    ct_sql_end_select(script, count, spec);
    fputs(";\n", script);
}

static void put_new_rows(FILE *script, const struct ct_dataset *dataset, enum ct_table_name table)
{
    const struct ct_table_spec *spec = &ct_tables[table];
    const char *id = spec->columns[0].name;
    char *csv_path = work_file(dataset, table);
    fprintf(script, "CREATE TEMP VIEW new_%s AS SELECT ", spec->name);
    ct_sql_columns(script, spec, put_as_stored);
    fputs(" FROM read_csv(", script);
    ct_sql_path(script, csv_path);
    fputs(", header = false, auto_detect = false, hive_partitioning = false, "
          "delim = ',', quote = '\"', escape = '\"', allow_quoted_nulls = false, "
          "max_line_size = 16000000, buffer_size = 16000000, columns = {",
          script);
    ct_sql_columns(script, spec, put_as_loaded);
    fprintf(script, "}) ANTI JOIN (SELECT %s FROM old_%s) USING (%s);\n", id,
            spec->is_partitioned ? "profiles" : spec->name, id);
    free(csv_path);
}

/* An unpartitioned table gets the constant partition "whole", so that no rows make no file. */
static void put_copy(FILE *script, const struct ct_dataset *dataset, enum ct_table_name table)
{
    const struct ct_table_spec *spec = &ct_tables[table];
    char *target = ct_asprintf("%s/out/%s", dataset->work_folder, spec->folder);
    ct_make_folder(target);
    fprintf(script, "COPY (SELECT *, %s FROM new_%s) TO ",
            spec->is_partitioned
                ? "strftime(start, '%Y-%m-%d') AS date, strftime(start, '%H') AS hour"
                : "0 AS whole",
            spec->name);
    ct_sql_text(script, target);
    fprintf(script,
            " (FORMAT parquet, COMPRESSION zstd, PARTITION_BY (%s), FILE_EXTENSION 'part', "
            "FILENAME_PATTERN '%016jx-{i}');\n",
            spec->is_partitioned ? "date, hour" : "whole", (uintmax_t)dataset->rows.batch_id);
    free(target);
}

static void mark_version(const struct ct_dataset *dataset)
{
    char *path = ct_version_file(dataset->folder, CT_DATASET_VERSION);
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    check_written(fd >= 0, path);
    close(fd);
    free(path);
}

void ct_dataset_commit(struct ct_dataset *dataset)
{
    const struct ct_rows *rows = &dataset->rows;
    if (!rows->counts[CT_PROFILES])
        return;
    end_batch(dataset);
    FILE *script = ct_script_begin(), *output = ct_memory_file();
    char *output_folder = ct_asprintf("%s/out", dataset->work_folder),
         *spill = ct_asprintf("%s/spill", dataset->work_folder), line[32];
    fprintf(script,
            "SET memory_limit = '300MB'; SET threads = 2; SET preserve_insertion_order = false; "
            "SET partitioned_write_flush_threshold = 65536;\n"
            "SET VARIABLE batch_id = '%jd'; SET temp_directory = ",
            (intmax_t)(int64_t)rows->batch_id);
    ct_sql_text(script, spill);
    fputs(";\n.mode list\n.headers off\n", script);
    for (enum ct_table_name table = CT_TABLES; table-- > 0;) {
        if (!rows->counts[table])
            continue;
        if (table == CT_PROFILES || !ct_tables[table].is_partitioned)
            put_known_ids(script, dataset, table);
        put_new_rows(script, dataset, table);
        put_copy(script, dataset, table);
    }
    fputs("SELECT count(*) FROM new_profiles;\n", script);
    if (!ct_script_run(dataset->duckdb, script, output)) {
        remove_tree(dataset, dataset->work_folder, NULL);
        ct_fail("nothing of the last batch was added to %s", dataset->folder);
    }
    rewind(output);
    size_t added = fgets(line, sizeof line, output) ? strtoul(line, NULL, 10) : 0;
    fclose(output);
    if (added)
        mark_version(dataset);
    dataset->added += added;
    check_written(rename(output_folder, dataset->ready_folder) == 0, dataset->ready_folder);
    free(output_folder);
    free(spill);
    publish(dataset);
    ct_arena_free(&dataset->rows.arena);
    begin_batch(dataset);
}

void ct_dataset_close(struct ct_dataset *dataset)
{
    end_batch(dataset);
    remove_tree(dataset, dataset->work_folder, NULL);
    ct_arena_free(&dataset->rows.arena);
    close(dataset->lock);
    free(dataset->folder);
    free(dataset->work_folder);
    free(dataset->ready_folder);
}
