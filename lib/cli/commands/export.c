/* comptrace export */
#include "cli/commands/duckdb_flag.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/dataset/exporter.h"
#include "cli/support/figures.h"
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

static int export_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_OUTPUT_FLAG, CT_DUCKDB_FLAG, CT_SYMBOL_FLAGS, { 0 }
    };
    struct ct_symbolizer symbolizer = { 0 };
    const char *folder = NULL, *duckdb = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            folder = optarg;
        else if (flag == CT_FLAG_DUCKDB)
            duckdb = optarg;
        else
            ct_read_symbol_flag(&symbolizer.paths, flag);
    }
    if (!folder)
        ct_fail("no dataset was named; try `comptrace export -o DIR PROFILE...`");
    struct ct_export_counts counts = ct_export(folder, argv + optind, duckdb, &symbolizer);
    ct_notice("added %s of %s profiles to %s%s", CT_NUMBER(counts.added),
              CT_NUMBER(counts.inputs.used), folder,
              counts.added < counts.inputs.used ? "; the rest were there already" : "");
    ct_symbolizer_free(&symbolizer);
    return counts.inputs.skipped ? CT_EXIT_BAD_INPUT : 0;
}

const struct ct_subcommand ct_export_subcommand = {
    .name = "export",
    .purpose = "add profiles and recordings to a Parquet dataset",
    .main = export_main,
};
