/* comptrace merge */
#include "cli/model/merge.h"

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/input/paths.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace merge [OPTION]... PROFILE...\n"
    "Adds profiles up into one, which does not depend on their order.\n" CT_INPUTS_HELP "\n"
    "  -o FILE            write to FILE, whole or not at all\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Examples:\n"
    "  comptrace merge -o fleet.json profiles/\n"
    "  find profiles -mtime -1 -name '*.json' | comptrace merge -o today.json -\n";

struct merger {
    comptrace_snapshot *sum;
    struct ct_symbolizer symbolizer;
};

static bool add_file(void *context, const char *path)
{
    struct merger *merger = context;
    comptrace_snapshot *part = ct_load(path);
    if (part)
        merger->sum = ct_merge(merger->sum, part, &merger->symbolizer);
    return part;
}

static int merge_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG, CT_OUTPUT_FLAG, CT_SYMBOL_FLAGS, { 0 } };
    struct merger merger = { 0 };
    const char *output = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));)
        if (!ct_read_symbol_flag(&merger.symbolizer.paths, flag))
            output = ct_flag_output();
    struct ct_input_counts counts = ct_visit_inputs(argv + optind, output, add_file, &merger);
    comptrace_snapshot *sum = ct_merge_finish(merger.sum, &merger.symbolizer);
    bool saved =
        ct_write_profile(sum, (struct ct_render_options){ .format = CT_FORMAT_JSON }, output);
    ct_snapshot_free(sum);
    ct_symbolizer_free(&merger.symbolizer);
    return saved && !counts.skipped ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_merge_subcommand = {
    .name = "merge",
    .purpose = "add many profiles up into one",
    .main = merge_main,
};
