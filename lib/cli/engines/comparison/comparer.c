#include "cli/engines/comparison/comparer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/engines/comparison/matching.h"
#include "cli/engines/comparison/regressions.h"
#include "cli/engines/comparison/significance.h"
#include "cli/input/load.h"
#include "cli/input/paths.h"
#include "cli/support/exit_status.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "sampler/sampler.h"

enum { MIN_SAMPLES_FOR_RATIO = 30 };
/* Saved sums are rounded, which must not pass for a change. */
#define MIN_RELATIVE_RATIO_ERROR 1e-4

/* A row over all the runs so far. */
struct row {
    struct ct_comparison_row public;
    /* Of a site that makes calls: the row of its codec, or of them all if it has several. */
    struct row *codec[CT_SIDES];
    double costliest_ns[CT_SIDES]; /* the time of the site in `public.sides` */
    struct ct_series series[CT_QUANTITIES][CT_SIDES];
    /* Of a codec. Any of its sites may have made the unsampled calls, even one that a run lacks. */
    double unsampled_variance[CT_ESTIMATES][CT_SIDES];
    size_t runs_with_overflow[CT_SIDES];
    /* Of a site: the runs among those in which it has all its samples. */
    size_t whole_runs_with_overflow;
    bool is_unknown[CT_ESTIMATES], has_rough_ratio, has_workers;
    struct ct_run_sums now; /* in the run that is being added; all zero if it is not there */
};

struct rows {
    struct ct_arena *arena;
    struct ct_table by_subject;
    struct ct_list list;
    enum ct_sum time;
    struct row *whole, *directions[CT_DIRECTIONS];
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
                                              .match = subject->match,
                                              .has_other_stacks = subject->shares_streams };
    if (subject->scope == CT_BOTH_DIRECTIONS)
        rows->whole = row;
    else if (subject->scope == CT_ALL_CODECS)
        rows->directions[subject->direction] = row;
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
static double missed_call_variance(const struct row *row, enum ct_side side)
{
    const struct ct_site *codec = row->codec[side] ? &row->codec[side]->now.sampled : NULL;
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
    const struct ct_site *codec = row->codec[side] ? &row->codec[side]->now.sampled : &run->sampled;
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
                   missed_call_variance(row, side) * (ratio - 1) * (ratio - 1);
        variance =
            fmax(variance / (compressed * compressed), pow(MIN_RELATIVE_RATIO_ERROR * ratio, 2));
        row->has_rough_ratio |= run->sampled.figures.samples < MIN_SAMPLES_FOR_RATIO;
    }
    ct_series_add(&row->series[CT_RATIO_QUANTITY][side], ratio, variance);
}

/* The calls that go unsampled, or are sampled by luck, move both sums. So the errors do not add. */
static void add_time_per_byte(struct row *row, enum ct_side side, enum ct_sum time)
{
    const struct ct_site *site = &row->now.sampled;
    const double *sums = site->figures.sums;
    bool is_site = row->public.scope == CT_ONE_SITE;
    double bytes = is_site ? sums[CT_SUM_UNCOMPRESSED] : row->now.exact[CT_SUM_UNCOMPRESSED];
    if (bytes <= 0)
        return;
    const struct ct_site *codec = row->codec[side] ? &row->codec[side]->now.sampled : site;
    double quotient = sums[time] / bytes;
    double of_time = sums[CT_SUM_VARIANCE + time] + codec->unsampled_variance[time];
    double of_bytes =
        is_site ? quotient * quotient * sums[CT_SUM_VARIANCE + CT_SUM_UNCOMPRESSED] : 0;
    ct_series_add(&row->series[CT_TIME_PER_BYTE][side], quotient,
                  fmax(of_time, of_bytes) / (bytes * bytes));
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
            variance += missed_call_variance(row, side);
        ct_series_add(&row->series[quantity][side],
                      is_exact ? run->exact[quantity] : sums[quantity], is_exact ? 0 : variance);
        row->unsampled_variance[quantity][side] += run->sampled.unsampled_variance[quantity];
        row->is_unknown[quantity] |=
            is_time && (run->sampled.partly_untimed || sums[quantity] <= 0);
    }
    add_ratio(row, side);
    add_time_per_byte(row, side, rows->time);
    row->has_workers |= run->has_workers;
    row->runs_with_overflow[side] += run->has_overflow;
    row->whole_runs_with_overflow += row->codec[side] && row->codec[side]->now.has_overflow &&
                                     !run->has_overflow && !run->sampled.partly_incomplete;
    row->public.is_present[side] = true;
}

