#include "cli/engines/comparison/comparer.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/engines/comparison/significance.h"
#include "cli/input/load.h"
#include "cli/input/paths.h"
#include "cli/support/exit_status.h"
#include "cli/support/memory.h"
#include "sampler/sampler.h"

enum { MIN_SAMPLES_FOR_RATIO = 30 };
/* Saved sums are rounded, which must not pass for a change. */
#define MIN_RELATIVE_RATIO_ERROR 1e-4
/* A site below this share of both time and bytes is never a regression. */
#define SMALL_SITE 0.01

/* A row over all the runs so far. */
struct row {
    struct ct_comparison_row public;
    struct row *codec; /* of a site that makes calls */
    struct ct_series series[CT_QUANTITIES][CT_SIDES];
    /* Of a codec. Any of its sites may have made the unsampled calls, even one that a run lacks. */
    double unsampled_variance[CT_ESTIMATES][CT_SIDES];
    size_t runs_with_overflow;
    /* Of a site: the runs among those in which it has all its samples. */
    size_t whole_runs_with_overflow;
    bool is_unknown[CT_ESTIMATES], has_rough_ratio, has_workers;
    struct ct_run_sums now; /* in the run that is being added; all zero if it is not there */
};

struct rows {
    struct ct_arena *arena;
    struct ct_table by_subject;
    struct ct_list list;
    bool lacks_cpu_time;
};

static struct row *row_for(struct rows *rows, const struct ct_subject *subject)
{
    struct ct_entry *entry = ct_intern(rows->arena, &rows->by_subject,
                                       &(uintptr_t){ (uintptr_t)subject }, sizeof(uintptr_t));
    if (entry->value)
        return entry->value;
    struct row *row = entry->value = ct_alloc(rows->arena, sizeof *row);
    row->public = (struct ct_comparison_row){ .scope = subject->scope,
                                              .codec = subject->codec,
                                              .direction = subject->direction,
                                              .site_name = subject->site_name };
    ct_append(rows->arena, &rows->list, row);
    return row;
}

/* Of the uncompressed bytes less `ratio` times the compressed ones. */
static double residual_variance(const struct ct_site *site, double ratio)
{
    /*
     * The parts are the two sums' variances and their covariance. Another tool's profile may lack
     * them. The sums are then taken as independent, which overstates the error.
     */
    const double *sums = site->figures.sums, *parts = &sums[CT_SUM_RATIO_VARIANCE];
    return parts[0] > 0 ? parts[0] - 2 * ratio * parts[2] + ratio * ratio * parts[1]
                        : sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] +
                              ratio * ratio * sums[CT_SUM_VARIANCE + CT_SUM_COMPRESSED];
}

/* The unsampled calls are taken to stray from the ratio as the whole codec's samples do. */
static double unsampled_residual_variance(const struct ct_site *codec, double ratio)
{
    double variance = codec->figures.sums[CT_SUM_RATIO_VARIANCE];
    const double *unsampled = codec->unsampled_variance;
    double if_independent =
        unsampled[CT_SUM_UNCOMPRESSED] + ratio * ratio * unsampled[CT_SUM_COMPRESSED];
    return variance > 0
               ? unsampled[CT_SUM_UNCOMPRESSED] * residual_variance(codec, ratio) / variance
               : if_independent;
}

/*
 * A large call that is cheap for its size, as one of noise is, is nearly sure to be a sample. The
 * rare run that misses it has no variance to show for it, so a site's bytes allow for one such
 * miss.
 */
static double missed_call_variance(const struct row *row)
{
    const struct ct_site *codec = row->codec ? &row->codec->now.sampled : NULL;
    if (!codec || codec->unsampled_variance[CT_SUM_UNCOMPRESSED] <= 0)
        return 0;
    int bucket = COMPTRACE_SIZE_BUCKETS - 1;
    while (bucket > 0 && row->now.sampled.figures.call_sizes[bucket] <= 0)
        bucket--;
    /* The bytes in and out of a larger call alone cost more than a period. */
    double size = fmin(exp2(bucket), (double)codec->figures.longest_period * CT_BYTES_IN_COST / 2);
    return size * size / 4;
}

static void add_ratio(struct row *row, enum ct_side side)
{
    const struct ct_run_sums *run = &row->now;
    const struct ct_site *codec = row->codec ? &row->codec->now.sampled : &run->sampled;
    const double *sums = run->sampled.figures.sums;
    bool is_exact = row->public.scope != CT_ONE_SITE && !run->had_errors;
    double uncompressed =
        is_exact ? run->exact[CT_SUM_UNCOMPRESSED] : sums[CT_SUM_RATIO_UNCOMPRESSED];
    double compressed = is_exact ? run->exact[CT_SUM_COMPRESSED] : sums[CT_SUM_RATIO_COMPRESSED];
    if (uncompressed <= 0 || compressed <= 0)
        return;
    double ratio = uncompressed / compressed, variance = 0;
    if (!is_exact &&
        (sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] > 0 || sums[CT_SUM_RATIO_VARIANCE] > 0 ||
         codec->unsampled_variance[CT_SUM_UNCOMPRESSED] > 0)) {
        variance = residual_variance(&run->sampled, ratio) +
                   unsampled_residual_variance(codec, ratio) +
                   missed_call_variance(row) * (ratio - 1) * (ratio - 1);
        variance =
            fmax(variance / (compressed * compressed), pow(MIN_RELATIVE_RATIO_ERROR * ratio, 2));
        row->has_rough_ratio |= run->sampled.figures.samples < MIN_SAMPLES_FOR_RATIO;
    }
    ct_series_add(&row->series[CT_RATIO_QUANTITY][side], ratio, variance);
}

