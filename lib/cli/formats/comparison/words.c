#include "cli/formats/comparison/words.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"
#include "cli/support/strings.h"

/* The least changes that the verdict has a word for. Single runs often differ by less in time. */
#define NOTABLE_CHANGE 0.02
#define NOTABLE_UNPROVEN_CHANGE 0.2

static void format_time_per_byte(struct ct_text *text, double nanoseconds)
{
    char figure[32];
    snprintf(figure, sizeof figure, nanoseconds < 100 ? "%#.3g ns" : "%.0f ns", nanoseconds);
    ct_text_add(text, figure);
}

const struct ct_quantity_name ct_quantities[CT_QUANTITIES] = {
    { "calls", "calls", ct_format_count },
    { "uncompressed_bytes", "uncompressed", ct_format_bytes },
    { "compressed_bytes", "compressed", ct_format_bytes },
    { "time_ns", "elapsed time", ct_format_time },
    { "cpu_ns", "CPU time", ct_format_time },
    { "ratio", "ratio", ct_format_ratio },
    { "ns_per_byte", "time per byte", format_time_per_byte }
};

const char *const ct_obstacle_names[] = { [CT_NEEDS_REPEATS] = "needs repeats",
                                          [CT_TOO_FEW_SAMPLES] = "too few samples",
                                          [CT_TABLE_WAS_FULL] = "table was full" };

const char *const ct_criterion_names[] = { [CT_JUDGE_ALL] = "all",
                                           [CT_JUDGE_PER_BYTE] = "per-byte",
                                           [CT_JUDGE_TIME_PER_BYTE] = "time-per-byte",
                                           [CT_JUDGE_RATIO] = "ratio",
                                           [CT_JUDGE_TIME] = "time",
                                           NULL };

const char *ct_row_status(const struct ct_comparison_row *row)
{
    return !row->is_present[CT_OLD] ? "new" : !row->is_present[CT_NEW] ? "vanished" : "both";
}

struct ct_figure ct_change_figure(double change)
{
    struct ct_figure figure = { "from 0" };
    if (isfinite(change))
        snprintf(figure.text, sizeof figure.text, "%+.*f%%",
                 change != 0 && fabs(change) < 0.001 ? 3 : 1, 100 * change);
    return figure;
}

struct ct_figure ct_quantity_figure(int quantity, double value)
{
    return ct_figure(ct_quantities[quantity].format, value);
}

struct ct_figure ct_marked_change(const struct ct_comparison_row *row, int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    bool is_time =
        quantity == CT_SUM_TIME || quantity == CT_SUM_CPU || quantity == CT_TIME_PER_BYTE;
    if (!difference->is_known || !ct_is_on_both_sides(row))
        return (struct ct_figure){ "" };
    if (difference->old == difference->new)
        return (struct ct_figure){ "=" };
    struct ct_figure figure = { "~" };
    if (difference->obstacle || difference->is_significant || is_time)
        snprintf(figure.text, sizeof figure.text, "%.40s%s",
                 ct_change_figure(ct_change_of(difference)).text,
                 difference->obstacle         ? "?"
                 : difference->is_significant ? ""
                                              : "~");
    return figure;
}

struct ct_figure ct_interval_figure(const struct ct_comparison_row *row, int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    struct ct_figure figure = { "" };
    if (difference->obstacle)
        snprintf(figure.text, sizeof figure.text, "%s", ct_obstacle_names[difference->obstacle]);
    else if (ct_is_on_both_sides(row) && difference->high - difference->low < 1e-12)
        figure = (struct ct_figure){ "exact" };
    else if (ct_is_on_both_sides(row) && !isnan(difference->low))
        snprintf(figure.text, sizeof figure.text, "%+.1f%% to %+.1f%%", 100 * difference->low,
                 100 * difference->high);
    return figure;
}

struct ct_figure ct_p_value_figure(const struct ct_difference *difference)
{
    struct ct_figure figure = { "" };
    if (!difference->obstacle)
        snprintf(figure.text, sizeof figure.text,
                 difference->adjusted_p_value < 0.001 ? "<%.3f" : "%.3f",
                 fmax(difference->adjusted_p_value, 0.001));
    return figure;
}

const char *ct_row_direction(const struct ct_comparison_row *row)
{
    return row->scope == CT_BOTH_DIRECTIONS ? "both directions"
                                            : ct_direction_names[row->direction];
}

