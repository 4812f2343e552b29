/* comptrace diff */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/comparison/comparison.h"
#include "cli/input/load.h"
#include "cli/input/paths.h"
#include "cli/support/figures.h"
#include "cli/support/json_output.h"
#include "cli/support/markdown.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"

static const char help[] =
    "Usage: comptrace diff [OPTION]... OLD NEW\n"
    "Compares two profiles by codec and by site. Either may be a folder of repeated\n"
    "runs, and time is judged only if both are. ~ marks a change that may be chance.\n\n"
    "  --fail-above PERCENT  exit 1 if something is significantly worse by more\n"
    "  --format FORMAT       text (the default), markdown or json\n"
    "  --top N               the sites shown beside those that changed (default 5)\n"
    "  -o FILE               write to FILE, whole or not at all\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace diff --fail-above 2 --format markdown before/ after/\n";

enum { FLAG_FAIL_ABOVE = 0x100, FLAG_FORMAT, FLAG_TOP, PLACE_WIDTH = 74 };
enum format { TEXT, MARKDOWN, JSON };
/* A site below this share of both time and bytes cannot fail the check. */
#define SMALL_SITE 0.01

static const struct {
    const char *key, *name;
    ct_unit_format *format;
} quantities[CT_QUANTITIES] = { { "calls", "calls", ct_format_count },
                                { "uncompressed_bytes", "uncompressed", ct_format_bytes },
                                { "compressed_bytes", "compressed", ct_format_bytes },
                                { "time_ns", "time", ct_format_time },
                                { "ratio", "ratio", ct_format_ratio } };

struct diff {
    struct ct_comparison comparison;
    struct ct_symbolizer symbolizer;
    int side;
    enum format format;
    size_t top;
    double limit; /* infinite without --fail-above */
    double all[CT_ESTIMATES];
};

static bool add_run(void *context, const char *path)
{
    struct diff *diff = context;
    comptrace_snapshot *run = ct_load_merged((char *[]){ (char *)path, NULL }, &diff->symbolizer);
    if (!run)
        exit(CT_EXIT_BAD_INPUT);
    ct_comparison_add(&diff->comparison, diff->side, run);
    ct_snapshot_free(run);
    return true;
}

static const char *status_of(const struct ct_row *row)
{
    return !row->is_present[0] ? "new" : !row->is_present[1] ? "vanished" : "both";
}

static bool is_regression(const struct diff *diff, const struct ct_row *row, int quantity)
{
    const struct ct_change *change = &row->changes[quantity];
    bool matters =
        row->kind != CT_ONE_SITE ||
        row->changes[CT_SUM_TIME].new > SMALL_SITE * diff->all[CT_SUM_TIME] ||
        row->changes[CT_SUM_UNCOMPRESSED].new > SMALL_SITE * diff->all[CT_SUM_UNCOMPRESSED];
    double worsening =
        (quantity == CT_RATIO_QUANTITY ? change->old - change->new : change->new - change->old) /
        change->old;
    return matters && change->is_significant && row->is_present[0] && row->is_present[1] &&
           worsening > diff->limit;
}

static size_t count_regressions(const struct diff *diff)
{
    size_t count = 0;
    for (size_t i = 0; i < diff->comparison.rows.count; i++)
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            count += is_regression(diff, diff->comparison.rows.items[i], quantity);
    return count;
}

static json_t *change_json(const struct diff *diff, const struct ct_row *row, int quantity)
{
    const struct ct_change *change = &row->changes[quantity];
    if (!change->is_known)
        return json_null();
    double percent = 100 * (change->new / change->old - 1),
           margin = 100 * change->margin / change->old;
    return json_pack("{so so so s[oo] so so sb sb}", "old", ct_jansson_number(true, change->old),
                     "new", ct_jansson_number(true, change->new), "change_percent",
                     ct_jansson_number(true, percent), "interval_percent",
                     ct_jansson_number(change->is_judged, percent - margin),
                     ct_jansson_number(change->is_judged, percent + margin), "p_value",
                     ct_jansson_number(change->is_judged, change->p_value), "adjusted_p_value",
                     ct_jansson_number(change->is_judged, change->adjusted_p_value), "significant",
                     change->is_significant, "regression", is_regression(diff, row, quantity));
}

