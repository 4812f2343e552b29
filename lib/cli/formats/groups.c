#include "cli/formats/groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/maths.h"
#include "cli/model/frame_names.h"
#include "cli/support/figures.h"
#include "cli/support/json_writer.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/output.h"
#include "cli/support/print.h"
#include "export/json.h"
#include "snapshot/summary.h"

enum key { CODEC, DIRECTION, PROGRAM, FUNCTION, LEVEL, SIZE, LABEL };
static const char *const key_names[] = { "codec", "direction", "program", "function",
                                         "level", "size",      "label",   NULL };

struct row {
    struct ct_group group;
    const char *values[CT_GROUP_KEY_LIMIT]; /* NULL where a site has none */
};

static int key_of(const char *name)
{
    int key = ct_word_index(key_names, name, strcspn(name, ":"));
    return key == LABEL || !strchr(name, ':') ? key : -1;
}

void ct_take_grouping(struct ct_grouping *grouping, char *list)
{
    for (const char *name; (name = strsep(&list, ","));) {
        if (key_of(name) < 0)
            ct_fail("--group-by '%s' is not allowed; expected codec, direction, program, function, "
                    "level, size, label or label:KEY",
                    name);
        if (grouping->count == CT_GROUP_KEY_LIMIT)
            ct_fail("--group-by takes up to %d keys", CT_GROUP_KEY_LIMIT);
        grouping->keys[grouping->count++] = name;
    }
}

/* A site's time is not kept by size, so the whole site goes by its typical call. */
static void describe_size(struct ct_text *text, const struct comptrace_site *site)
{
    double calls = 0;
    for (size_t bucket = 0; bucket < COMPTRACE_SIZE_BUCKETS; bucket++)
        calls += site->call_sizes[bucket];
    size_t median = 0;
    for (double below = 0;
         median < COMPTRACE_SIZE_BUCKETS - 1 && (below += site->call_sizes[median]) < calls / 2;)
        median++;
    if (calls <= 0)
        return;
    ct_text_add(text, median < COMPTRACE_SIZE_BUCKETS - 1 ? "under " : "from ");
    ct_format_bytes(text, (double)(UINT64_C(1) << CT_MIN(median, COMPTRACE_SIZE_BUCKETS - 2)));
}

static const char *value_of(comptrace_snapshot *snapshot, const struct comptrace_site *site,
                            const char *name)
{
    char buffer[CT_FRAME_NAME_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    const char *label = strchr(name, ':');
    switch (key_of(name)) {
    case CODEC:
        return site->codec;
    case DIRECTION:
        return ct_direction_names[site->direction];
    case PROGRAM:
        return site->program;
    case FUNCTION:
        return ct_nearest_function(site) || !site->depth
                   ? ct_nearest_function(site)
                   : ct_snapshot_string(snapshot, ct_frame_name(site->stack[0], buffer));
    case LEVEL: /* which means nothing without its codec */
        ct_algorithm_name(buffer, site->codec, site->level, 0);
        break;
    case SIZE:
        describe_size(&text, site);
        break;
    default:
        for (size_t i = 0; i < site->label_count; i++) {
            if (label && strcmp(label + 1, site->labels[i].key) == 0)
                return site->labels[i].value;
            const char *const parts[] = { i ? " " : "", site->labels[i].key, "=",
                                          site->labels[i].value };
            for (size_t part = 0; part < CT_COUNT(parts) && !label; part++)
                ct_text_add(&text, parts[part]);
        }
    }
    return *buffer ? ct_snapshot_string(snapshot, buffer) : NULL;
}

static struct ct_list make_rows(comptrace_snapshot *snapshot, const struct ct_grouping *grouping,
                                const struct ct_summary *summary)
{
    struct ct_table table = { 0 };
    struct ct_list rows = { 0 };
    for (size_t i = 0; i < summary->rows.count; i++) {
        const struct ct_group *part = summary->rows.items[i];
        struct row key = { .group.exact = true };
        for (size_t k = 0; k < grouping->count; k++)
            key.values[k] = value_of(snapshot, &part->sum.public, grouping->keys[k]);
        struct ct_entry *entry = ct_intern(&snapshot->arena, &table, key.values, sizeof key.values);
        if (!entry->value) {
            entry->value = memcpy(ct_alloc(&snapshot->arena, sizeof key), &key, sizeof key);
            ct_append(&snapshot->arena, &rows, entry->value);
        }
        struct ct_group *group = entry->value;
        group->exact &= part->exact;
        ct_site_add(&group->sum, &part->sum);
        ct_site_derive(&group->sum);
    }
    ct_list_sort(&snapshot->arena, &rows, ct_site_is_costlier);
    return rows;
}

static void print_json_row(struct ct_json_writer *json, const struct row *row,
                           const struct ct_grouping *grouping)
{
    const struct ct_site *sum = &row->group.sum;
    const double *sums = sum->figures.sums;
    bool is_timed = sums[CT_SUM_TIME] > 0 || !sum->partly_untimed;
    ct_json_begin_object(json, NULL);
    for (size_t k = 0; k < grouping->count; k++)
        ct_json_text(json, grouping->keys[k], row->values[k]);
    ct_json_count(json, "samples", sum->figures.samples);
    for (enum ct_sum each = 0; each < CT_ESTIMATES; each++)
        ct_json_number(json, ct_sum_names[each],
                       is_timed || each != CT_SUM_TIME ? sums[each] : NAN);
    ct_json_begin_object(json, "stderr");
    for (enum ct_sum each = 0; each < CT_ESTIMATES; each++)
        ct_json_number(json, ct_sum_names[each],
                       is_timed || each != CT_SUM_TIME ? ct_sqrt(sums[CT_SUM_VARIANCE + each])
                                                       : NAN);
    ct_json_end_object(json);
    ct_json_number(json, "ratio", sum->public.ratio > 0 ? sum->public.ratio : NAN);
    ct_json_end_object(json);
}

static void print_json(FILE *file, const struct ct_list *rows, const struct ct_grouping *grouping)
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
    ct_add_cell(table, "%s%s", ct_is_rough(group, estimate) ? "~" : "",
                ct_figure(format, estimate.value).text);
}

