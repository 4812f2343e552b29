/* comptrace report */
#include <limits.h>
#include <string.h>

#include "cli/commands/filter_flags.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/formats/group_table.h"
#include "cli/formats/next_steps.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/model/filter.h"
#include "cli/model/missing_names.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"

static const char help[] =
    "Usage: comptrace report [OPTION]... PROFILE...\n"
    "Adds up saved profiles and live files, and prints the result. - is stdin.\n\n"
    "  --format FORMAT    text (the default), summary, json, folded, pprof or html\n"
    "  -o FILE            write to FILE, whole or not at all\n"
    "  --top N            text: the sites shown (default 10; 0 for all)\n"
    "  --frames N         text: the lines of each stack (default 12); text and\n"
    "                     folded: 0 shows every frame, the runtime's too\n"
    "  --value VALUE      folded: cpu (the default) or time (elapsed), in ns; calls;\n"
    "                     or uncompressed or compressed, in bytes\n" CT_FILTER_FLAGS_HELP
    "  --group-by KEYS    text, json: a table in place of the sites. KEYS is a list\n"
    "                     from caller, codec, direction, program, process, thread,\n"
    "                     function, file, line, level, size, label, label:KEY, tag\n"
    "                     and tag:KEY\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Examples:\n"
    "  comptrace report --codec zstd --group-by level,label:tenant comptrace.json\n"
    "  comptrace report --format folded comptrace.json | flamegraph.pl > flame.svg\n";

/* In the order of enum ct_sum. */
static const char *const value_names[] = { "calls", "uncompressed", "compressed",
                                           "time",  "cpu",          NULL };

enum { FLAG_FORMAT = 0x100, FLAG_TOP, FLAG_FRAMES, FLAG_VALUE, FLAG_GROUP_BY };

struct request {
    struct ct_render_options render;
    const char *output;
    struct ct_symbolizer symbolizer;
    struct ct_filter filter;
    struct ct_grouping grouping;
};

/* Cuts the list up, and keeps pointers into it. */
static void read_group_keys(struct ct_grouping *grouping, char *list)
{
    for (const char *name; (name = strsep(&list, ","));) {
        if (!ct_is_group_key(name))
            ct_fail("--group-by '%s' is not allowed; expected %s, label:KEY or tag:KEY", name,
                    ct_join_words(ct_group_key_names, ", ").text);
        if (grouping->count == CT_GROUP_KEY_LIMIT)
            ct_fail("--group-by takes up to %d keys", CT_GROUP_KEY_LIMIT);
        grouping->keys[grouping->count++] = name;
    }
}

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
            request->render.format = (enum ct_format)ct_flag_word("--format", ct_format_names);
        else if (flag == FLAG_VALUE)
            request->render.folded_value = (enum ct_sum)ct_flag_word("--value", value_names);
        else if (flag == FLAG_TOP)
            request->render.style.site_limit = ct_flag_count("--top", 0, INT_MAX);
        else if (flag == FLAG_FRAMES)
            request->render.style.frame_limit = ct_flag_count("--frames", 0, INT_MAX);
        else if (flag == FLAG_GROUP_BY)
            read_group_keys(&request->grouping, optarg);
        else if (!ct_read_symbol_flag(&request->symbolizer.paths, flag))
            ct_read_filter_flag(&request->filter, flag);
    }
    if (optind == argc)
        ct_fail("no profile was named; try `comptrace report comptrace.json`");
    if (request->grouping.count && request->render.format > CT_FORMAT_JSON)
        ct_fail("--group-by gives text or json, not %s", ct_format_names[request->render.format]);
}

static bool write_report(comptrace_snapshot *snapshot, const struct request *request)
{
    const struct ct_grouping *grouping = &request->grouping;
    if (!grouping->count)
        return ct_write_profile(snapshot, request->render, request->output);
    for (size_t k = 0; k < grouping->count; k++) {
        const char *explanation = ct_explain_missing_key(snapshot, grouping->keys[k]);
        if (explanation)
            ct_notice("%s", explanation);
    }
    struct ct_list rows = ct_group_sites(snapshot, grouping);
    struct ct_output output;
    FILE *file = ct_output_begin(&output);
    if (request->render.format == CT_FORMAT_JSON)
        ct_print_groups_json(file, &rows, grouping);
    else
        ct_print_groups_text(file, &rows, grouping, request->render.style.site_limit);
    return ct_output_finish(&output, request->output);
}

static int report_main(int argc, char **argv)
{
    struct request request = { .render = { .style = CT_USUAL_STYLE, .folded_value = CT_SUM_CPU } };
    read_request(&request, argc, argv);
    comptrace_snapshot *sum = ct_groups_by_tag(&request.grouping)
                                  ? ct_load_merged_by_tags(argv + optind, &request.symbolizer)
                                  : ct_load_merged(argv + optind, &request.symbolizer);
    if (sum)
        ct_filter_apply(&request.filter, sum);
    bool is_summary = request.render.format == CT_FORMAT_SUMMARY;
    if (sum && (request.render.format == CT_FORMAT_TEXT || is_summary) && !request.grouping.count)
        ct_advise_on_debug_files(sum, &request.symbolizer);
    if (sum && is_summary) {
        request.render.style.width = CT_SUMMARY_WIDTH;
        request.render.steps =
            ct_next_steps(&sum->arena, sum, argv + optind, (struct ct_origin){ 0 });
    }
    bool done = sum && write_report(sum, &request);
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
