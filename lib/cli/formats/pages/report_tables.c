#include "cli/formats/pages/report_tables.h"

#include <string.h>

#include "catalog/findings.h"
#include "cli/formats/pages/records.h"
#include "cli/support/memory.h"
#include "export/frame_text.h"
#include "export/json.h"
#include "snapshot/function_name.h"
#include "snapshot/title.h"

enum { TEXT_SIZE = 2048, FRACTION = 6 };

/* Gives each different key the next number. */
struct numbering {
    struct ct_table numbers;
    struct ct_list keys;
};

struct tables {
    struct ct_arena arena;
    struct ct_json_writer *json;
    const struct ct_text_report *report;
    struct numbering strings, kinds, label_sets;
    struct ct_table stack_numbers;
};

static size_t number_of(struct tables *tables, struct numbering *numbering, const void *key,
                        size_t key_size, const void *item)
{
    struct ct_entry *entry = ct_intern(&tables->arena, &numbering->numbers, key, key_size);
    if (!entry->value) {
        size_t *number = entry->value = ct_alloc(&tables->arena, sizeof *number);
        *number = numbering->keys.count;
        ct_append(&tables->arena, &numbering->keys, item ? item : entry->key);
    }
    return *(const size_t *)entry->value;
}

static void add_count(struct ct_records *records, const char *field, size_t count)
{
    ct_records_add(records, field, (double)count, 0);
}

static void add_string(struct tables *tables, struct ct_records *records, const char *field,
                       const char *string)
{
    string = string ? string : "";
    add_count(records, field, number_of(tables, &tables->strings, string, strlen(string), NULL));
}

/* From 1, with 0 for none. */
static void add_frame(struct ct_records *records, const char *field,
                      const struct comptrace_frame *frame)
{
    add_count(records, field, frame ? ct_frame_of(frame)->index + 1 : 0);
}

static void put_frames(struct tables *tables)
{
    const struct ct_list *frames = &tables->report->snapshot->frames;
    const struct ct_places *places = &tables->report->places;
    struct ct_records *records = ct_records_new(&tables->arena);
    for (size_t i = 0; i < frames->count; i++) {
        const struct comptrace_frame *frame = frames->items[i];
        char buffer[TEXT_SIZE];
        struct ct_text text = ct_text_over(buffer, sizeof buffer);
        (frame->function ? ct_add_frame_name : ct_frame_address)(&text, frame);
        add_string(tables, records, "name", buffer);
        add_string(tables, records, "function", frame->function);
        add_string(tables, records, "path", frame->file);
        add_string(tables, records, "file", ct_short_path(places, frame));
        add_count(records, "line", frame->line);
        text = ct_text_over(buffer, sizeof buffer);
        if (frame->function && !frame->file && !frame->language)
            ct_frame_address(&text, frame);
        add_string(tables, records, "address", buffer);
        add_string(tables, records, "role", ct_role_names[ct_frame_role(frame)]);
        add_count(records, "inlined", ct_frame_of(frame)->inlined != 0);
        add_count(records, "namesakes", frame->function && ct_has_namesakes(places, frame));
        ct_records_end_one(records);
    }
    ct_json_records(tables->json, "frames", records);
}

static size_t shared_callers(const struct comptrace_site *a, const struct comptrace_site *b)
{
    size_t count = 0;
    while (count < a->depth && count < b->depth &&
           a->stack[a->depth - 1 - count] == b->stack[b->depth - 1 - count])
        count++;
    return count;
}

static bool has_earlier_stack(const void *site, const void *other)
{
    const struct comptrace_site *a = site, *b = other;
    size_t shared = shared_callers(a, b);
    if (shared == a->depth || shared == b->depth)
        return a->depth < b->depth;
    return ct_frame_of(a->stack[a->depth - 1 - shared])->index <
           ct_frame_of(b->stack[b->depth - 1 - shared])->index;
}

