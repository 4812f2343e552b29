#include "cli/engines/comparison/comparer.h"

#include <math.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/engines/comparison/significance.h"
#include "cli/input/load.h"
#include "cli/input/paths.h"
#include "cli/model/frame_names.h"
#include "cli/support/buffer.h"
#include "cli/support/exit_status.h"
#include "cli/support/memory.h"

enum { MIN_SAMPLES_FOR_RATIO = 30 };
/* Saved sums are rounded, which must not pass for a change. */
#define MIN_RELATIVE_RATIO_ERROR 1e-4
/* A site below this share of both time and bytes is never a regression. */
#define SMALL_SITE 0.01

/* A row's sites and totals in one run. */
struct run_sums {
    struct ct_site sampled;
    double exact[CT_SUM_TIME]; /* from the totals */
    enum ct_comparison_scope scope;
    bool had_errors;
};

/* A row over all the runs so far. */
struct row {
    struct ct_comparison_row public;
    struct ct_series series[CT_QUANTITIES][CT_SIDES];
    bool is_untimed, has_rough_ratio;
};

static void add_text(struct ct_buffer *buffer, const char *first, const char *second)
{
    ct_buffer_add(buffer, first, strlen(first));
    ct_buffer_add(buffer, second, strlen(second));
}

/* Nothing in the name changes with a new build: no offsets, lines, clone suffixes or versions. */
static void name_site(struct ct_buffer *text, const struct comptrace_site *site)
{
    add_text(text, "", site->flags & COMPTRACE_OVERFLOW ? "(table full)" : site->program);
    add_text(text, "", site->flags & COMPTRACE_WORKER ? " (workers)" : "");
    for (size_t i = 0; i < site->label_count; i++) {
        add_text(text, " ", site->labels[i].key);
        add_text(text, "=", site->labels[i].value);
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
        add_text(text, "", i ? " < " : ": ");
        ct_buffer_add(text, name,
                      end                                     ? (size_t)(end - name)
                      : frame->function && !strchr(name, '(') ? strcspn(name, ".")
                                                              : strlen(name));
    }
}

/* The key is text: a digit each for the scope and the direction, the codec, a space, the site. */
static struct run_sums *add_to_scope(struct ct_groups *groups, enum ct_comparison_scope scope,
                                     const struct ct_site *site)
{
    struct ct_buffer key = { 0 };
    ct_buffer_add(&key, (char[]){ (char)('0' + scope), (char)('0' + site->public.direction) }, 2);
    add_text(&key, scope == CT_ALL_CODECS ? "all" : site->public.codec, " ");
    if (scope == CT_ONE_SITE)
        name_site(&key, &site->public);
    struct run_sums *sums =
        ct_check_alloc(ct_groups_add(groups, key.bytes, key.size, site, CT_ADD_SUMS));
    sums->scope = scope;
    free(key.bytes);
    return sums;
}

static void group_run(struct ct_groups *groups, const comptrace_snapshot *run)
{
    for (size_t i = 0; i < run->totals.count; i++) {
        const struct comptrace_total *total = run->totals.items[i];
        const struct ct_site unsampled = { .public = { .codec = total->codec,
                                                       .direction = total->direction } };
        for (enum ct_comparison_scope scope = CT_ALL_CODECS; scope <= CT_ONE_CODEC; scope++) {
            struct run_sums *sums = add_to_scope(groups, scope, &unsampled);
            sums->exact[CT_SUM_CALLS] += (double)total->calls;
            sums->exact[CT_SUM_UNCOMPRESSED] += (double)total->uncompressed_bytes;
            sums->exact[CT_SUM_COMPRESSED] += (double)total->compressed_bytes;
            sums->had_errors |= total->errors > 0;
        }
    }
    for (size_t i = 0; i < run->sites.count; i++)
        for (enum ct_comparison_scope scope = CT_ALL_CODECS; scope <= CT_ONE_SITE; scope++)
            add_to_scope(groups, scope, run->sites.items[i]);
}

