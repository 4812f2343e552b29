#include "cli/formats/pages/diff_page.h"

#include <stdlib.h>
#include <string.h>

#include "cli/formats/comparison/notes.h"
#include "cli/formats/comparison/site_title.h"
#include "cli/formats/comparison/tables.h"
#include "cli/formats/comparison/words.h"
#include "cli/formats/pages/printed_page.h"
#include "cli/support/embed.h"
#include "cli/support/memory.h"

CT_EMBED_TEXT(ct_diff_html, "diff.html");

/* Beside those that the text shows. Any cheaper ones are one box of the graph. */
enum { MOST_OTHER_SITES = 2000 };

struct content {
    const struct ct_selection *selection;
    struct ct_selection all; /* the rows of the page */
    char *const *paths;
};

static void put_and_free(struct ct_json_writer *json, const char *key, char *text)
{
    ct_json_text(json, key, text);
    free(text);
}

/* The samples may have missed a site, so it has not surely come or gone unless a figure shows it.
 */
static bool has_surely_come_or_gone(const struct ct_comparison_row *row)
{
    for (int quantity = 0; quantity < CT_QUANTITIES && !ct_is_on_both_sides(row); quantity++)
        if (row->differences[quantity].is_significant)
            return true;
    return false;
}

/* Only these two get a colour. NULL for what may be noise. */
static const char *certainty_of(const struct ct_comparison_row *row, int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    if (ct_is_proven_change(difference))
        return "proven";
    bool seems = has_surely_come_or_gone(row) || (!row->is_small && ct_seems_changed(difference));
    return seems ? "seems" : NULL;
}

static void put_figure(struct ct_json_writer *json, const struct ct_comparison_row *row,
                       int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    ct_json_begin_object(json, ct_quantities[quantity].key);
    ct_json_number(json, "old", difference->old);
    ct_json_number(json, "new", difference->new);
    ct_json_text(json, "old_text", ct_quantity_figure(quantity, difference->old).text);
    ct_json_text(json, "new_text", ct_quantity_figure(quantity, difference->new).text);
    ct_json_text(json, "change", ct_marked_change(row, quantity).text);
    ct_json_text(json, "interval", ct_interval_figure(row, quantity).text);
    ct_json_text(json, "p", ct_p_value_figure(difference).text);
    ct_json_text(json, "certainty", certainty_of(row, quantity));
    ct_json_boolean(json, "fails", difference->is_regression);
    ct_json_end_object(json);
}

static void put_caller(struct ct_json_writer *json, const struct ct_comparison_row *row)
{
    const struct ct_caller *caller = row->caller;
    ct_json_text(json, "program", caller->program);
    ct_json_text(json, "labels", caller->labels + (*caller->labels == ' '));
    ct_json_text(json, "offsets", row->site_name + strlen(caller->name));
    ct_json_begin_array(json, "frames");
    for (size_t i = 0; i < caller->depth; i++) {
        const struct ct_lasting_frame *frame = &caller->frames[i];
        if (!i || !frame->is_unnamed || frame->name != frame[-1].name)
            ct_json_text(json, NULL, frame->name);
    }
    ct_json_end_array(json);
    for (int side = 0; side < CT_SIDES; side++)
        if (row->sides[side].caller && row->sides[side].caller->name != caller->name)
            put_and_free(json, side == CT_OLD ? "was" : "now",
                         ct_long_site_title(row->sides[side].caller));
    ct_json_boolean(json, "is_guess", row->match >= CT_BY_SIMILAR_STACK);
    ct_json_boolean(json, "has_other_stacks", row->has_other_stacks);
}

static void put_row(struct ct_json_writer *json, const struct content *content,
                    const struct ct_comparison_row *row, bool is_shown)
{
    ct_json_begin_object(json, NULL);
    put_and_free(json, "title", ct_row_title(is_shown ? content->selection : &content->all, row));
    put_and_free(json, "settings", ct_row_settings(row, true));
    ct_json_text(json, "direction", ct_row_direction(row));
    ct_json_text(json, "status", ct_row_status(row));
    ct_json_boolean(json, "is_shown", is_shown);
    if (row->scope == CT_ONE_SITE)
        put_caller(json, row);
    ct_json_begin_object(json, "figures");
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
        if (row->differences[quantity].is_known && ct_is_shown(content->all.comparison, quantity))
            put_figure(json, row, quantity);
    ct_json_end_object(json);
    ct_json_end_object(json);
}

/* Whether `row` is the next of a list that is in the comparison's order, and if so moves on. */
static bool is_next(const struct ct_list *list, size_t *next, const void *row)
{
    bool found = *next < list->count && list->items[*next] == row;
    *next += found;
    return found;
}

