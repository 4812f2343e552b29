#include "cli/engines/dataset/exporter.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/engines/dataset/dataset.h"
#include "cli/engines/dataset/duckdb.h"
#include "cli/formats/recording/reader.h"
#include "cli/input/load.h"
#include "cli/model/merge.h"

/* These bound the memory, ours and DuckDB's. */
enum { BATCH_ROWS = 500000, BATCH_IDS = 500000, BATCH_PARTITIONS = 24 };

struct exporter {
    struct ct_dataset dataset;
    struct ct_symbolizer *symbolizer;
};

/* A site is described after its first call, so a first pass reads the sites. */
static void add_calls(struct ct_rows *rows, uint64_t profile_id, const char *path)
{
    struct ct_recording sites, calls;
    struct ct_table ids = { 0 };
    for (ct_recording_open_or_fail(&sites, path); ct_recording_next_call(&sites);)
        continue;
    for (ct_recording_open_or_fail(&calls, path); ct_recording_next_call(&calls);) {
        struct ct_entry *entry =
            ct_intern(&sites.named->arena, &ids, &calls.call.site_id, sizeof calls.call.site_id);
        const struct ct_site *site =
            entry->value ? NULL : ct_recording_site(&sites, calls.call.site_id);
        if (site) {
            uint64_t *row_id = entry->value = ct_alloc(&sites.named->arena, sizeof *row_id);
            *row_id = ct_add_site_row(rows, &site->public);
        }
        ct_add_call_row(rows, profile_id, &calls.call, entry->value);
    }
    ct_recording_close(&sites);
    ct_recording_close(&calls);
}

static bool add_file(void *context, const char *path)
{
    struct exporter *exporter = context;
    struct ct_rows *rows = &exporter->dataset.rows;
    comptrace_snapshot *profile = ct_load(path);
    if (!profile)
        return false;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_recording = ct_is_recording(fd);
    close(fd);
    uint64_t id = ct_profile_id(profile);
    struct ct_symbolizer *symbolizer = is_recording ? NULL : exporter->symbolizer;
    profile = ct_symbolized(profile, symbolizer);
    if (ct_add_profile_rows(rows, profile, id) && is_recording)
        add_calls(rows, id, path);
    ct_snapshot_free(profile);
    if (rows->counts[CT_SITE_VALUES] + rows->counts[CT_CALLS] >= BATCH_ROWS ||
        rows->written.count >= BATCH_IDS || rows->partitions.count >= BATCH_PARTITIONS)
        ct_dataset_commit(&exporter->dataset);
    return true;
}

struct ct_export_counts ct_export(const char *folder, char *const *inputs, const char *duckdb,
                                  struct ct_symbolizer *symbolizer)
{
    struct exporter exporter = { .symbolizer = symbolizer };
    char *program = ct_find_duckdb(duckdb);
    ct_dataset_open(&exporter.dataset, folder, program);
    struct ct_export_counts counts = { .inputs =
                                           ct_visit_inputs(inputs, folder, add_file, &exporter) };
    ct_dataset_commit(&exporter.dataset);
    counts.added = exporter.dataset.added;
    ct_dataset_close(&exporter.dataset);
    free(program);
    return counts;
}
