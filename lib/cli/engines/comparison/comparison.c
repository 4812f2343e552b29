#include "cli/engines/comparison/comparison.h"

#include <math.h>

#include "base/text.h"
#include "cli/model/frame_names.h"
#include "cli/support/buffer.h"
#include "cli/support/memory.h"

enum { FEWEST_FOR_RATIO = 30 };
/* Saved sums are rounded, which must not pass for a change. */
#define FINEST_SAMPLED_RATIO 1e-4

static void add_text(struct ct_buffer *buffer, const char *first, const char *second)
{
    ct_buffer_add(buffer, first, strlen(first));
    ct_buffer_add(buffer, second, strlen(second));
}

/* Nothing in it changes with a new build: no offsets, lines, clone suffixes or library versions. */
static void describe_place(struct ct_buffer *place, const struct comptrace_site *site)
{
    add_text(place, "", site->flags & COMPTRACE_OVERFLOW ? "(table full)" : site->program);
    add_text(place, "", site->flags & COMPTRACE_WORKER ? " (workers)" : "");
    for (size_t i = 0; i < site->label_count; i++) {
        add_text(place, " ", site->labels[i].key);
        add_text(place, "=", site->labels[i].value);
    }
    for (size_t i = 0; i < site->depth; i++) {
        const struct ct_frame *frame = ct_frame_of(site->stack[i]),
                              *inner = i ? ct_frame_of(site->stack[i - 1]) : NULL;
        if (ct_is_start_up_frame(site->stack[i]) ||
            (!frame->function && inner && !inner->function &&
             inner->public.module == frame->public.module))
            continue;
        const char *name = frame->function        ? frame->function
                           : frame->public.module ? ct_base_name(frame->public.module->path)
                                                  : "[unknown]";
        const char *end = strstr(name, frame->function ? " [clone " : ".so");
        add_text(place, "", i ? " < " : ": ");
        ct_buffer_add(place, name,
                      end                                     ? (size_t)(end - name)
                      : frame->function && !strchr(name, '(') ? strcspn(name, ".")
                                                              : strlen(name));
    }
}

static struct ct_row *row_for(struct ct_comparison *comparison, enum ct_row_kind kind,
                              const char *codec, enum comptrace_direction direction,
                              const struct comptrace_site *site)
{
    struct ct_buffer key = { 0 };
    ct_buffer_add(&key, (char[]){ (char)kind, (char)direction }, 2);
    ct_buffer_add(&key, codec, strlen(codec) + 1);
    if (site)
        describe_place(&key, site);
    struct ct_entry *entry =
        ct_intern(&comparison->arena, &comparison->by_key, key.bytes, key.size);
    free(key.bytes);
    struct ct_row *row = entry->value;
    if (!row) {
        ct_append(&comparison->arena, &comparison->rows,
                  row = entry->value = ct_alloc(&comparison->arena, sizeof *row));
        *row = (struct ct_row){ .kind = kind,
                                .codec = entry->key + 2,
                                .direction = direction,
                                .place = entry->key + 2 + strlen(codec) + 1 };
    }
    if (!row->is_touched)
        ct_append(&comparison->arena, &comparison->touched, row);
    row->is_touched = true;
    return row;
}

static void add_ratio(struct ct_row *row, int side)
{
    const double *sums = row->sampled.figures.sums, *parts = &sums[CT_SUM_RATIO_VARIANCE];
    bool is_exact = row->kind != CT_ONE_SITE && !row->had_errors;
    double above = is_exact ? row->exact[CT_SUM_UNCOMPRESSED] : sums[CT_SUM_RATIO_UNCOMPRESSED];
    double below = is_exact ? row->exact[CT_SUM_COMPRESSED] : sums[CT_SUM_RATIO_COMPRESSED];
    if (above <= 0 || below <= 0)
        return;
    double ratio = above / below, variance = 0;
    if (!is_exact && (sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] > 0 || parts[0] > 0)) {
        /* Without the parts, as from another writer, the two sums are taken to be unrelated, which
         * errs on the safe side. */
        variance = parts[0] > 0 ? parts[0] - 2 * ratio * parts[2] + ratio * ratio * parts[1]
                                : sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] +
                                      ratio * ratio * sums[CT_SUM_VARIANCE + CT_SUM_COMPRESSED];
        variance = fmax(variance / (below * below), pow(FINEST_SAMPLED_RATIO * ratio, 2));
        row->has_rough_ratio |= row->sampled.figures.samples < FEWEST_FOR_RATIO;
    }
    ct_series_add(&row->series[CT_RATIO_QUANTITY][side], ratio, variance);
}