static void add_run(struct rows *rows, const struct ct_run *run)
{
    struct ct_list present = { 0 };
    for (size_t i = 0; i < run->sums.count; i++) {
        const struct ct_run_sums *sums = run->sums.items[i];
        struct row *row = row_for(rows, ct_row_subject(sums->subject));
        if (row->now.subject) {
            ct_site_add(&row->now.sampled, &sums->sampled);
            row->now.has_workers |= sums->has_workers;
        } else {
            row->now = *sums;
            ct_append(rows->arena, &present, row);
        }
    }
    for (size_t i = 0; i < present.count; i++)
        add_run_to_row(rows, present.items[i], run->side);
    for (size_t i = 0; i < present.count; i++)
        ((struct row *)present.items[i])->now = (struct ct_run_sums){ 0 };
}

static void add_site_to_side(struct rows *rows, struct row *row, const struct ct_subject *site,
                             enum ct_side side)
{
    struct ct_row_side *shown = &row->public.sides[side];
    if (!site->work[side].is_present)
        return;
    shown->has_other_codecs |= shown->codec && shown->codec != site->codec;
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, site->codec, site->levels[side], 0);
    shown->has_other_algorithms |=
        site->has_other_levels[side] || (shown->codec && strcmp(shown->algorithm, algorithm) != 0);
    if (shown->codec && site->work[side].time_ns <= row->costliest_ns[side])
        return;
    shown->codec = site->codec;
    shown->algorithm = ct_copy_string(rows->arena, algorithm);
    shown->level = site->levels[side];
    shown->caller = site->caller;
    row->costliest_ns[side] = site->work[side].time_ns;
}

static void add_site_to_rows(struct rows *rows, struct ct_subject *site)
{
    struct row *row = row_for(rows, ct_row_subject(site));
    struct row *codec = site->codec_subject ? row_for(rows, site->codec_subject) : NULL;
    for (enum ct_side side = 0; side < CT_SIDES; side++) {
        add_site_to_side(rows, row, site, side);
        if (!codec || !site->work[side].is_present)
            continue;
        add_site_to_side(rows, codec, site, side);
        add_site_to_side(rows, rows->directions[site->direction], site, side);
        bool has_several = row->codec[side] && row->codec[side] != codec;
        row->codec[side] = has_several ? rows->directions[site->direction] : codec;
    }
}

/* The new one, unless it lacks names that the old one has. Either may be NULL. */
static const struct ct_caller *better_named(const struct ct_caller *old,
                                            const struct ct_caller *new)
{
    if (!old || !new)
        return old ? old : new;
    return old->named_frames > new->named_frames &&new->named_frames < new->depth ? old : new;
}

/* Gives each site's row its codecs, algorithms and caller. */
static void describe_rows(struct rows *rows, const struct ct_runs *runs)
{
    /* Rows that tie stay in the order in which the runs have them. */
    for (size_t i = 0; i < runs->list.count; i++) {
        const struct ct_run *run = runs->list.items[i];
        for (size_t j = 0; j < run->sums.count; j++)
            row_for(rows,
                    ct_row_subject(((const struct ct_run_sums *)run->sums.items[j])->subject));
    }
    for (size_t i = 0; i < runs->sites.count; i++)
        add_site_to_rows(rows, runs->sites.items[i]);
    for (size_t i = 0; i < runs->sites.count; i++) {
        struct ct_subject *site = runs->sites.items[i];
        struct row *row = row_for(rows, ct_row_subject(site));
        for (int side = 0; side < CT_SIDES; side++)
            if (!row->codec[side])
                row->codec[side] = row->codec[!side];
        if (site->codec_subject && row->codec[CT_OLD] != row->codec[CT_NEW])
            row_for(rows, site->codec_subject)->public.has_moved_sites = true;
        const struct ct_row_side *old = &row->public.sides[CT_OLD],
                                 *new = &row->public.sides[CT_NEW];
        row->public.codec = new->codec ? new->codec : old->codec;
        row->public.caller = better_named(old->caller, new->caller);
    }
}