static struct row *row_for(struct ct_comparer *comparer, const char *key,
                           const struct run_sums *run)
{
    struct ct_entry *entry = ct_intern(&comparer->arena, &comparer->rows_by_key, key, strlen(key));
    if (entry->value)
        return entry->value;
    struct row *row = entry->value = ct_alloc(&comparer->arena, sizeof *row);
    row->public = (struct ct_comparison_row){
        .scope = run->scope,
        .codec = run->scope == CT_ALL_CODECS
                     ? "all"
                     : ct_copy_string(&comparer->arena, run->sampled.public.codec),
        .direction = run->sampled.public.direction,
        .site_name = strchr(entry->key, ' ') + 1,
    };
    ct_append(&comparer->arena, &comparer->rows, row);
    return row;
}

static void add_ratio(struct row *row, enum ct_side side, const struct run_sums *run)
{
    const double *sums = run->sampled.figures.sums, *parts = &sums[CT_SUM_RATIO_VARIANCE];
    bool is_exact = run->scope != CT_ONE_SITE && !run->had_errors;
    double uncompressed =
        is_exact ? run->exact[CT_SUM_UNCOMPRESSED] : sums[CT_SUM_RATIO_UNCOMPRESSED];
    double compressed = is_exact ? run->exact[CT_SUM_COMPRESSED] : sums[CT_SUM_RATIO_COMPRESSED];
    if (uncompressed <= 0 || compressed <= 0)
        return;
    double ratio = uncompressed / compressed, variance = 0;
    if (!is_exact && (sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] > 0 || parts[0] > 0)) {
        /*
         * The parts are the two sums' variances and their covariance. Another tool's profile may
         * lack them. The sums are then taken as independent, which overstates the error.
         */
        variance = parts[0] > 0 ? parts[0] - 2 * ratio * parts[2] + ratio * ratio * parts[1]
                                : sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] +
                                      ratio * ratio * sums[CT_SUM_VARIANCE + CT_SUM_COMPRESSED];
        variance =
            fmax(variance / (compressed * compressed), pow(MIN_RELATIVE_RATIO_ERROR * ratio, 2));
        row->has_rough_ratio |= run->sampled.figures.samples < MIN_SAMPLES_FOR_RATIO;
    }
    ct_series_add(&row->series[CT_RATIO_QUANTITY][side], ratio, variance);
}

static void add_to_row(struct ct_arena *arena, struct row *row, enum ct_side side,
                       const struct run_sums *run)
{
    const double *sums = run->sampled.figures.sums;
    for (int quantity = 0; quantity < CT_ESTIMATES; quantity++) {
        bool is_exact = run->scope != CT_ONE_SITE && quantity != CT_SUM_TIME;
        ct_series_add(&row->series[quantity][side],
                      is_exact ? run->exact[quantity] : sums[quantity],
                      is_exact ? 0 : sums[CT_SUM_VARIANCE + quantity]);
    }
    add_ratio(row, side, run);
    row->is_untimed |= run->sampled.partly_untimed || sums[CT_SUM_TIME] <= 0;
    row->public.is_present[side] = true;
    if (run->scope == CT_ONE_SITE && !row->public.algorithms[side]) {
        char algorithm[CT_ALGORITHM_SIZE];
        ct_algorithm_name(algorithm, run->sampled.public.codec, run->sampled.public.level, 0);
        row->public.algorithms[side] = ct_copy_string(arena, algorithm);
    }
}

struct side_loader {
    struct ct_comparer *comparer;
    enum ct_side side;
    struct ct_symbolizer *symbolizer;
};

static bool add_run(void *context, const char *path)
{
    const struct side_loader *loader = context;
    struct ct_comparer *comparer = loader->comparer;
    comptrace_snapshot *run = ct_load_merged((char *[]){ (char *)path, NULL }, loader->symbolizer);
    if (!run)
        exit(CT_EXIT_BAD_INPUT);
    struct ct_groups groups = { .arena = &run->arena, .group_size = sizeof(struct run_sums) };
    group_run(&groups, run);
    for (size_t i = 0; i < groups.list.count; i++) {
        const struct run_sums *sums = groups.list.items[i];
        add_to_row(&comparer->arena, row_for(comparer, ct_group_key(&groups, sums), sums),
                   loader->side, sums);
    }
    comparer->runs[loader->side]++;
    ct_snapshot_free(run);
    return true;
}

void ct_comparer_add_path(struct ct_comparer *comparer, enum ct_side side, char *path,
                          const char *own_output, struct ct_symbolizer *symbolizer)
{
    struct side_loader loader = { comparer, side, symbolizer };
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        add_run(&loader, path);
    else if (ct_visit_inputs((char *[]){ path, NULL }, own_output, add_run, &loader).skipped)
        exit(CT_EXIT_BAD_INPUT);
}