static void end_run(struct ct_row *row, int side)
{
    const double *sums = row->sampled.figures.sums;
    for (int quantity = 0; quantity < CT_ESTIMATES; quantity++) {
        bool is_exact = row->kind != CT_ONE_SITE && quantity != CT_SUM_TIME;
        ct_series_add(&row->series[quantity][side],
                      is_exact ? row->exact[quantity] : sums[quantity],
                      is_exact ? 0 : sums[CT_SUM_VARIANCE + quantity]);
    }
    add_ratio(row, side);
    row->is_untimed |= sums[CT_SUM_TIME] <= 0;
    row->is_present[side] = true;
    row->sampled = (struct ct_site){ 0 };
    memset(row->exact, 0, sizeof row->exact);
    row->is_touched = row->had_errors = false;
}

void ct_comparison_add(struct ct_comparison *comparison, int side, const comptrace_snapshot *run)
{
    for (size_t i = 0; i < run->totals.count; i++) {
        const struct comptrace_total *total = run->totals.items[i];
        for (enum ct_row_kind kind = CT_ALL_CODECS; kind <= CT_ONE_CODEC; kind++) {
            struct ct_row *row =
                row_for(comparison, kind, kind == CT_ALL_CODECS ? "all" : total->codec,
                        total->direction, NULL);
            row->exact[CT_SUM_CALLS] += (double)total->calls;
            row->exact[CT_SUM_UNCOMPRESSED] += (double)total->uncompressed_bytes;
            row->exact[CT_SUM_COMPRESSED] += (double)total->compressed_bytes;
            row->had_errors |= total->errors > 0;
        }
    }
    for (size_t i = 0; i < run->sites.count; i++) {
        const struct ct_site *whole = run->sites.items[i];
        const struct comptrace_site *site = &whole->public;
        for (enum ct_row_kind kind = CT_ALL_CODECS; kind <= CT_ONE_SITE; kind++) {
            struct ct_row *row =
                row_for(comparison, kind, kind == CT_ALL_CODECS ? "all" : site->codec,
                        site->direction, kind == CT_ONE_SITE ? site : NULL);
            ct_site_add(&row->sampled, whole);
            row->is_untimed |= (site->flags & COMPTRACE_TIME_UNKNOWN) != 0;
            if (kind == CT_ONE_SITE && !row->algorithms[side]) {
                char algorithm[CT_ALGORITHM_SIZE];
                ct_algorithm_name(algorithm, site->codec, site->level, 0);
                row->algorithms[side] = ct_copy_string(&comparison->arena, algorithm);
            }
        }
    }
    for (; comparison->touched.count; comparison->touched.count--)
        end_run(comparison->touched.items[comparison->touched.count - 1], side);
    comparison->runs[side]++;
}

static double cost_of(const struct ct_row *row, int quantity)
{
    return fmax(row->changes[quantity].old, row->changes[quantity].new);
}

static bool is_before(const void *row, const void *other)
{
    const struct ct_row *a = row, *b = other;
    int quantity =
        cost_of(a, CT_SUM_TIME) != cost_of(b, CT_SUM_TIME) ? CT_SUM_TIME : CT_SUM_UNCOMPRESSED;
    return a->kind != b->kind ? a->kind < b->kind : cost_of(a, quantity) > cost_of(b, quantity);
}

static void judge(const struct ct_comparison *comparison, struct ct_row *row)
{
    for (int quantity = 0; quantity < CT_ESTIMATES; quantity++)
        row->changes[quantity] = ct_compare(row->series[quantity], comparison->runs);
    /* Sampling error leaves out the machine's noise, which only repeats can show. */
    struct ct_change *time = &row->changes[CT_SUM_TIME];
    time->is_known = !row->is_untimed;
    time->is_judged = time->is_known && comparison->runs[0] > 1 && comparison->runs[1] > 1;

    const struct ct_series *ratios = row->series[CT_RATIO_QUANTITY];
    const size_t runs[] = { (size_t)ratios[0].count, (size_t)ratios[1].count };
    if (runs[0] && runs[1]) {
        row->changes[CT_RATIO_QUANTITY] = ct_compare(ratios, runs);
        row->changes[CT_RATIO_QUANTITY].is_judged = !row->has_rough_ratio;
    }
}

void ct_comparison_finish(struct ct_comparison *comparison)
{
    struct ct_list judged = { 0 };
    size_t codecs[CT_DIRECTIONS] = { 0 }, count = comparison->rows.count;
    for (size_t i = 0; i < count; i++) {
        const struct ct_row *row = comparison->rows.items[i];
        codecs[row->direction] += row->kind == CT_ONE_CODEC;
    }
    comparison->rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct ct_row *row = comparison->rows.items[i];
        if (row->kind == CT_ALL_CODECS && codecs[row->direction] < 2)
            continue;
        comparison->rows.items[comparison->rows.count++] = row;
        judge(comparison, row);
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            if (row->changes[quantity].is_judged)
                ct_append(&comparison->arena, &judged, &row->changes[quantity]);
    }
    ct_correct(&comparison->arena, &judged);
    ct_list_sort(&comparison->arena, &comparison->rows, is_before);
}