static void add_run_to_row(struct rows *rows, struct row *row, enum ct_side side)
{
    const struct ct_run_sums *run = &row->now;
    const double *sums = run->sampled.figures.sums;
    bool is_site = row->public.scope == CT_ONE_SITE;
    for (int quantity = 0; quantity < CT_ESTIMATES; quantity++) {
        bool is_time = quantity >= CT_SUM_TIME, is_exact = !is_site && !is_time;
        double variance = sums[CT_SUM_VARIANCE + quantity];
        if (quantity == CT_SUM_UNCOMPRESSED || quantity == CT_SUM_COMPRESSED)
            variance += missed_call_variance(row);
        ct_series_add(&row->series[quantity][side],
                      is_exact ? run->exact[quantity] : sums[quantity], is_exact ? 0 : variance);
        row->unsampled_variance[quantity][side] += run->sampled.unsampled_variance[quantity];
        row->is_unknown[quantity] |=
            is_time && (run->sampled.partly_untimed || sums[quantity] <= 0);
    }
    add_ratio(row, side);
    rows->lacks_cpu_time |= run->sampled.partly_elapsed;
    row->has_workers |= run->has_workers;
    row->runs_with_overflow += run->has_overflow;
    row->whole_runs_with_overflow += row->codec && row->codec->now.has_overflow &&
                                     !run->has_overflow && !run->sampled.partly_incomplete;
    row->public.is_present[side] = true;
    if (is_site && !row->public.algorithms[side]) {
        char algorithm[CT_ALGORITHM_SIZE];
        ct_algorithm_name(algorithm, row->public.codec, run->level, 0);
        row->public.algorithms[side] = ct_copy_string(rows->arena, algorithm);
    }
}

static void add_run(struct rows *rows, const struct ct_run *run)
{
    struct ct_list present = { 0 };
    for (size_t i = 0; i < run->sums.count; i++) {
        const struct ct_run_sums *sums = run->sums.items[i];
        const struct ct_subject *subject = ct_subject_for_streams(sums->subject);
        struct row *row = row_for(rows, subject);
        if (row->now.subject) {
            ct_site_add(&row->now.sampled, &sums->sampled);
            row->now.has_workers |= sums->has_workers;
        } else {
            row->now = *sums;
            ct_append(rows->arena, &present, row);
        }
        if (subject->codec_subject)
            row->codec = row_for(rows, subject->codec_subject);
        row->public.has_other_stacks |= subject != sums->subject;
    }
    for (size_t i = 0; i < present.count; i++)
        add_run_to_row(rows, present.items[i], run->side);
    for (size_t i = 0; i < present.count; i++)
        ((struct row *)present.items[i])->now = (struct ct_run_sums){ 0 };
}

struct side_loader {
    struct ct_runs *runs;
    enum ct_side side;
    struct ct_symbolizer *symbolizer;
};

static bool load_run(void *context, const char *path)
{
    const struct side_loader *loader = context;
    comptrace_snapshot *run = ct_load_merged((char *[]){ (char *)path, NULL }, loader->symbolizer);
    if (!run)
        exit(CT_EXIT_BAD_INPUT);
    ct_runs_add(loader->runs, loader->side, run);
    ct_snapshot_free(run);
    return true;
}

void ct_load_runs(struct ct_runs *runs, enum ct_side side, char *path, const char *own_output,
                  struct ct_symbolizer *symbolizer)
{
    struct side_loader loader = { runs, side, symbolizer };
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        load_run(&loader, path);
    else if (ct_visit_inputs((char *[]){ path, NULL }, own_output, load_run, &loader).skipped)
        exit(CT_EXIT_BAD_INPUT);
}

