#include "cli/formats/comparison/selection.h"

#include <math.h>
#include <string.h>

#include "cli/formats/comparison/site_title.h"
#include "cli/formats/comparison/words.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

bool ct_is_empty_row(const struct ct_comparison_row *row)
{
    const struct ct_difference *calls = &row->differences[CT_SUM_CALLS];
    return row->scope == CT_ONE_SITE && row->cost_ns + calls->old + calls->new == 0;
}

static bool has_changed(const struct ct_comparison *comparison, const struct ct_comparison_row *row)
{
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
        if (row->differences[quantity].is_significant && ct_is_shown(comparison, quantity))
            return true;
    return !ct_is_on_both_sides(row) ||
           strcmp(row->sides[CT_OLD].algorithm, row->sides[CT_NEW].algorithm) != 0;
}

static bool has_other_call_size(const struct ct_comparison_row *row)
{
    const struct ct_difference *calls = &row->differences[CT_SUM_CALLS];
    double bytes = 1 + ct_change_of(&row->differences[CT_SUM_UNCOMPRESSED]);
    return calls->is_significant && fabs((1 + ct_change_of(calls)) / bytes - 1) > CT_SAME_CHANGE;
}

static const char *only_program(const struct ct_list *rows)
{
    const char *program = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        const struct ct_caller *caller = ((const struct ct_comparison_row *)rows->items[i])->caller;
        if (caller && program && caller->program != program)
            return NULL;
        program = caller ? caller->program : program;
    }
    return program;
}

static void choose_rows(struct ct_selection *selection, struct ct_arena *arena)
{
    const struct ct_comparison *comparison = selection->comparison;
    size_t others = 0;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_comparison_row *row = comparison->rows.items[i];
        /* A codec that only one side has shows in the total and in its sites. */
        if (ct_is_empty_row(row) ||
            (row->scope == CT_BOTH_DIRECTIONS && !selection->style.has_details) ||
            (row->scope == CT_ONE_CODEC && !ct_is_on_both_sides(row) &&
             row != comparison->directions[row->direction]))
            continue;
        if (row->scope != CT_ONE_SITE || (!row->is_small && has_changed(comparison, row)) ||
            !selection->style.top ||
            (others++ < selection->style.top &&
             (!row->is_small || selection->shown.count < 2 * selection->style.top))) {
            ct_append(arena, &selection->shown, row);
            selection->shows_work |= !row->is_small && ct_has_other_work(row);
            selection->shows_calls |= !row->is_small && has_other_call_size(row);
        } else {
            selection->hidden_sites++;
            selection->hidden_ns[CT_OLD] += row->differences[comparison->time].old;
            selection->hidden_ns[CT_NEW] += row->differences[comparison->time].new;
        }
    }
    selection->shows_work |= comparison->limit.criterion == CT_JUDGE_PER_BYTE ||
                             comparison->limit.criterion == CT_JUDGE_TIME_PER_BYTE;
}

struct ct_selection ct_select_rows(struct ct_arena *arena, const struct ct_comparison *comparison,
                                   struct ct_comparison_style style)
{
    struct ct_selection selection = { .comparison = comparison,
                                      .style = style,
                                      .program = only_program(&comparison->rows) };
    choose_rows(&selection, arena);
    return selection;
}

char *ct_row_title(const struct ct_selection *selection, const struct ct_comparison_row *row)
{
    if (row->scope == CT_ONE_SITE)
        return ct_short_site_title(row, &selection->shown, !selection->program);
    bool is_one_of_several =
        row->scope == CT_ONE_CODEC && row != selection->comparison->directions[row->direction];
    return is_one_of_several    ? ct_asprintf("(all %s)", row->codec)
           : selection->program ? ct_asprintf("(all of %s)", selection->program)
                                : ct_asprintf("(all)");
}