/* A sum of sites has the stack of its first, at the same address. */
static struct ct_entry *stack_entry(struct tables *tables, const struct comptrace_site *site)
{
    const uintptr_t key[] = { (uintptr_t)site->stack, site->depth };
    return ct_intern(&tables->arena, &tables->stack_numbers, key, sizeof key);
}

/* In sorted order, a stack needs only the frames that it does not share with the one before. */
static void put_stacks(struct tables *tables)
{
    struct ct_records *stacks = ct_records_new(&tables->arena),
                      *frames = ct_records_new(&tables->arena);
    struct ct_list sorted = { 0 };
    for (size_t i = 0; i < tables->report->snapshot->sites.count; i++)
        ct_append(&tables->arena, &sorted, tables->report->snapshot->sites.items[i]);
    ct_list_sort(&tables->arena, &sorted, has_earlier_stack);
    size_t *number = NULL;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct comptrace_site *site = sorted.items[i];
        if (!i || has_earlier_stack(sorted.items[i - 1], site)) {
            size_t shared = i ? shared_callers(sorted.items[i - 1], site) : 0;
            add_count(stacks, "shared", shared);
            add_count(stacks, "depth", site->depth);
            add_count(stacks, "title_depth", ct_site_title(site).depth);
            number = ct_alloc(&tables->arena, sizeof *number);
            *number = ct_records_end_one(stacks);
            for (size_t depth = site->depth - shared; depth-- > 0; ct_records_end_one(frames))
                add_count(frames, "frame", ct_frame_of(site->stack[depth])->index);
        }
        stack_entry(tables, site)->value = number;
    }
    ct_json_records(tables->json, "stacks", stacks);
    ct_json_records(tables->json, "stack_frames", frames);
}

static void add_stack(struct tables *tables, struct ct_records *records,
                      const struct comptrace_site *site)
{
    add_count(records, "stack", *(const size_t *)stack_entry(tables, site)->value);
}

static void add_figures(struct ct_records *records, const struct ct_site *site)
{
    static const enum ct_sum plain_sums[] = {
        CT_SUM_ERRORS, CT_SUM_FAILED_TIME,    CT_SUM_RATIO_UNCOMPRESSED, CT_SUM_RATIO_COMPRESSED,
        CT_SUM_FRAMES, CT_SUM_FRAME_LOG_SIZE, CT_SUM_OPEN_FRAMES,        CT_SUM_OPEN_FRAME_LOG_SIZE
    };
    const double *sums = site->figures.sums;
    add_count(records, "samples", site->figures.samples);
    for (size_t i = 0; i < CT_COUNT(plain_sums); i++)
        ct_records_add(records, ct_sum_names[plain_sums[i]], sums[plain_sums[i]], FRACTION);
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++)
        ct_records_add(records, ct_sum_names[sum], sums[sum], FRACTION);
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++) {
        const double variances[] = { sums[CT_SUM_VARIANCE + sum], site->unsampled_variance[sum] };
        for (size_t i = 0; i < CT_COUNT(variances); i++) {
            char buffer[64];
            struct ct_text field = ct_text_over(buffer, sizeof buffer);
            ct_text_add(&field, ct_sum_names[sum]);
            ct_text_add(&field, i ? "_allowance" : "_stderr");
            /* Five digits of an error are plenty. */
            ct_records_add(records, buffer, ct_sqrt(variances[i]), variances[i] < 1e10 ? 3 : 0);
        }
    }
}

/* Rows of one kind have the same program, setting and flags, which are many words. */
static size_t kind_of(struct tables *tables, const struct ct_group *row)
{
    const struct ct_site *site = &row->sum;
    const struct {
        struct ct_site_identity identity;
        uintptr_t exact, untimed, cpu, elapsed, incomplete;
    } key = { ct_site_identity(site, CT_SITE_CODEC | CT_SITE_DIRECTION | CT_SITE_LEVEL |
                                         CT_SITE_WORKERS | CT_SITE_FLAGS | CT_SITE_PROGRAM),
              row->exact,
              site->partly_untimed,
              site->partly_cpu,
              site->partly_elapsed,
              site->partly_incomplete };
    return number_of(tables, &tables->kinds, &key, sizeof key, row);
}

