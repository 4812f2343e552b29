/* comptrace diff */
#include <limits.h>
#include <math.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/comparison/comparer.h"
#include "cli/formats/comparison/json.h"
#include "cli/formats/comparison/tables.h"
#include "cli/formats/comparison/words.h"
#include "cli/formats/pages/diff_page.h"
#include "cli/support/exit_status.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"

static const char help[] =
    "Usage: comptrace diff [OPTION]... OLD NEW\n"
    "Says whether a change helped, and shows each site, old beside new. Either side\n"
    "may be a folder of repeated runs. Time is proven, and can fail, only if both\n"
    "are. It is CPU time, or elapsed time if any run lacks that.\n\n"
    "  --fail-above PERCENT  exit 1 if something is significantly worse by more\n"
    "  --judge WHAT          what may fail: all (the default), time, ratio,\n"
    "                        time-per-byte, or per-byte for the last two\n"
    "  --format FORMAT       text (the default), markdown, json, or html with a flame graph\n"
    "  --details             every figure of each row, with its interval\n"
    "  --top N               the sites shown beside those that changed (default 5)\n"
    "  -o FILE               write to FILE, whole or not at all\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Examples:\n"
    "  comptrace diff zstd.json lz4.json\n"
    "  comptrace diff --fail-above 2 --judge per-byte --format markdown before/ after/\n";

enum { FLAG_FAIL_ABOVE = 0x100, FLAG_JUDGE, FLAG_FORMAT, FLAG_DETAILS, FLAG_TOP };
enum format { TEXT, MARKDOWN, JSON, HTML };

static int diff_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("fail-above", FLAG_FAIL_ABOVE),
                                           CT_FLAG("judge", FLAG_JUDGE),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           CT_SWITCH_FLAG("details", FLAG_DETAILS),
                                           CT_FLAG("top", FLAG_TOP),
                                           CT_SYMBOL_FLAGS,
                                           { 0 } };
    static const char *const formats[] = { "text", "markdown", "json", "html", NULL };
    struct ct_symbolizer symbolizer = { 0 };
    struct ct_limit limit = { .worsening = INFINITY };
    struct ct_comparison_style style = { .top = 5 };
    int format = TEXT;
    const char *path = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            path = ct_flag_output();
        else if (flag == FLAG_FAIL_ABOVE)
            limit.worsening = ct_flag_number("--fail-above", 0, 1e6) / 100;
        else if (flag == FLAG_JUDGE)
            limit.criterion = (enum ct_criterion)ct_flag_word("--judge", ct_criterion_names);
        else if (flag == FLAG_DETAILS)
            style.has_details = true;
        else if (flag == FLAG_FORMAT)
            format = ct_flag_word("--format", formats);
        else if (flag == FLAG_TOP)
            style.top = ct_flag_count("--top", 0, INT_MAX);
        else
            ct_read_symbol_flag(&symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 2, 2, "OLD NEW");
    if (limit.criterion != CT_JUDGE_ALL && !isfinite(limit.worsening)) {
        ct_error("--judge needs --fail-above");
        return CT_EXIT_BAD_INPUT;
    }
    style.is_markdown = format == MARKDOWN;
    struct ct_runs runs = { 0 };
    ct_load_runs(&runs, CT_OLD, argv[optind], path, &symbolizer);
    ct_load_runs(&runs, CT_NEW, argv[optind + 1], path, &symbolizer);
    struct ct_comparison comparison = ct_compare(&runs, limit);
    struct ct_output output;
    FILE *file = ct_output_begin(&output);
    if (format == JSON)
        ct_print_comparison_json(file, &comparison);
    else if (format == HTML)
        ct_print_diff_page(file, &comparison, style, argv + optind);
    else
        ct_print_comparison_tables(file, &comparison, style);
    ct_arena_free(&runs.arena);
    ct_symbolizer_free(&symbolizer);
    if (!ct_output_finish(&output, path))
        return CT_EXIT_BAD_INPUT;
    return comparison.regressions ? CT_EXIT_FAILED_CHECK : 0;
}

const struct ct_subcommand ct_diff_subcommand = {
    .name = "diff",
    .purpose = "compare profiles, and say whether a change helped",
    .main = diff_main,
};