/* Stripped sites may have one name, and then get their offsets too. */
static void name_sites(struct rows *rows)
{
    struct ct_table by_name = { 0 };
    for (size_t i = 0; i < rows->list.count; i++) {
        struct ct_comparison_row *row = rows->list.items[i];
        if (row->scope != CT_ONE_SITE)
            continue;
        row->site_name = row->caller->name;
        const uintptr_t key[] = { (uintptr_t)row->site_name, (uintptr_t)row->codec,
                                  row->direction };
        struct ct_entry *entry = ct_intern(rows->arena, &by_name, key, sizeof key);
        struct ct_comparison_row *namesakes[] = { row, entry->value };
        entry->value = row;
        for (size_t j = 0; j < CT_COUNT(namesakes) && namesakes[1]; j++) {
            const struct ct_caller *caller = namesakes[j]->caller;
            char *name = ct_asprintf("%s at %s", caller->name, caller->offsets);
            if (*caller->offsets)
                namesakes[j]->site_name = ct_copy_string(rows->arena, name);
            free(name);
        }
    }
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
    struct ct_series sides[CT_SIDES] = { row->series[quantity][CT_OLD],
                                         row->series[quantity][CT_NEW] };
    for (size_t side = 0; side < CT_SIDES && (is_time || row->codec[side]); side++) {
        const struct row *codec = row->codec[side] ? row->codec[side] : row;
        sides[side].sampling_variance += codec->unsampled_variance[quantity][side];
    }
    struct ct_difference *difference = &row->public.differences[quantity];
    *difference = (is_time ? ct_test_time : ct_test_difference)(sides, runs);
    difference->is_known = !row->is_unknown[quantity];
    /*
     * Sampling error leaves out the machine's noise, which only repeats can show. That noise also
     * decides how often a stream is called while its workers are busy.
     */
    bool needs_repeats = is_time || (quantity == CT_SUM_CALLS && row->has_workers);
    if (needs_repeats && (runs[CT_OLD] < 2 || runs[CT_NEW] < 2))
        difference->obstacle = CT_NEEDS_REPEATS;
}

/* A quotient is known only in the runs that have its divisor. */
static void test_quotient(struct row *row, enum ct_quantity quantity)
{
    const struct ct_series *sides = row->series[quantity];
    const size_t runs[] = { (size_t)sides[CT_OLD].count, (size_t)sides[CT_NEW].count };
    struct ct_difference *difference = &row->public.differences[quantity];
    if (!runs[CT_OLD] || !runs[CT_NEW])
        return;
    *difference = (quantity == CT_TIME_PER_BYTE ? ct_test_time : ct_test_difference)(sides, runs);
    if (quantity == CT_RATIO_QUANTITY && row->has_rough_ratio)
        difference->obstacle = CT_TOO_FEW_SAMPLES;
    if (quantity == CT_TIME_PER_BYTE && (runs[CT_OLD] < 2 || runs[CT_NEW] < 2))
        difference->obstacle = CT_NEEDS_REPEATS;
}

static void test_row(struct row *row, const struct ct_comparison *comparison)
{
    struct ct_difference *differences = row->public.differences;
    row->is_unknown[CT_SUM_CPU] |= comparison->time != CT_SUM_CPU;
    for (enum ct_sum quantity = 0; quantity < CT_ESTIMATES; quantity++)
        test_estimate(row, quantity, comparison->runs);
    test_quotient(row, CT_RATIO_QUANTITY);
    if (differences[comparison->time].is_known)
        test_quotient(row, CT_TIME_PER_BYTE);
    row->public.cost_ns =
        fmax(differences[comparison->time].old, differences[comparison->time].new);

    /* Which sites a full table gives up is chance, and no variance allows for that. */
    size_t runs_with_overflow = 0;
    for (int side = 0; side < CT_SIDES && row->codec[side]; side++)
        runs_with_overflow += row->codec[side]->runs_with_overflow[side];
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
        if (row->whole_runs_with_overflow < runs_with_overflow)
            differences[quantity].obstacle = CT_TABLE_WAS_FULL;
        /* Only time adds up over both directions to anything that a user pays. */
        if (row->public.scope == CT_BOTH_DIRECTIONS && quantity != (int)comparison->time &&
            quantity != CT_TIME_PER_BYTE)
            differences[quantity].is_known = false;
        if (comparison->has_scan && quantity != CT_SUM_CPU)
            differences[quantity] = (struct ct_difference){ 0 };
    }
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