static void test_estimate(struct row *row, enum ct_sum quantity, const size_t runs[CT_SIDES])
{
    bool is_time = quantity >= CT_SUM_TIME;
    const struct row *codec = row->codec ? row->codec : row;
    struct ct_series sides[CT_SIDES] = { row->series[quantity][CT_OLD],
                                         row->series[quantity][CT_NEW] };
    for (size_t side = 0; side < CT_SIDES && (is_time || row->codec); side++)
        sides[side].sampling_variance += codec->unsampled_variance[quantity][side];
    struct ct_difference *difference = &row->public.differences[quantity];
    *difference = ct_test_difference(sides, runs);
    difference->is_known = !row->is_unknown[quantity];
    /*
     * Sampling error leaves out the machine's noise, which only repeats can show. That noise also
     * decides how often a stream is called while its workers are busy.
     */
    bool needs_repeats = is_time || (quantity == CT_SUM_CALLS && row->has_workers);
    if (needs_repeats && (runs[CT_OLD] < 2 || runs[CT_NEW] < 2))
        difference->obstacle = CT_NEEDS_REPEATS;
}

static void test_row(struct row *row, const size_t runs[CT_SIDES])
{
    struct ct_difference *differences = row->public.differences;
    for (enum ct_sum quantity = 0; quantity < CT_ESTIMATES; quantity++)
        test_estimate(row, quantity, runs);

    const struct ct_series *ratios = row->series[CT_RATIO_QUANTITY];
    const size_t runs_with_ratio[] = { (size_t)ratios[CT_OLD].count, (size_t)ratios[CT_NEW].count };
    if (runs_with_ratio[CT_OLD] && runs_with_ratio[CT_NEW]) {
        differences[CT_RATIO_QUANTITY] = ct_test_difference(ratios, runs_with_ratio);
        if (row->has_rough_ratio)
            differences[CT_RATIO_QUANTITY].obstacle = CT_TOO_FEW_SAMPLES;
    }
    /* Which sites a full table gives up is chance, and no variance allows for that. */
    if (row->codec && row->whole_runs_with_overflow < row->codec->runs_with_overflow)
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            differences[quantity].obstacle = CT_TABLE_WAS_FULL;
}

static bool is_before(const void *row, const void *other)
{
    const struct ct_comparison_row *a = row, *b = other;
    const struct ct_difference *of_a = &a->differences[CT_SUM_UNCOMPRESSED],
                               *of_b = &b->differences[CT_SUM_UNCOMPRESSED];
    return a->scope != b->scope       ? a->scope < b->scope
           : a->cost_ns != b->cost_ns ? a->cost_ns > b->cost_ns
                                      : fmax(of_a->old, of_a->new) > fmax(of_b->old, of_b->new);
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
    double small_time = SMALL_SITE * new_total(&comparison->rows, comparison->time);
    double small_size = SMALL_SITE * new_total(&comparison->rows, CT_SUM_UNCOMPRESSED);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct ct_comparison_row *row = comparison->rows.items[i];
        bool is_small = row->scope == CT_ONE_SITE &&
                        row->differences[comparison->time].new <= small_time &&
                        row->differences[CT_SUM_UNCOMPRESSED].new <= small_size;
        if (is_small || !row->is_present[CT_OLD] || !row->is_present[CT_NEW])
            continue;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
            struct ct_difference *difference = &row->differences[quantity];
            double growth = (difference->new - difference->old) / difference->old;
            double worsening = quantity == CT_RATIO_QUANTITY ? -growth : growth;
            difference->is_regression = ct_is_judged(comparison, quantity) &&
                                        difference->is_significant &&
                                        worsening > comparison->regression_limit;
            comparison->regressions += difference->is_regression;
        }
    }
}

struct ct_comparison ct_compare(struct ct_runs *runs, double regression_limit)
{
    struct ct_comparison comparison = { .regression_limit = regression_limit };
    struct rows rows = { .arena = &runs->arena };
    for (size_t i = 0; i < runs->list.count; i++) {
        const struct ct_run *run = runs->list.items[i];
        add_run(&rows, run);
        comparison.runs[run->side]++;
    }
    comparison.time = rows.lacks_cpu_time ? CT_SUM_TIME : CT_SUM_CPU;

    struct ct_list tested = { 0 };
    size_t codecs[CT_DIRECTIONS] = { 0 };
    for (size_t i = 0; i < rows.list.count; i++) {
        const struct ct_comparison_row *row = rows.list.items[i];
        codecs[row->direction] += row->scope == CT_ONE_CODEC;
    }
    for (size_t i = 0; i < rows.list.count; i++) {
        struct row *row = rows.list.items[i];
        struct ct_difference *differences = row->public.differences;
        /* It would only repeat the one codec's row. */
        if (row->public.scope == CT_ALL_CODECS && codecs[row->public.direction] < 2)
            continue;
        ct_append(rows.arena, &comparison.rows, &row->public);
        row->is_unknown[CT_SUM_CPU] |= rows.lacks_cpu_time;
        test_row(row, comparison.runs);
        row->public.cost_ns =
            fmax(differences[comparison.time].old, differences[comparison.time].new);
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            if (differences[quantity].is_known && !differences[quantity].obstacle)
                ct_append(rows.arena, &tested, &differences[quantity]);
    }
    ct_adjust_p_values(rows.arena, &tested);
    ct_list_sort(rows.arena, &comparison.rows, is_before);
    mark_regressions(&comparison);
    return comparison;
}