static void print_json(FILE *file, const struct diff *diff)
{
    const struct ct_comparison *comparison = &diff->comparison;
    json_t *codecs = json_array(), *sites = json_array();
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_row *row = comparison->rows.items[i];
        json_t *object = json_pack("{ss ss ss}", "codec", row->codec, "direction",
                                   ct_direction_names[row->direction], "status", status_of(row));
        if (row->kind == CT_ONE_SITE)
            json_object_update_new(object,
                                   json_pack("{so ss? ss?}", "site", ct_jansson_text(row->place),
                                             "old_algorithm", row->algorithms[0], "new_algorithm",
                                             row->algorithms[1]));
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            json_object_set_new(object, quantities[quantity].key, change_json(diff, row, quantity));
        json_array_append_new(row->kind == CT_ONE_SITE ? sites : codecs, object);
    }
    ct_json_print(file,
                  json_pack("{sI sI sI so so}", "old_runs", (json_int_t)comparison->runs[0],
                            "new_runs", (json_int_t)comparison->runs[1], "regressions",
                            (json_int_t)count_regressions(diff), "codecs", codecs, "sites", sites));
}

static void add_change(struct ct_text_table *table, const struct diff *diff,
                       const struct ct_row *row, int quantity)
{
    const struct ct_change *change = &row->changes[quantity];
    double percent = 100 * (change->new / change->old - 1),
           margin = 100 * change->margin / change->old;
    CT_TEXT_TABLE_ROW(table, quantities[quantity].name,
                      ct_figure(quantities[quantity].format, change->old).text,
                      ct_figure(quantities[quantity].format, change->new).text);
    if (!change->is_significant || !isfinite(percent))
        CT_TEXT_TABLE_ROW(table, change->is_significant ? "from 0" : "~");
    else
        ct_add_cell(table, "%+.*f%%", fabs(percent) < 0.1 ? 3 : 1, percent);
    if (!change->is_judged) {
        CT_TEXT_TABLE_ROW(table, quantity == CT_SUM_TIME ? "needs repeats" : "too few samples", "",
                          "");
        return;
    }
    if (change->margin == 0 || !isfinite(percent))
        CT_TEXT_TABLE_ROW(table, change->margin == 0 ? "exact" : "");
    else
        ct_add_cell(table, "%+.1f%% to %+.1f%%", percent - margin, percent + margin);
    ct_add_cell(table, change->adjusted_p_value < 0.001 ? "<%.3f" : "%.3f",
                fmax(change->adjusted_p_value, 0.001));
    CT_TEXT_TABLE_ROW(table, is_regression(diff, row, quantity) ? "FAILS" : "");
}

static void print_row(FILE *file, const struct diff *diff, const struct ct_row *row)
{
    const char *old = row->algorithms[0], *new = row->algorithms[1];
    bool differs = old && new &&strcmp(old, new) != 0,
         is_in_both = row->is_present[0] && row->is_present[1];
    char *title =
        ct_asprintf("%s%s%s %s%s%s",
                    old   ? old
                    : new ? new
                          : row->codec,
                    differs ? " → " : "", differs ? new : "", ct_direction_names[row->direction],
                    is_in_both ? "" : ", ", is_in_both ? "" : status_of(row));
    if (diff->format == MARKDOWN) {
        fprintf(file, "\n**%s** ", title);
        ct_print_markdown_text(file, row->kind == CT_ONE_SITE ? row->place : "");
        fputs("\n\n", file);
    } else {
        fprintf(file, "\n%s\n", title);
        if (row->kind == CT_ONE_SITE)
            ct_print_paragraph(file, 2, "%.*s%s", 3 * PLACE_WIDTH, row->place,
                               strlen(row->place) > 3 * (size_t)PLACE_WIDTH ? "..." : "");
    }
    free(title);
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    CT_TEXT_TABLE_ROW(&table, "", "old", "new", "change", "95% interval", "p", "");
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
        if (row->changes[quantity].is_known)
            add_change(&table, diff, row, quantity);
    (diff->format == MARKDOWN ? ct_print_markdown_table : ct_print_table)(&table, file);
}