static size_t label_set_of(struct tables *tables, const struct ct_site *site)
{
    struct ct_site_identity key = ct_site_identity(site, CT_SITE_LABELS);
    return number_of(tables, &tables->label_sets, &key, sizeof key, site);
}

static void put_rows(struct tables *tables, const size_t *entry_by_rank)
{
    const struct ct_list *rows = &tables->report->summary.rows;
    struct ct_records *records = ct_records_new(&tables->arena),
                      *sizes = ct_records_new(&tables->arena),
                      *others = ct_records_new(&tables->arena);
    for (size_t i = 0; i < rows->count; i++) {
        const struct ct_group *row = rows->items[i];
        add_count(records, "kind", kind_of(tables, row));
        add_count(records, "label_set", label_set_of(tables, &row->sum));
        add_count(records, "entry", entry_by_rank[row->rank]);
        add_stack(tables, records, &row->sum.public);
        add_count(records, "smallest_window_log", row->sum.smallest_window_log);
        add_count(records, "largest_window_log", row->sum.largest_window_log);
        add_count(records, "linked", row->sum.public.stream_group != 0);
        add_figures(records, &row->sum);
        for (size_t bucket = 0; bucket < COMPTRACE_SIZE_BUCKETS; bucket++) {
            if (row->sum.figures.call_sizes[bucket] <= 0)
                continue;
            add_count(sizes, "bucket", bucket);
            ct_records_add(sizes, "calls", row->sum.figures.call_sizes[bucket], 3);
            ct_records_end_one(sizes);
        }
        add_count(records, "sizes_end", sizes->count);
        for (size_t other = 1; other < row->stacks.count; other++) {
            const struct comptrace_site *site = row->stacks.items[other];
            add_stack(tables, others, site);
            ct_records_add(others, "cpu_ns", site->cpu_ns.value, 0);
            ct_records_end_one(others);
        }
        add_count(records, "other_stacks_end", others->count);
        ct_records_end_one(records);
    }
    ct_json_records(tables->json, "rows", records);
    ct_json_records(tables->json, "sizes", sizes);
    ct_json_records(tables->json, "other_stacks", others);
}

/* Returns the number of each row's entry. */
static const size_t *put_entries(struct tables *tables, const struct ct_list *entries)
{
    size_t *entry_by_rank =
        ct_alloc(&tables->arena, (tables->report->summary.rows.count + 1) * sizeof *entry_by_rank);
    struct ct_records *records = ct_records_new(&tables->arena);
    for (size_t i = 0; i < entries->count; i++) {
        const struct ct_answer_entry *entry = entries->items[i];
        add_frame(records, "unnamed", entry->unnamed);
        add_frame(records, "title", entry->title);
        add_frame(records, "caller", entry->caller);
        add_count(records, "first_row", ((const struct ct_group *)entry->rows.items[0])->rank - 1);
        ct_records_end_one(records);
        for (size_t row = 0; row < entry->rows.count; row++)
            entry_by_rank[((const struct ct_group *)entry->rows.items[row])->rank] = i;
    }
    ct_json_records(tables->json, "entries", records);
    return entry_by_rank;
}

static double waste_in(const struct ct_group *group, enum ct_finding_kind kind)
{
    return kind < CT_WASTES ? group->sum.figures.sums[ct_waste_sums(kind) + CT_WASTED_TIME] : 0;
}