static void add_setting(struct ct_text *text, const struct ct_comparison_row *row,
                        const struct ct_row_side *side, bool in_words)
{
    if (!side->codec || row->scope != CT_ONE_SITE) {
        ct_text_add(text, side->codec && !side->has_other_codecs ? side->codec : row->codec);
        return;
    }
    if (in_words)
        ct_add_setting(text, side->codec, side->level);
    else
        ct_text_add(text, side->algorithm);
    if (side->has_other_algorithms)
        ct_text_add(text, in_words ? " and others" : "+");
}

char *ct_row_settings(const struct ct_comparison_row *row, bool in_words)
{
    char names[CT_SIDES][2 * CT_ALGORITHM_SIZE];
    for (int side = 0; side < CT_SIDES; side++) {
        struct ct_text text = ct_text_over(names[side], sizeof names[side]);
        add_setting(&text, row, &row->sides[side], in_words);
    }
    if (!ct_is_on_both_sides(row))
        return ct_asprintf("%s, %s", names[row->is_present[CT_NEW]], ct_row_status(row));
    return strcmp(names[CT_OLD], names[CT_NEW]) == 0
               ? ct_asprintf("%s", names[CT_OLD])
               : ct_asprintf("%s → %s", names[CT_OLD], names[CT_NEW]);
}

/* 1 if it grew, -1 if it fell, and 0 if it may not have changed enough to speak of. */
static int trend_of(const struct ct_difference *difference, double least)
{
    double change = ct_change_of(difference);
    return !difference->is_known || !(fabs(change) >= least) ? 0 : change > 0 ? 1 : -1;
}

static int proven_trend_of(const struct ct_difference *difference)
{
    return difference->is_significant ? trend_of(difference, NOTABLE_CHANGE) : 0;
}

bool ct_is_proven_change(const struct ct_difference *difference)
{
    return proven_trend_of(difference) != 0;
}

bool ct_seems_changed(const struct ct_difference *difference)
{
    return difference->obstacle == CT_NEEDS_REPEATS &&
           (difference->low >= NOTABLE_UNPROVEN_CHANGE ||
            difference->high <= -NOTABLE_UNPROVEN_CHANGE);
}

bool ct_has_other_work(const struct ct_comparison_row *row)
{
    const struct ct_difference *bytes = &row->differences[CT_SUM_UNCOMPRESSED];
    return ct_is_on_both_sides(row) &&
           (proven_trend_of(bytes) || trend_of(bytes, NOTABLE_UNPROVEN_CHANGE));
}

/* Such as "-12.5%", or "+3.0% (may be chance)". */
static struct ct_figure qualified_change(const struct ct_difference *difference)
{
    struct ct_figure figure;
    snprintf(
        figure.text, sizeof figure.text, "%.24s%s", ct_change_figure(ct_change_of(difference)).text,
        difference->obstacle                                               ? " (unproven)"
        : difference->is_significant || difference->old == difference->new ? ""
                                                                           : " (may be chance)");
    return figure;
}

static bool has_changed_site(const struct ct_comparison *comparison)
{
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_comparison_row *row = comparison->rows.items[i];
        for (int quantity = 0; quantity < CT_QUANTITIES && !row->is_small; quantity++)
            if (ct_is_shown(comparison, quantity) && proven_trend_of(&row->differences[quantity]))
                return true;
    }
    return false;
}

/* The change in a total's quotient that its sites bear out, and is not only in their mix. */
static int trend_of_sites(const struct ct_difference *difference)
{
    struct ct_difference at_same_mix = *difference;
    if (isfinite(difference->change_at_same_mix))
        at_same_mix.new = difference->old *(1 + difference->change_at_same_mix);
    double least = difference->is_significant ? NOTABLE_CHANGE : NOTABLE_UNPROVEN_CHANGE;
    int trend = trend_of(difference, least);
    return trend == trend_of(&at_same_mix, least) ? trend : 0;
}

/* What was tested is the whole change. If most of that is the mix, a small rest may be noise. */
static int trend_of_time(const struct ct_difference *time)
{
    double rest = fabs(time->change_at_same_mix);
    bool may_be_noise = rest < NOTABLE_UNPROVEN_CHANGE && rest < fabs(ct_change_of(time)) / 2;
    return may_be_noise ? 0 : trend_of_sites(time);
}