static void print_text(FILE *file, const struct ct_list *rows, const struct ct_grouping *grouping,
                       size_t limit)
{
    char alignment[CT_GROUP_KEY_LIMIT + sizeof "rrrrrrr"] = { 0 };
    memcpy((char *)memset(alignment, 'l', grouping->count) + grouping->count, "rrrrrrr",
           sizeof "rrrrrrr");
    struct ct_text_table table = { .alignment = alignment, .width = CT_WIDEST_TERMINAL / 2 };
    for (size_t k = 0; k < grouping->count; k++)
        CT_TEXT_TABLE_ROW(&table, grouping->keys[k]);
    CT_TEXT_TABLE_ROW(&table, "share", "time", "±", "calls", "uncompressed", "compressed", "ratio");
    double all_time = 0;
    for (size_t i = 0; i < rows->count; i++)
        all_time += ((const struct comptrace_site *)rows->items[i])->time_ns.value;
    size_t shown = limit ? CT_MIN(limit, rows->count) : rows->count;
    for (size_t i = 0; i < shown; i++) {
        const struct row *row = rows->items[i];
        const struct comptrace_site *sum = &row->group.sum.public;
        for (size_t k = 0; k < grouping->count; k++)
            CT_TEXT_TABLE_ROW(&table, row->values[k] ? row->values[k] : "-");
        if (sum->time_ns.value > 0) {
            CT_TEXT_TABLE_ROW(&table, CT_PERCENT(sum->time_ns.value / all_time));
            ct_add_cell(&table, "%s%s%s", row->group.sum.partly_untimed ? ">" : "",
                        ct_is_rough(&row->group, sum->time_ns) ? "~" : "",
                        CT_TIME(sum->time_ns.value));
            CT_TEXT_TABLE_ROW(&table, CT_PERCENT(CT_95_PERCENT * sum->time_ns.standard_error /
                                                 sum->time_ns.value));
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
    fputs("\nThese are estimates from the samples. ± is the time's 95% interval, and ~ marks "
          "a\nrough figure.\n",
          file);
}

bool ct_show_groups(comptrace_snapshot *snapshot, const struct ct_grouping *grouping,
                    struct ct_render_options how, const char *path)
{
    struct ct_summary summary;
    if (!ct_summarise(&summary, snapshot))
        ct_out_of_memory();
    struct ct_list rows = make_rows(snapshot, grouping, &summary);
    struct ct_output output;
    if (how.format == CT_FORMAT_JSON)
        print_json(ct_output_begin(&output), &rows, grouping);
    else
        print_text(ct_output_begin(&output), &rows, grouping, how.style.site_limit);
    ct_arena_free(&summary.arena);
    return ct_output_finish(&output, path);
}
