/* comptrace report */
#include <limits.h>
#include <unistd.h>

#include "cli/commands/filter_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/formats/groups.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/model/filter.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"

static const char help[] =
    "Usage: comptrace report [OPTION]... PROFILE...\n"
    "Adds up saved profiles and live files, and prints the result. - is stdin.\n\n"
    "  --format FORMAT    text (the default), json, folded, pprof or html\n"
    "  -o FILE            write to FILE, whole or not at all\n"
    "  --top N            text: the sites shown (default 10; 0 for all)\n"
    "  --frames N         text: the frames shown of each (default 12; 0 for all)\n"
    "  --value VALUE      folded: time (the default, in ns), calls, uncompressed or\n"
    "                     compressed (in bytes)\n" CT_FILTER_FLAGS_HELP
    "  --group-by KEYS    text, json: a table in place of the sites. KEYS is a list\n"
    "                     from codec, direction, program, function, level, size,\n"
    "                     label and label:KEY\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Examples:\n"
    "  comptrace report --codec zstd --group-by level,label:tenant comptrace.json\n"
    "  comptrace report --format folded comptrace.json | flamegraph.pl > flame.svg\n";

/* In the order of enum ct_sum. */
static const char *const value_names[] = { "calls", "uncompressed", "compressed", "time", NULL };

enum { FLAG_FORMAT = 0x100, FLAG_TOP, FLAG_FRAMES, FLAG_VALUE, FLAG_GROUP_BY };

struct request {
    struct ct_render_options how;
    const char *output;
    struct ct_symbolizer symbolizer;
    struct ct_filter filter;
    struct ct_grouping grouping;
};

static void read_request(struct request *request, int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG,
        CT_OUTPUT_FLAG,
        CT_FLAG("format", FLAG_FORMAT),
        CT_FLAG("top", FLAG_TOP),
        CT_FLAG("frames", FLAG_FRAMES),
        CT_FLAG("value", FLAG_VALUE),
        CT_FLAG("group-by", FLAG_GROUP_BY),
        CT_FILTER_FLAGS,
        CT_SYMBOL_FLAGS,
        { 0 },
    };
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            request->output = ct_flag_output();
        else if (flag == FLAG_FORMAT)
            request->how.format = (enum ct_format)ct_flag_word("--format", ct_format_names);
        else if (flag == FLAG_VALUE)
            request->how.folded_value = (enum ct_sum)ct_flag_word("--value", value_names);
        else if (flag == FLAG_TOP)
            request->how.style.site_limit = ct_flag_count("--top", 0, INT_MAX);
        else if (flag == FLAG_FRAMES)
            request->how.style.frame_limit = ct_flag_count("--frames", 0, INT_MAX);
        else if (flag == FLAG_GROUP_BY)
            ct_take_grouping(&request->grouping, optarg);
        else if (!ct_read_symbol_flag(&request->symbolizer.paths, flag))
            ct_read_filter_flag(&request->filter, flag);
    }
    if (optind == argc)
        ct_fail("no profile was named; try `comptrace report comptrace.json`");
    if (request->grouping.count && request->how.format > CT_FORMAT_JSON)
        ct_fail("--group-by gives text or json, not %s", ct_format_names[request->how.format]);
}

static bool present(comptrace_snapshot *snapshot, const struct request *request)
{
    if (request->grouping.count)
        return ct_show_groups(snapshot, &request->grouping, request->how, request->output);
    return ct_check_write(request->output
                              ? ct_render_to_file(snapshot, request->how, request->output)
                              : ct_render_to_fd(snapshot, request->how, STDOUT_FILENO),
                          request->output);
}

static int report_main(int argc, char **argv)
{
    struct request request = { .how = { CT_FORMAT_TEXT, CT_USUAL_STYLE, CT_SUM_TIME } };
    read_request(&request, argc, argv);
    comptrace_snapshot *sum = ct_load_merged(argv + optind, &request.symbolizer);
    if (sum)
        ct_filter_apply(&request.filter, sum);
    bool done = sum && present(sum, &request);
    ct_snapshot_free(sum);
    ct_symbolizer_free(&request.symbolizer);
    ct_filter_free(&request.filter);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_report_subcommand = {
    .name = "report",
    .purpose = "print saved profiles or live files as text, JSON, pprof or HTML",
    .main = report_main,
};