static enum ct_sum time_of_all_runs(const struct ct_runs *runs)
{
    for (size_t i = 0; i < runs->list.count; i++) {
        const struct ct_run *run = runs->list.items[i];
        for (size_t j = 0; j < run->sums.count; j++)
            if (((const struct ct_run_sums *)run->sums.items[j])->sampled.partly_elapsed)
                return CT_SUM_TIME;
    }
    return CT_SUM_CPU;
}

/* A sum of one row would only repeat it, so that row stands in. */
static void choose_rows(struct ct_comparison *comparison, const struct rows *rows)
{
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct ct_comparison_row *row = rows->list.items[i];
        const struct ct_comparison_row **total = &comparison->directions[row->direction];
        if (row->scope == CT_ONE_CODEC)
            *total = *total ? &rows->directions[row->direction]->public : row;
    }
    for (int direction = 0; direction < CT_DIRECTIONS; direction++)
        if (comparison->directions[direction])
            comparison->whole =
                comparison->whole ? &rows->whole->public : comparison->directions[direction];
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct ct_comparison_row *row = rows->list.items[i];
        if (row->scope >= CT_ONE_CODEC || row == comparison->directions[row->direction] ||
            row == comparison->whole)
            ct_append(rows->arena, &comparison->rows, row);
    }
}

/*
 * The verdict rests on the time of the totals. Those few tests get about half of the chance of a
 * false alarm, or a program with many sites would need many more repeats to show anything.
 */
static void correct_for_many_tests(struct ct_comparison *comparison, struct ct_arena *arena)
{
    struct ct_list tested = { 0 }, of_verdict = { 0 };
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct ct_comparison_row *row = comparison->rows.items[i];
        bool is_total = row == comparison->whole || row == comparison->directions[row->direction];
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
            struct ct_difference *difference = &row->differences[quantity];
            if (!difference->is_known || difference->obstacle)
                continue;
            ct_append(arena, &tested, difference);
            if (is_total && (quantity == (int)comparison->time || quantity == CT_TIME_PER_BYTE))
                ct_append(arena, &of_verdict, difference);
        }
    }
    for (size_t i = 0; i < of_verdict.count; i++)
        ((struct ct_difference *)of_verdict.items[i])->weight =
            fmax(round((double)tested.count / (double)of_verdict.count) - 1, 1);
    ct_adjust_p_values(arena, &tested);
}

struct ct_comparison ct_compare(struct ct_runs *runs, struct ct_limit limit)
{
    struct ct_comparison comparison = { .runs = { runs->counts[CT_OLD], runs->counts[CT_NEW] },
                                        .limit = limit,
                                        .has_scan = runs->has_scan,
                                        .has_unseen = runs->has_unseen,
                                        .time = time_of_all_runs(runs) };
    struct rows rows = { .arena = &runs->arena, .time = comparison.time };
    for (size_t kind = 0; kind < CT_FINDING_KINDS && !runs->has_scan; kind++)
        for (size_t side = 0; side < CT_SIDES; side++)
            comparison.savings_ns[kind][side] =
                runs->savings_ns[kind][side] / (double)CT_MAX(runs->counts[side], 1);
    ct_match_sites(runs);
    describe_rows(&rows, runs);
    name_sites(&rows);
    for (size_t i = 0; i < runs->list.count; i++)
        add_run(&rows, runs->list.items[i]);
    for (size_t i = 0; i < rows.list.count; i++)
        test_row(rows.list.items[i], &comparison);
    choose_rows(&comparison, &rows);
    correct_for_many_tests(&comparison, rows.arena);
    ct_list_sort(rows.arena, &comparison.rows, is_before);
    ct_mark_regressions(&comparison);
    return comparison;
}
