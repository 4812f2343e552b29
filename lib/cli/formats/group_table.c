#include "cli/formats/group_table.h"

#include <math.h>
#include <string.h>

#include "base/maths.h"
#include "cli/support/figures.h"
#include "cli/support/json_writer.h"
#include "cli/support/print.h"
#include "export/json.h"
#include "export/terminal.h"

/* `cpu_ns` is null unless all of it is CPU time, and the rest if any of it was scanned. */
static bool is_known(const struct ct_site *sum, enum ct_sum quantity)
{
    if (quantity == CT_SUM_CPU)
        return sum->partly_cpu && !sum->partly_elapsed;
    if (sum->partly_scanned)
        return false;
    return quantity != CT_SUM_TIME || sum->figures.sums[CT_SUM_TIME] > 0 || !sum->partly_untimed;
}

static void print_json_row(struct ct_json_writer *json, const struct ct_grouping_row *row,
                           const struct ct_grouping *grouping)
{
    const struct ct_site *sum = &row->group.sum;
    const double *sums = sum->figures.sums;
    ct_json_begin_object(json, NULL);
    for (size_t k = 0; k < grouping->count; k++)
        ct_json_text(json, grouping->keys[k], row->values[k]);
    ct_json_count(json, "samples", sum->figures.samples);
    for (enum ct_sum each = 0; each < CT_ESTIMATES; each++)
        ct_json_number(json, ct_sum_names[each], is_known(sum, each) ? sums[each] : NAN);
    ct_json_begin_object(json, "stderr");
    for (enum ct_sum each = 0; each < CT_ESTIMATES; each++)
        ct_json_number(json, ct_sum_names[each],
                       is_known(sum, each) ? ct_sqrt(ct_site_variance(sum, each)) : NAN);
    ct_json_end_object(json);
    ct_json_number(json, "ratio", sum->public.ratio > 0 ? sum->public.ratio : NAN);
    ct_json_end_object(json);
}

void ct_print_groups_json(FILE *file, const struct ct_list *rows,
                          const struct ct_grouping *grouping)
{
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_INDENTED);
    ct_json_begin_object(json, NULL);
    ct_json_begin_array(json, "groups");
    for (size_t i = 0; i < rows->count; i++)
        print_json_row(json, rows->items[i], grouping);
    ct_json_end_array(json);
    ct_json_end_object(json);
    ct_json_finish(json);
}

static void add_estimate(struct ct_text_table *table, const struct ct_group *group,
                         struct comptrace_estimate estimate, ct_unit_format *format)
{
    if (ct_is_only_scanned(&group->sum))
        CT_TEXT_TABLE_ROW(table, "-");
    else
        ct_add_cell(table, "%s%s%s", group->sum.partly_scanned ? ">" : "",
                    ct_is_rough(group, estimate) ? "~" : "",
                    ct_figure(format, estimate.value).text);
}

void ct_print_groups_text(FILE *file, const struct ct_list *rows,
                          const struct ct_grouping *grouping, size_t limit)
{
    if (!rows->count) {
        fputs("There are no sites to group. Without --group-by, the report says why.\n", file);
        return;
    }
    static const char figure_columns[] = "rrrrrrr";
    char alignment[CT_GROUP_KEY_LIMIT + sizeof figure_columns];
    memset(alignment, 'l', grouping->count);
    memcpy(alignment + grouping->count, figure_columns, sizeof figure_columns);
    struct ct_text_table table = { .alignment = alignment, .width = CT_WIDEST_TERMINAL / 2 };
    for (size_t k = 0; k < grouping->count; k++)
        CT_TEXT_TABLE_ROW(&table, grouping->keys[k]);
    struct ct_site all = { 0 };
    for (size_t i = 0; i < rows->count; i++)
        ct_site_add(&all, rows->items[i]);
    double all_time = all.figures.sums[CT_SUM_CPU];
    CT_TEXT_TABLE_ROW(&table, "share", "time", "±", "calls", "uncompressed", "compressed", "ratio");
    size_t shown = limit ? CT_MIN(limit, rows->count) : rows->count;
    for (size_t i = 0; i < shown; i++) {
        const struct ct_grouping_row *row = rows->items[i];
        const struct comptrace_site *sum = &row->group.sum.public;
        for (size_t k = 0; k < grouping->count; k++)
            CT_TEXT_TABLE_ROW(&table, row->values[k] ? row->values[k] : "-");
        if (sum->cpu_ns.value > 0) {
            CT_TEXT_TABLE_ROW(&table, CT_PERCENT(sum->cpu_ns.value / all_time));
            ct_add_cell(&table, "%s%s%s", row->group.sum.partly_untimed ? ">" : "",
                        ct_is_rough(&row->group, sum->cpu_ns) ? "~" : "",
                        CT_TIME(sum->cpu_ns.value));
            CT_TEXT_TABLE_ROW(
                &table, CT_PERCENT(CT_95_PERCENT * sum->cpu_ns.standard_error / sum->cpu_ns.value));
        } else {
            CT_TEXT_TABLE_ROW(&table, "-", "unknown", "-");
        }
        add_estimate(&table, &row->group, sum->calls, ct_format_count);
        add_estimate(&table, &row->group, sum->uncompressed_bytes, ct_format_bytes);
        add_estimate(&table, &row->group, sum->compressed_bytes, ct_format_bytes);
        CT_TEXT_TABLE_ROW(&table, sum->ratio > 0 ? CT_RATIO(sum->ratio) : "-");
    }
    ct_print_table(&table, file);
    if (shown < rows->count)
        fprintf(file, "Not shown: %zu more. `--top 0` lists all.\n", rows->count - shown);
    fputc('\n', file);
    ct_print_paragraph(file, 0,
                       "These are estimates from the samples. The time is %s, ± is its 95%% "
                       "interval, and ~ marks a rough figure.%s",
                       ct_time_name(&all),
                       all.partly_scanned ? " A scan has no calls or bytes." : "");
}
