/* comptrace export */
#include <fcntl.h>
#include <unistd.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/dataset/dataset.h"
#include "cli/engines/dataset/duckdb.h"
#include "cli/formats/recording/reader.h"
#include "cli/input/load.h"
#include "cli/input/paths.h"
#include "cli/model/merge.h"
#include "cli/support/figures.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace export [OPTION]... -o DIR PROFILE...\n"
    "Adds profiles and recordings, without their payloads, to a Parquet dataset.\n"
    "Nothing that is there is rewritten, and a profile that is there is left out.\n" CT_INPUTS_HELP
    "\n"
    "  -o DIR             the dataset; made if it is not there\n" CT_DUCKDB_FLAG_HELP
        CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace export -o fleet profiles/ && comptrace query fleet\n";

/* These bound the memory, ours and DuckDB's. */
enum { BATCH_ROWS = 500000, BATCH_IDS = 500000, BATCH_PARTITIONS = 24 };

struct exporter {
    struct ct_dataset dataset;
    struct ct_symbolizer symbolizer;
};

/* The file has just been read whole, so its sites are known and it is sound. */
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
        if (site)
            *(uint64_t *)(entry->value = ct_alloc(&sites.named->arena, sizeof(uint64_t))) =
                ct_add_site_row(rows, &site->public);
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
    struct ct_symbolizer *symbolizer = is_recording ? NULL : &exporter->symbolizer;
    profile = ct_symbolized(profile, symbolizer);
    if (ct_add_profile_rows(rows, profile, id) && is_recording)
        add_calls(rows, id, path);
    ct_snapshot_free(profile);
    if (rows->counts[CT_SITE_VALUES] + rows->counts[CT_CALLS] >= BATCH_ROWS ||
        rows->written.count >= BATCH_IDS || rows->partitions.count >= BATCH_PARTITIONS)
        ct_dataset_commit(&exporter->dataset);
    return true;
}

static int export_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_OUTPUT_FLAG, CT_DUCKDB_FLAG, CT_SYMBOL_FLAGS, { 0 }
    };
    struct exporter exporter = { 0 };
    const char *folder = NULL, *named = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));)
        if (!ct_read_symbol_flag(&exporter.symbolizer.paths, flag))
            *(flag == 'o' ? &folder : &named) = optarg;
    if (!folder)
        ct_fail("no dataset was named; try `comptrace export -o DIR PROFILE...`");
    char *duckdb = ct_find_duckdb(named);
    ct_dataset_open(&exporter.dataset, folder, duckdb);
    struct ct_input_counts counts = ct_visit_inputs(argv + optind, folder, add_file, &exporter);
    ct_dataset_commit(&exporter.dataset);
    ct_error("added %s of %s profiles to %s%s", CT_NUMBER(exporter.dataset.added),
             CT_NUMBER(counts.used), folder,
             exporter.dataset.added < counts.used ? "; the rest were there already" : "");
    ct_dataset_close(&exporter.dataset);
    ct_symbolizer_free(&exporter.symbolizer);
    free(duckdb);
    return counts.skipped ? CT_EXIT_BAD_INPUT : 0;
}

const struct ct_subcommand ct_export_subcommand = {
    .name = "export",
    .purpose = "add profiles and recordings to a Parquet dataset",
    .main = export_main,
};