static void test_row(struct row *row, const size_t runs[CT_SIDES])
{
    struct ct_difference *differences = row->public.differences;
    for (int quantity = 0; quantity < CT_ESTIMATES; quantity++)
        differences[quantity] = ct_test_difference(row->series[quantity], runs);
    /* Sampling error leaves out the machine's noise, which only repeats can show. */
    struct ct_difference *time = &differences[CT_SUM_TIME];
    time->is_known = !row->is_untimed;
    time->is_tested = time->is_known && runs[CT_OLD] > 1 && runs[CT_NEW] > 1;

    const struct ct_series *ratios = row->series[CT_RATIO_QUANTITY];
    const size_t runs_with_ratio[] = { (size_t)ratios[CT_OLD].count, (size_t)ratios[CT_NEW].count };
    if (runs_with_ratio[CT_OLD] && runs_with_ratio[CT_NEW]) {
        differences[CT_RATIO_QUANTITY] = ct_test_difference(ratios, runs_with_ratio);
        differences[CT_RATIO_QUANTITY].is_tested = !row->has_rough_ratio;
    }
}

static double cost_of(const struct ct_comparison_row *row, int quantity)
{
    return fmax(row->differences[quantity].old, row->differences[quantity].new);
}

static bool is_before(const void *row, const void *other)
{
    const struct ct_comparison_row *a = row, *b = other;
    int quantity =
        cost_of(a, CT_SUM_TIME) != cost_of(b, CT_SUM_TIME) ? CT_SUM_TIME : CT_SUM_UNCOMPRESSED;
    return a->scope != b->scope ? a->scope < b->scope : cost_of(a, quantity) > cost_of(b, quantity);
}

static double new_total(const struct ct_list *rows, enum ct_sum quantity)
{
    double total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct ct_comparison_row *row = rows->items[i];
        total += row->scope == CT_ONE_CODEC ? row->differences[quantity].new : 0;
    }
    return total;
}

static void mark_regressions(struct ct_comparison *comparison)
{
    double small_time = SMALL_SITE * new_total(&comparison->rows, CT_SUM_TIME);
    double small_size = SMALL_SITE * new_total(&comparison->rows, CT_SUM_UNCOMPRESSED);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct ct_comparison_row *row = comparison->rows.items[i];
        bool is_small = row->scope == CT_ONE_SITE &&
                        row->differences[CT_SUM_TIME].new <= small_time &&
                        row->differences[CT_SUM_UNCOMPRESSED].new <= small_size;
        if (is_small || !row->is_present[CT_OLD] || !row->is_present[CT_NEW])
            continue;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
            struct ct_difference *difference = &row->differences[quantity];
            double growth = (difference->new - difference->old) / difference->old;
            double worsening = quantity == CT_RATIO_QUANTITY ? -growth : growth;
            difference->is_regression =
                difference->is_significant && worsening > comparison->regression_limit;
            comparison->regressions += difference->is_regression;
        }
    }
}

struct ct_comparison ct_comparer_finish(struct ct_comparer *comparer, double regression_limit)
{
    struct ct_comparison comparison = { .runs = { comparer->runs[CT_OLD], comparer->runs[CT_NEW] },
                                        .regression_limit = regression_limit };
    struct ct_list tested = { 0 };
    size_t codecs[CT_DIRECTIONS] = { 0 };
    for (size_t i = 0; i < comparer->rows.count; i++) {
        const struct ct_comparison_row *row = comparer->rows.items[i];
        codecs[row->direction] += row->scope == CT_ONE_CODEC;
    }
    for (size_t i = 0; i < comparer->rows.count; i++) {
        struct row *row = comparer->rows.items[i];
        /* It would only repeat the one codec's row. */
        if (row->public.scope == CT_ALL_CODECS && codecs[row->public.direction] < 2)
            continue;
        ct_append(&comparer->arena, &comparison.rows, &row->public);
        test_row(row, comparer->runs);
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            if (row->public.differences[quantity].is_tested)
                ct_append(&comparer->arena, &tested, &row->public.differences[quantity]);
    }
    ct_adjust_p_values(&comparer->arena, &tested);
    ct_list_sort(&comparer->arena, &comparison.rows, is_before);
    mark_regressions(&comparison);
    return comparison;
}
