#include "cli/engines/comparison/regressions.h"

#include <math.h>

/* A site below this share of both time and bytes is never a regression. */
#define SMALL_SITE 0.01

static bool is_small(const struct ct_comparison *comparison, const struct ct_comparison_row *row,
                     enum ct_side side)
{
    const int quantities[] = { (int)comparison->time, CT_SUM_UNCOMPRESSED };
    for (size_t i = 0; i < CT_COUNT(quantities) && comparison->whole; i++) {
        const struct ct_difference *part = &row->differences[quantities[i]],
                                   *whole = &comparison->whole->differences[quantities[i]];
        if (side == CT_OLD ? part->old > SMALL_SITE * whole->old
                           : part->new > SMALL_SITE * whole->new)
            return false;
    }
    return row->scope == CT_ONE_SITE;
}

static bool is_part_of(const struct ct_comparison_row *site, const struct ct_comparison_row *total)
{
    return site->scope == CT_ONE_SITE &&
           (total->scope == CT_BOTH_DIRECTIONS || site->direction == total->direction) &&
           (total->scope != CT_ONE_CODEC || site->codec == total->codec);
}

/*
 * A total's cost for each byte also moves when work shifts from cheap sites to costly ones. So both
 * sides' costs are weighed here by the new bytes. A new site is held against the old total.
 */
static double change_at_same_mix(const struct ct_comparison *comparison,
                                 const struct ct_comparison_row *total, enum ct_quantity quantity)
{
    bool is_ratio = quantity == CT_RATIO_QUANTITY;
    double old = 0, new = 0;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_comparison_row *site = comparison->rows.items[i];
        if (!is_part_of(site, total))
            continue;
        const struct ct_difference *own = &site->differences[quantity];
        double bytes = site->differences[CT_SUM_UNCOMPRESSED].new;
        double before = own->is_known ? own->old : total->differences[quantity].old;
        old += is_ratio ? bytes / before : bytes * before;
        new += !own->is_known
                   ? site->differences[is_ratio ? CT_SUM_COMPRESSED : comparison->time].new
               : is_ratio ? bytes / own->new
                          : bytes * own->new;
    }
    return old > 0 && new > 0 ? (is_ratio ? old / new : new / old) - 1 : NAN;
}

static bool is_judged(const struct ct_comparison *comparison, int quantity)
{
    switch (comparison->limit.criterion) {
    case CT_JUDGE_ALL:
        return ct_is_shown(comparison, quantity) && quantity != CT_TIME_PER_BYTE;
    case CT_JUDGE_PER_BYTE:
        return quantity == CT_RATIO_QUANTITY || quantity == CT_TIME_PER_BYTE;
    case CT_JUDGE_TIME_PER_BYTE:
        return quantity == CT_TIME_PER_BYTE;
    case CT_JUDGE_RATIO:
        return quantity == CT_RATIO_QUANTITY;
    case CT_JUDGE_TIME:
        return quantity == (int)comparison->time;
    }
    return false;
}

static bool is_regression(const struct ct_comparison *comparison,
                          const struct ct_difference *difference, int quantity)
{
    double sign = quantity == CT_RATIO_QUANTITY ? -1 : 1, limit = comparison->limit.worsening;
    bool is_only_the_mix = comparison->limit.criterion != CT_JUDGE_ALL &&
                           sign * difference->change_at_same_mix <= limit;
    return is_judged(comparison, quantity) && difference->is_significant && !is_only_the_mix &&
           sign * (difference->new - difference->old) / difference->old > limit;
}

void ct_mark_regressions(struct ct_comparison *comparison)
{
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct ct_comparison_row *row = comparison->rows.items[i];
        row->is_small = is_small(comparison, row, CT_OLD) && is_small(comparison, row, CT_NEW);
        for (enum ct_quantity quantity = CT_RATIO_QUANTITY; quantity < CT_QUANTITIES; quantity++)
            if (row->scope != CT_ONE_SITE && row->differences[quantity].is_known)
                row->differences[quantity].change_at_same_mix =
                    change_at_same_mix(comparison, row, quantity);
        /* A codec grows when a site changes to it. That site and the total are judged instead. */
        if (is_small(comparison, row, CT_NEW) || !ct_is_on_both_sides(row) || row->has_moved_sites)
            continue;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
            struct ct_difference *difference = &row->differences[quantity];
            difference->is_regression = is_regression(comparison, difference, quantity);
            comparison->regressions += difference->is_regression;
        }
    }
}