/* Which rows have each finding's waste, and how much of it, so that a view can take its part. */
static void put_waste(struct tables *tables, const struct ct_list *findings)
{
    struct ct_records *records = ct_records_new(&tables->arena);
    for (size_t i = 0; i < findings->count; i++) {
        const struct ct_finding *finding = findings->items[i];
        const struct ct_answer_entry *entry = (const struct ct_answer_entry *)finding->row;
        enum ct_finding_kind kind = (enum ct_finding_kind)(finding->kind - ct_finding_kinds);
        for (size_t each = 0; each < entry->rows.count; each++) {
            const struct ct_group *row = entry->rows.items[each];
            double weight = waste_in(&entry->group, kind) > 0 ? waste_in(row, kind)
                                                              : row->sum.public.cpu_ns.value;
            if (weight <= 0)
                continue;
            add_count(records, "finding", i);
            add_count(records, "row", row->rank - 1);
            ct_records_add(records, "weight", CT_MAX(weight, 1), 0);
            ct_records_end_one(records);
        }
    }
    ct_json_records(tables->json, "waste", records);
}

static void put_kind(struct ct_json_writer *json, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    char buffer[TEXT_SIZE];
    ct_json_begin_object(json, NULL);
    ct_json_text(json, "codec", site->codec);
    ct_json_text(json, "direction", ct_direction_names[site->direction]);
    ct_json_text(json, "program", site->program);
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_add_setting(&text, site->codec, site->level);
    ct_json_text(json, "setting", buffer);
    ct_report_add_work(&text, site);
    ct_json_text(json, "work", buffer);
    ct_json_count(json, "workers", site->workers);
    for (const struct ct_flag_name *flag = ct_flag_names; flag->name; flag++)
        if (site->flags & flag->flag)
            ct_json_boolean(json, flag->name, true);
    ct_json_boolean(json, "exact", row->exact);
    ct_json_boolean(json, "partlyUntimed", row->sum.partly_untimed);
    ct_json_boolean(json, "partlyCpu", row->sum.partly_cpu);
    ct_json_boolean(json, "partlyElapsed", row->sum.partly_elapsed);
    ct_json_boolean(json, "partlyIncomplete", row->sum.partly_incomplete);
    ct_json_boolean(json, "counted", row->sum.partly_counted);
    ct_json_end_object(json);
}

static void put_label_set(struct ct_json_writer *json, const struct comptrace_site *site)
{
    ct_json_begin_array(json, NULL);
    for (size_t i = 0; i < site->label_count; i++) {
        ct_json_begin_array(json, NULL);
        ct_json_text(json, NULL, site->labels[i].key);
        ct_json_text(json, NULL, site->labels[i].value);
        ct_json_end_array(json);
    }
    ct_json_end_array(json);
}

static void put_numbered(const struct tables *tables)
{
    struct ct_json_writer *json = tables->json;
    ct_json_begin_array(json, "kinds");
    for (size_t i = 0; i < tables->kinds.keys.count; i++)
        put_kind(json, tables->kinds.keys.items[i]);
    ct_json_end_array(json);
    ct_json_begin_array(json, "label_sets");
    for (size_t i = 0; i < tables->label_sets.keys.count; i++)
        put_label_set(json, tables->label_sets.keys.items[i]);
    ct_json_end_array(json);
    ct_json_begin_array(json, "strings");
    for (size_t i = 0; i < tables->strings.keys.count; i++)
        ct_json_text(json, NULL, tables->strings.keys.items[i]);
    ct_json_end_array(json);
}

void ct_json_report_tables(struct ct_json_writer *json, const struct ct_text_report *report,
                           const struct ct_answer *answer)
{
    struct tables tables = { .json = json, .report = report };
    put_frames(&tables);
    put_stacks(&tables);
    put_rows(&tables, put_entries(&tables, &answer->entries));
    put_waste(&tables, &answer->findings);
    put_numbered(&tables);
    if (tables.arena.exhausted)
        ct_out_of_memory();
    ct_arena_free(&tables.arena);
}