static void put_rows(struct ct_json_writer *json, const struct content *content)
{
    const struct ct_list *rows = &content->all.comparison->rows;
    double rest[CT_ESTIMATES][CT_SIDES] = { 0 };
    size_t rest_count = 0;
    ct_json_begin_array(json, "rows");
    for (size_t i = 0, next = 0, next_shown = 0; i < rows->count; i++) {
        const struct ct_comparison_row *row = rows->items[i];
        if (is_next(&content->all.shown, &next, row)) {
            put_row(json, content, row, is_next(&content->selection->shown, &next_shown, row));
        } else if (row->scope == CT_ONE_SITE && !ct_is_empty_row(row)) {
            rest_count++;
            for (int quantity = 0; quantity < CT_ESTIMATES; quantity++) {
                rest[quantity][CT_OLD] += row->differences[quantity].old;
                rest[quantity][CT_NEW] += row->differences[quantity].new;
            }
        }
    }
    ct_json_end_array(json);
    ct_json_count(json, "rest_count", rest_count);
    ct_json_begin_object(json, "rest");
    for (int quantity = 0; quantity < CT_ESTIMATES; quantity++) {
        ct_json_begin_object(json, ct_quantities[quantity].key);
        ct_json_number(json, "old", rest[quantity][CT_OLD]);
        ct_json_number(json, "new", rest[quantity][CT_NEW]);
        ct_json_end_object(json);
    }
    ct_json_end_object(json);
}

static void put_notes(struct ct_json_writer *json, const struct ct_selection *selection)
{
    char *notes = NULL;
    size_t size = 0;
    FILE *file = ct_check_alloc(open_memstream(&notes, &size));
    ct_print_comparison_notes(file, selection);
    if (fclose(file) != 0)
        ct_out_of_memory();
    ct_json_begin_array(json, "notes");
    for (char *note = notes, *end = notes; (end = strchr(end, '\n')); end++) {
        bool is_whole = end > note && end[-1] == '.';
        *end = is_whole ? '\0' : ' ';
        if (is_whole) {
            ct_json_text(json, NULL, note);
            note = end + 1;
        }
    }
    ct_json_end_array(json);
    free(notes);
}

/* What diff/diff.js draws. */
static void put_data(struct ct_json_writer *json, const void *context)
{
    const struct content *content = context;
    const struct ct_comparison *comparison = content->all.comparison;
    put_and_free(json, "verdict", ct_verdict(comparison));
    ct_json_text(json, "old_path", content->paths[CT_OLD]);
    ct_json_text(json, "new_path", content->paths[CT_NEW]);
    ct_json_count(json, "old_runs", comparison->runs[CT_OLD]);
    ct_json_count(json, "new_runs", comparison->runs[CT_NEW]);
    ct_json_text(json, "time", ct_quantities[comparison->time].key);
    ct_json_boolean(json, "shows_work", content->selection->shows_work);
    ct_json_boolean(json, "shows_calls", content->selection->shows_calls);
    ct_json_begin_object(json, "quantities");
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
        ct_json_text(json, ct_quantities[quantity].key, ct_quantities[quantity].name);
    ct_json_end_object(json);
    put_rows(json, content);
    put_notes(json, content->selection);
}

static void print_text(FILE *file, const void *context)
{
    const struct ct_selection *selection = ((const struct content *)context)->selection;
    ct_print_comparison_tables(file, selection->comparison, selection->style);
}

static bool fails(const struct ct_comparison_row *row)
{
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
        if (row->differences[quantity].is_regression)
            return true;
    return false;
}

void ct_print_diff_page(FILE *file, const struct ct_comparison *comparison,
                        struct ct_comparison_style style, char *const paths[CT_SIDES])
{
    static const struct ct_printed_page page = { ct_diff_html, "comparison", print_text, put_data };
    struct ct_arena arena = { 0 };
    style.has_details = false; /* every row opens to them */
    struct ct_selection selection = ct_select_rows(&arena, comparison, style);
    struct content content = { &selection, selection, paths };
    content.all.shown = (struct ct_list){ 0 };
    for (size_t i = 0, next = 0, others = 0; i < comparison->rows.count; i++) {
        const struct ct_comparison_row *row = comparison->rows.items[i];
        if (is_next(&selection.shown, &next, row) || fails(row) ||
            (row->scope == CT_ONE_SITE && !ct_is_empty_row(row) && others++ < MOST_OTHER_SITES))
            ct_append(&arena, &content.all.shown, row);
    }
    ct_print_page(file, &page, &content);
    ct_arena_free(&arena);
}
