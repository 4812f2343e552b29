#include "cli/formats/comparison/tables.h"

#include <stdlib.h>
#include <string.h>

#include "cli/formats/comparison/notes.h"
#include "cli/formats/comparison/site_title.h"
#include "cli/formats/comparison/words.h"
#include "cli/support/markdown.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"

static void add_change(struct ct_text_table *table, const struct ct_comparison_row *row,
                       int quantity)
{
    ct_text_table_add(table, ct_marked_change(row, quantity).text);
}

static void add_old_and_new(struct ct_text_table *table, const struct ct_comparison_row *row,
                            int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    if (difference->is_known)
        ct_add_cell(table, "%s → %s", ct_quantity_figure(quantity, difference->old).text,
                    ct_quantity_figure(quantity, difference->new).text);
    else
        ct_text_table_add(table, "");
    add_change(table, row, quantity);
}

static void add_row(struct ct_text_table *table, const struct ct_selection *selection,
                    const struct ct_comparison_row *row)
{
    char *algorithms = ct_row_settings(row, false);
    ct_text_table_add(table, algorithms);
    free(algorithms);
    add_old_and_new(table, row, (int)selection->comparison->time);
    add_old_and_new(table, row, CT_RATIO_QUANTITY);
    if (selection->shows_work) {
        add_change(table, row, CT_SUM_UNCOMPRESSED);
        add_change(table, row, CT_TIME_PER_BYTE);
    }
    if (selection->shows_calls)
        add_change(table, row, CT_SUM_CALLS);
    char *title = ct_row_title(selection, row);
    ct_add_cell(table, "%s%s", title, row->match >= CT_BY_SIMILAR_STACK ? " *" : "");
    free(title);
}

static void print_table(FILE *file, const struct ct_selection *selection,
                        struct ct_text_table *table)
{
    (selection->style.is_markdown ? ct_print_markdown_table : ct_print_table)(table, file);
}

static void print_direction(FILE *file, const struct ct_selection *selection,
                            enum comptrace_direction direction)
{
    char alignment[16];
    snprintf(alignment, sizeof alignment, "lrrrr%s%sl", selection->shows_work ? "rr" : "",
             selection->shows_calls ? "r" : "");
    struct ct_text_table table = { .alignment = alignment };
    for (size_t i = 0; i < selection->shown.count; i++) {
        const struct ct_comparison_row *row = selection->shown.items[i];
        if (row->direction != direction)
            continue;
        if (!table.cells.count) {
            fputc('\n', file);
            CT_TEXT_TABLE_ROW(&table, ct_direction_names[direction],
                              ct_quantities[selection->comparison->time].name, "", "ratio", "");
            if (selection->shows_work)
                CT_TEXT_TABLE_ROW(&table, "bytes", "per byte");
            if (selection->shows_calls)
                ct_text_table_add(&table, "calls");
            ct_text_table_add(&table, "site");
        }
        add_row(&table, selection, row);
    }
    if (table.cells.count)
        print_table(file, selection, &table);
}

static void add_detail(struct ct_text_table *table, const struct ct_comparison_row *row,
                       int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    CT_TEXT_TABLE_ROW(table, ct_quantities[quantity].name,
                      ct_quantity_figure(quantity, difference->old).text,
                      ct_quantity_figure(quantity, difference->new).text);
    add_change(table, row, quantity);
    CT_TEXT_TABLE_ROW(table, ct_interval_figure(row, quantity).text,
                      ct_p_value_figure(difference).text);
}

static void print_regressions(FILE *file, const struct ct_selection *selection)
{
    struct ct_text_table table = { .alignment = "lrrrrrl" };
    CT_TEXT_TABLE_ROW(&table, "FAILS", "old", "new", "change", "95% interval", "p", "site");
    for (size_t i = 0; i < selection->comparison->rows.count; i++) {
        const struct ct_comparison_row *row = selection->comparison->rows.items[i];
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
            if (!row->differences[quantity].is_regression)
                continue;
            char *title = ct_row_title(selection, row);
            add_detail(&table, row, quantity);
            ct_add_cell(&table, "%s: %s", ct_row_direction(row), title);
            free(title);
        }
    }
    fputc('\n', file);
    print_table(file, selection, &table);
}

static void print_caller(FILE *file, const struct ct_selection *selection, const char *before,
                         const struct ct_caller *caller, const char *after)
{
    char *title = ct_long_site_title(caller), *text = ct_asprintf("%s%s%s", before, title, after);
    if (selection->style.is_markdown) {
        ct_print_markdown_text(file, text);
        fputs("\n\n", file);
    } else {
        ct_print_paragraph(file, 2, "%s", text);
    }
    free(text);
    free(title);
}

static void print_details(FILE *file, const struct ct_selection *selection,
                          const struct ct_comparison_row *row)
{
    char *algorithms = ct_row_settings(row, false);
    char *heading =
        ct_asprintf("%s: %s%s", ct_row_direction(row), algorithms,
                    row->has_other_stacks ? ", with the other stacks on its streams" : "");
    if (selection->style.is_markdown) {
        fputs("\n**", file);
        ct_print_markdown_text(file, heading);
        fputs("**\n\n", file);
    } else {
        fputc('\n', file);
        ct_print_paragraph(file, 0, "%s", heading);
    }
    free(heading);
    free(algorithms);
    if (row->caller)
        print_caller(file, selection, "", row->caller, row->site_name + strlen(row->caller->name));
    for (int side = 0; side < CT_SIDES && row->caller; side++)
        if (row->sides[side].caller && row->sides[side].caller->name != row->caller->name)
            print_caller(file, selection, side == CT_OLD ? "was " : "now ", row->sides[side].caller,
                         "");
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    CT_TEXT_TABLE_ROW(&table, "", "old", "new", "change", "95% interval", "p", "");
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
        if (!row->differences[quantity].is_known || !ct_is_shown(selection->comparison, quantity))
            continue;
        add_detail(&table, row, quantity);
        ct_text_table_add(&table, row->differences[quantity].is_regression ? "FAILS" : "");
    }
    print_table(file, selection, &table);
}

void ct_print_comparison_tables(FILE *file, const struct ct_comparison *comparison,
                                struct ct_comparison_style style)
{
    struct ct_arena arena = { 0 };
    struct ct_selection selection = ct_select_rows(&arena, comparison, style);
    char *verdict = ct_verdict(comparison);
    fprintf(file, style.is_markdown ? "**%s**\n" : "%s\n", verdict);
    free(verdict);
    for (int each = 0; each < CT_DIRECTIONS && !style.has_details; each++)
        print_direction(file, &selection, (enum comptrace_direction)each);
    if (comparison->regressions && !style.has_details)
        print_regressions(file, &selection);
    for (size_t i = 0; i < selection.shown.count && style.has_details; i++)
        print_details(file, &selection, selection.shown.items[i]);
    fputs(style.is_markdown ? "" : "\n", file);
    ct_print_comparison_notes(file, &selection);
    ct_arena_free(&arena);
}
