#include "cli/formats/comparison/json.h"

#include <math.h>
#include <stdlib.h>

#include "cli/formats/comparison/words.h"
#include "cli/support/json_writer.h"

static const char *const matches[] = { [CT_BY_NAME] = "name",
                                       [CT_BY_ADDRESS] = "address",
                                       [CT_BY_SIMILAR_STACK] = "similar stack",
                                       [CT_BY_WORK] = "work" };

static void put_difference(struct ct_json_writer *json, const struct ct_comparison_row *row,
                           int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    if (!difference->is_known) {
        ct_json_null(json, ct_quantities[quantity].key);
        return;
    }
    bool is_tested = !difference->obstacle;
    ct_json_begin_object(json, ct_quantities[quantity].key);
    ct_json_number(json, "old", difference->old);
    ct_json_number(json, "new", difference->new);
    ct_json_number(json, "change_percent", 100 * ct_change_of(difference));
    if (row->scope != CT_ONE_SITE && quantity >= CT_RATIO_QUANTITY)
        ct_json_number(json, "same_mix_change_percent", 100 * difference->change_at_same_mix);
    ct_json_begin_array(json, "interval_percent");
    ct_json_number(json, NULL, is_tested ? 100 * difference->low : NAN);
    ct_json_number(json, NULL, is_tested ? 100 * difference->high : NAN);
    ct_json_end_array(json);
    ct_json_number(json, "p_value", is_tested ? difference->p_value : NAN);
    ct_json_number(json, "adjusted_p_value", is_tested ? difference->adjusted_p_value : NAN);
    ct_json_text(json, "unproven", ct_obstacle_names[difference->obstacle]);
    ct_json_boolean(json, "significant", difference->is_significant);
    ct_json_boolean(json, "regression", difference->is_regression);
    ct_json_end_object(json);
}

static void put_site(struct ct_json_writer *json, const struct ct_comparison_row *row)
{
    const struct ct_row_side *old = &row->sides[CT_OLD], *new = &row->sides[CT_NEW];
    ct_json_text(json, "site", row->site_name);
    ct_json_text(json, "old_site", old->caller ? old->caller->name : NULL);
    ct_json_text(json, "new_site", new->caller ? new->caller->name : NULL);
    ct_json_text(json, "matched_by", ct_is_on_both_sides(row) ? matches[row->match] : NULL);
    ct_json_boolean(json, "with_other_stacks", row->has_other_stacks);
    ct_json_text(json, "old_algorithm", old->algorithm);
    ct_json_text(json, "new_algorithm", new->algorithm);
}

static void put_rows(struct ct_json_writer *json, const struct ct_list *rows, bool of_sites)
{
    ct_json_begin_array(json, of_sites ? "sites" : "codecs");
    for (size_t i = 0; i < rows->count; i++) {
        const struct ct_comparison_row *row = rows->items[i];
        if ((row->scope == CT_ONE_SITE) != of_sites || row->scope == CT_BOTH_DIRECTIONS)
            continue;
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "codec", row->codec);
        ct_json_text(json, "direction", ct_direction_names[row->direction]);
        ct_json_text(json, "status", ct_row_status(row));
        if (of_sites)
            put_site(json, row);
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            put_difference(json, row, quantity);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

static void put_whole(struct ct_json_writer *json, const struct ct_comparison *comparison)
{
    if (!comparison->whole) {
        ct_json_null(json, "total");
        return;
    }
    ct_json_begin_object(json, "total");
    put_difference(json, comparison->whole, (int)comparison->time);
    put_difference(json, comparison->whole, CT_TIME_PER_BYTE);
    ct_json_end_object(json);
}

static void put_findings(struct ct_json_writer *json, const struct ct_comparison *comparison)
{
    ct_json_begin_array(json, "findings");
    for (size_t kind = 0; kind < CT_FINDING_KINDS; kind++) {
        const double *saving = comparison->savings_ns[kind];
        if (saving[CT_OLD] + saving[CT_NEW] <= 0)
            continue;
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "kind", ct_finding_kinds[kind].name);
        ct_json_number(json, "old_wasted_ns", saving[CT_OLD]);
        ct_json_number(json, "new_wasted_ns", saving[CT_NEW]);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

void ct_print_comparison_json(FILE *file, const struct ct_comparison *comparison)
{
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_INDENTED);
    char *verdict = ct_verdict(comparison);
    ct_json_begin_object(json, NULL);
    ct_json_text(json, "verdict", verdict);
    ct_json_count(json, "old_runs", comparison->runs[CT_OLD]);
    ct_json_count(json, "new_runs", comparison->runs[CT_NEW]);
    ct_json_count(json, "regressions", comparison->regressions);
    ct_json_text(json, "judged_time", ct_quantities[comparison->time].key);
    put_whole(json, comparison);
    put_findings(json, comparison);
    put_rows(json, &comparison->rows, false);
    put_rows(json, &comparison->rows, true);
    ct_json_end_object(json);
    ct_json_finish(json);
    free(verdict);
}
