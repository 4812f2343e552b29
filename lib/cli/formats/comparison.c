#include "cli/formats/comparison.h"

#include <math.h>
#include <string.h>

#include "cli/support/figures.h"
#include "cli/support/json_writer.h"
#include "cli/support/markdown.h"
#include "cli/support/print.h"

/* About three lines. */
enum { MAX_SITE_NAME = 222 };

static const struct {
    const char *key, *name;
    ct_unit_format *format;
} quantities[CT_QUANTITIES] = { { "calls", "calls", ct_format_count },
                                { "uncompressed_bytes", "uncompressed", ct_format_bytes },
                                { "compressed_bytes", "compressed", ct_format_bytes },
                                { "time_ns", "elapsed time", ct_format_time },
                                { "cpu_ns", "CPU time", ct_format_time },
                                { "ratio", "ratio", ct_format_ratio } };

static const char *const obstacles[] = { [CT_NEEDS_REPEATS] = "needs repeats",
                                         [CT_TOO_FEW_SAMPLES] = "too few samples",
                                         [CT_TABLE_WAS_FULL] = "table was full" };

static bool is_on_both_sides(const struct ct_comparison_row *row)
{
    return row->is_present[CT_OLD] && row->is_present[CT_NEW];
}

/* As a site of workers is, when their CPU time is in the calls that gave them work. */
static bool is_empty(const struct ct_comparison_row *row)
{
    const struct ct_difference *calls = &row->differences[CT_SUM_CALLS];
    return row->scope == CT_ONE_SITE && row->cost_ns + calls->old + calls->new == 0;
}

static const char *status_of(const struct ct_comparison_row *row)
{
    return !row->is_present[CT_OLD] ? "new" : !row->is_present[CT_NEW] ? "vanished" : "both";
}

/* A change, and its 95% interval. */
struct percentages {
    double change, low, high;
};

static struct percentages in_percent(const struct ct_difference *difference)
{
    double change = 100 * (difference->new / difference->old - 1);
    double margin = 100 * difference->margin / difference->old;
    return (struct percentages){ change, change - margin, change + margin };
}

static void put_difference(struct ct_json_writer *json, const char *key,
                           const struct ct_difference *difference)
{
    if (!difference->is_known) {
        ct_json_null(json, key);
        return;
    }
    struct percentages percent = in_percent(difference);
    bool is_tested = !difference->obstacle;
    ct_json_begin_object(json, key);
    ct_json_number(json, "old", difference->old);
    ct_json_number(json, "new", difference->new);
    ct_json_number(json, "change_percent", percent.change);
    ct_json_begin_array(json, "interval_percent");
    ct_json_number(json, NULL, is_tested ? percent.low : NAN);
    ct_json_number(json, NULL, is_tested ? percent.high : NAN);
    ct_json_end_array(json);
    ct_json_number(json, "p_value", is_tested ? difference->p_value : NAN);
    ct_json_number(json, "adjusted_p_value", is_tested ? difference->adjusted_p_value : NAN);
    ct_json_boolean(json, "significant", difference->is_significant);
    ct_json_boolean(json, "regression", difference->is_regression);
    ct_json_end_object(json);
}

static void put_rows(struct ct_json_writer *json, const struct ct_list *rows, bool of_sites)
{
    ct_json_begin_array(json, of_sites ? "sites" : "codecs");
    for (size_t i = 0; i < rows->count; i++) {
        const struct ct_comparison_row *row = rows->items[i];
        if ((row->scope == CT_ONE_SITE) != of_sites)
            continue;
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "codec", row->codec);
        ct_json_text(json, "direction", ct_direction_names[row->direction]);
        ct_json_text(json, "status", status_of(row));
        if (of_sites) {
            ct_json_text(json, "site", row->site_name);
            ct_json_boolean(json, "with_other_stacks", row->has_other_stacks);
            ct_json_text(json, "old_algorithm", row->algorithms[CT_OLD]);
            ct_json_text(json, "new_algorithm", row->algorithms[CT_NEW]);
        }
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            put_difference(json, quantities[quantity].key, &row->differences[quantity]);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

void ct_print_comparison_json(FILE *file, const struct ct_comparison *comparison)
{
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_INDENTED);
    ct_json_begin_object(json, NULL);
    ct_json_count(json, "old_runs", comparison->runs[CT_OLD]);
    ct_json_count(json, "new_runs", comparison->runs[CT_NEW]);
    ct_json_count(json, "regressions", comparison->regressions);
    ct_json_text(json, "judged_time", quantities[comparison->time].key);
    put_rows(json, &comparison->rows, false);
    put_rows(json, &comparison->rows, true);
    ct_json_end_object(json);
    ct_json_finish(json);
}