/* Whether bytes and time fell, and work that was for nothing makes up half of that time or more. */
static bool has_shed_waste(const struct ct_comparison *comparison)
{
    const struct ct_difference *whole = comparison->whole->differences,
                               *time = &whole[comparison->time];
    double shed_ns = 0;
    for (size_t kind = 0; kind < CT_FINDING_KINDS; kind++)
        if (!ct_finding_kinds[kind].is_upper_bound)
            shed_ns += comparison->savings_ns[kind][CT_OLD] - comparison->savings_ns[kind][CT_NEW];
    return trend_of(&whole[CT_SUM_UNCOMPRESSED], NOTABLE_CHANGE) < 0 &&
           trend_of(time, NOTABLE_CHANGE) < 0 && shed_ns >= (time->old - time->new) / 2;
}

static char *headline(const struct ct_comparison *comparison, const struct ct_difference *ratio,
                      bool has_other_work)
{
    const struct ct_difference *whole = comparison->whole->differences;
    const struct ct_difference *time = &whole[has_other_work ? CT_TIME_PER_BYTE : comparison->time];
    int slower = trend_of_time(time), larger = ratio->is_significant ? -trend_of_sites(ratio) : 0;
    /* The bytes that are left are other bytes, so their cost tells nothing of the fix. */
    if (has_other_work && slower > 0 && has_shed_waste(comparison))
        return ct_asprintf("less work");
    const char *size = larger > 0 ? "larger" : "smaller";
    if (slower)
        return ct_asprintf("%s%s%s%s", time->is_significant ? "" : "seems ",
                           slower > 0 ? "slower" : "faster",
                           !larger            ? ""
                           : larger == slower ? " and "
                                              : " but ",
                           larger ? size : "");
    double work = ct_change_of(&whole[CT_SUM_UNCOMPRESSED]);
    return ct_asprintf("%s", larger ? size
                             : has_other_work && fabs(work) >= NOTABLE_CHANGE
                                 ? (work > 0 ? "more work" : "less work")
                             : has_changed_site(comparison) ? "some rows changed"
                                                            : "no clear change");
}

char *ct_verdict(const struct ct_comparison *comparison)
{
    const struct ct_comparison_row *whole = comparison->whole;
    if (!whole || !ct_is_on_both_sides(whole))
        return ct_asprintf("%s called a codec.", !whole                      ? "No run"
                                                 : whole->is_present[CT_OLD] ? "Only the old runs"
                                                                             : "Only the new runs");
    const struct ct_difference *ratio = &(const struct ct_difference){ 0 };
    bool has_other_work = false;
    /* The ratio is that of compression, if there is any. */
    for (int direction = CT_DIRECTIONS; direction-- > 0;) {
        const struct ct_comparison_row *row = comparison->directions[direction];
        if (row && row->differences[CT_RATIO_QUANTITY].is_known)
            ratio = &row->differences[CT_RATIO_QUANTITY];
        has_other_work |= row && ct_has_other_work(row);
    }
    const struct ct_difference *time = &whole->differences[comparison->time],
                               *per_byte = &whole->differences[CT_TIME_PER_BYTE];
    char *words = headline(comparison, ratio, has_other_work), *verdict = NULL;
    size_t size = 0;
    FILE *line = ct_check_alloc(open_memstream(&verdict, &size));
    if (isfinite(comparison->limit.worsening))
        fprintf(line, "%s. ", comparison->regressions ? "FAILS" : "Passes");
    fprintf(line, "%c%s: %s ", toupper((unsigned char)*words), words + 1,
            ct_quantities[comparison->time].name);
    /* A fix that saves cheap calls raises the cost of the mean byte, and that is no bad news. */
    bool is_only_mix = ct_change_of(per_byte) >= NOTABLE_UNPROVEN_CHANGE &&
                       !trend_of_time(per_byte) && ct_change_of(time) < 0;
    bool shows_per_byte = has_other_work && per_byte->is_known && !is_only_mix;
    fputs(!time->is_known                    ? "unknown"
          : shows_per_byte && time->obstacle ? ct_change_figure(ct_change_of(time)).text
                                             : qualified_change(time).text,
          line);
    if (shows_per_byte)
        fprintf(line, ", per byte %s", qualified_change(per_byte).text);
    if (ratio->is_known)
        fprintf(line, "; ratio %s",
                ratio->old == ratio->new ? "the same" : qualified_change(ratio).text);
    fputc('.', line);
    fclose(line);
    free(words);
    return ct_check_alloc(verdict);
}