static void print_tables(FILE *file, const struct diff *diff)
{
    const struct ct_comparison *comparison = &diff->comparison;
    size_t plain = 0, significant = 0;
    fprintf(file, "%zu old %s against %zu new.\n", comparison->runs[0],
            comparison->runs[0] == 1 ? "run" : "runs", comparison->runs[1]);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_row *row = comparison->rows.items[i];
        size_t before = significant;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            significant += row->changes[quantity].is_significant;
        if (row->kind != CT_ONE_SITE || significant > before || !row->is_present[0] ||
            !row->is_present[1] || plain++ < diff->top)
            print_row(file, diff, row);
    }
    fputc('\n', file);
    if (plain > diff->top)
        fprintf(file, "Sites not shown, with no significant change: %zu.\n", plain - diff->top);
    ct_print_paragraph(file, 0,
                       "Significant changes: %zu. Each p is corrected for the number of "
                       "comparisons, and the intervals are not. "
                       "A site that is new or has vanished with no significant change may only "
                       "have been missed by the samples.",
                       significant);
    if (isfinite(diff->limit))
        fprintf(file, "Significant regressions above %g%%: %zu.\n", 100 * diff->limit,
                count_regressions(diff));
}

static int diff_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("fail-above", FLAG_FAIL_ABOVE),
                                           CT_FLAG("format", FLAG_FORMAT),
                                           CT_FLAG("top", FLAG_TOP),
                                           CT_SYMBOL_FLAGS,
                                           { 0 } };
    static const char *const formats[] = { "text", "markdown", "json", NULL };
    struct diff diff = { .top = 5, .limit = INFINITY };
    const char *path = NULL;
    for (int flag; (flag = ct_next_flag(argc, argv, ":ho:", flags, help));) {
        if (flag == 'o')
            path = ct_flag_output();
        else if (flag == FLAG_FAIL_ABOVE)
            diff.limit = ct_flag_number("--fail-above", 0, 1e6) / 100;
        else if (flag == FLAG_FORMAT)
            diff.format = (enum format)ct_flag_word("--format", formats);
        else if (flag == FLAG_TOP)
            diff.top = ct_flag_count("--top", 0, INT_MAX) ? strtoul(optarg, NULL, 10) : SIZE_MAX;
        else
            ct_read_symbol_flag(&diff.symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 2, 2, "OLD NEW");
    for (diff.side = 0; diff.side < 2; diff.side++) {
        char *name = argv[optind + diff.side];
        struct stat status;
        if (stat(name, &status) != 0 || !S_ISDIR(status.st_mode))
            add_run(&diff, name);
        else if (ct_visit_inputs((char *[]){ name, NULL }, path, add_run, &diff).skipped)
            exit(CT_EXIT_BAD_INPUT);
    }
    ct_comparison_finish(&diff.comparison);
    for (size_t i = 0; i < diff.comparison.rows.count; i++) {
        const struct ct_row *row = diff.comparison.rows.items[i];
        for (int quantity = 0; quantity < CT_ESTIMATES && row->kind == CT_ONE_CODEC; quantity++)
            diff.all[quantity] += row->changes[quantity].new;
    }
    struct ct_output output;
    (diff.format == JSON ? print_json : print_tables)(ct_output_begin(&output), &diff);
    int status = !ct_output_finish(&output, path) ? CT_EXIT_BAD_INPUT
                 : count_regressions(&diff)       ? CT_EXIT_FAILED_CHECK
                                                  : 0;
    ct_arena_free(&diff.comparison.arena);
    ct_symbolizer_free(&diff.symbolizer);
    return status;
}

const struct ct_subcommand ct_diff_subcommand = {
    .name = "diff",
    .purpose = "compare profiles, and say which changes are significant",
    .main = diff_main,
};