static void add_difference(struct ct_text_table *table, int quantity,
                           const struct ct_difference *difference)
{
    struct percentages percent = in_percent(difference);
    CT_TEXT_TABLE_ROW(table, quantities[quantity].name,
                      ct_figure(quantities[quantity].format, difference->old).text,
                      ct_figure(quantities[quantity].format, difference->new).text);
    if (!difference->is_significant || !isfinite(percent.change))
        ct_text_table_add(table, difference->is_significant ? "from 0" : "~");
    else
        ct_add_cell(table, "%+.*f%%", fabs(percent.change) < 0.1 ? 3 : 1, percent.change);
    if (difference->obstacle) {
        CT_TEXT_TABLE_ROW(table, obstacles[difference->obstacle], "", "");
        return;
    }
    if (difference->margin == 0 || !isfinite(percent.change))
        ct_text_table_add(table, difference->margin == 0 ? "exact" : "");
    else
        ct_add_cell(table, "%+.1f%% to %+.1f%%", percent.low, percent.high);
    ct_add_cell(table, difference->adjusted_p_value < 0.001 ? "<%.3f" : "%.3f",
                fmax(difference->adjusted_p_value, 0.001));
    ct_text_table_add(table, difference->is_regression ? "FAILS" : "");
}

/* Such as "zstd:3 → zstd:9 compress", or "lz4:1 compress, vanished". */
static void print_title(FILE *file, const struct ct_comparison_row *row)
{
    const char *before = row->algorithms[CT_OLD], *after = row->algorithms[CT_NEW];
    fputs(before ? before : after ? after : row->codec, file);
    if (before && after && strcmp(before, after) != 0)
        fprintf(file, " → %s", after);
    fprintf(file, " %s", ct_direction_names[row->direction]);
    if (!is_on_both_sides(row))
        fprintf(file, ", %s", status_of(row));
    if (row->has_other_stacks)
        fputs(", with the other stacks on its streams", file);
}

static void print_row(FILE *file, const struct ct_comparison *comparison,
                      const struct ct_comparison_row *row, bool as_markdown)
{
    fputs(as_markdown ? "\n**" : "\n", file);
    print_title(file, row);
    fputs(as_markdown ? "** " : "\n", file);
    if (as_markdown) {
        ct_print_markdown_text(file, row->site_name);
        fputs("\n\n", file);
    } else if (row->scope == CT_ONE_SITE) {
        ct_print_paragraph(file, 2, "%.*s%s", MAX_SITE_NAME, row->site_name,
                           strlen(row->site_name) > MAX_SITE_NAME ? "..." : "");
    }
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    CT_TEXT_TABLE_ROW(&table, "", "old", "new", "change", "95% interval", "p", "");
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
        if (row->differences[quantity].is_known && ct_is_judged(comparison, quantity))
            add_difference(&table, quantity, &row->differences[quantity]);
    (as_markdown ? ct_print_markdown_table : ct_print_table)(&table, file);
}

void ct_print_comparison_tables(FILE *file, const struct ct_comparison *comparison,
                                size_t max_unchanged, bool as_markdown)
{
    size_t unchanged = 0, significant = 0;
    fprintf(file, "%zu old %s against %zu new, by %s.\n", comparison->runs[CT_OLD],
            comparison->runs[CT_OLD] == 1 ? "run" : "runs", comparison->runs[CT_NEW],
            quantities[comparison->time].name);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_comparison_row *row = comparison->rows.items[i];
        if (is_empty(row))
            continue;
        size_t significant_here = 0;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            significant_here +=
                row->differences[quantity].is_significant && ct_is_judged(comparison, quantity);
        significant += significant_here;
        if (row->scope != CT_ONE_SITE || significant_here || !is_on_both_sides(row) ||
            unchanged++ < max_unchanged)
            print_row(file, comparison, row, as_markdown);
    }
    fputc('\n', file);
    if (unchanged > max_unchanged)
        fprintf(file, "Sites not shown, with no significant change: %zu.\n",
                unchanged - max_unchanged);
    ct_print_paragraph(file, 0,
                       "Significant changes: %zu. Each p is corrected for the number of "
                       "comparisons, and the intervals are not. "
                       "A site that is new or has vanished with no significant change may only "
                       "have been missed by the samples.",
                       significant);
    if (isfinite(comparison->regression_limit))
        fprintf(file, "Significant regressions above %g%%: %zu.\n",
                100 * comparison->regression_limit, comparison->regressions);
}
