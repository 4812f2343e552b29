#include "cli/formats/comparison/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/formats/comparison/site_title.h"
#include "cli/formats/comparison/words.h"
#include "cli/support/markdown.h"
#include "cli/support/memory.h"
#include "cli/support/print.h"
#include "cli/support/strings.h"

/* Two changes that differ by less than this say the same. */
#define SAME_CHANGE 0.05

struct page {
    FILE *file;
    const struct ct_comparison *comparison;
    struct ct_comparison_style style;
    struct ct_list shown; /* rows */
    const char *program;  /* if all sites have the same */
    size_t hidden_sites;
    double hidden_ns[CT_SIDES];
    bool shows_work, shows_calls; /* these columns */
};

/* As a site of workers is, when their CPU time is in the calls that gave them work. */
static bool is_empty(const struct ct_comparison_row *row)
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
    return calls->is_significant && fabs((1 + ct_change_of(calls)) / bytes - 1) > SAME_CHANGE;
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

static void choose_rows(struct page *page, struct ct_arena *arena)
{
    const struct ct_comparison *comparison = page->comparison;
    size_t others = 0;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct ct_comparison_row *row = comparison->rows.items[i];
        /* A codec that only one side has shows in the total and in its sites. */
        if (is_empty(row) || (row->scope == CT_BOTH_DIRECTIONS && !page->style.has_details) ||
            (row->scope == CT_ONE_CODEC && !ct_is_on_both_sides(row) &&
             row != comparison->directions[row->direction]))
            continue;
        if (row->scope != CT_ONE_SITE || (!row->is_small && has_changed(comparison, row)) ||
            !page->style.top ||
            (others++ < page->style.top &&
             (!row->is_small || page->shown.count < 2 * page->style.top))) {
            ct_append(arena, &page->shown, row);
            page->shows_work |= !row->is_small && ct_has_other_work(row);
            page->shows_calls |= !row->is_small && has_other_call_size(row);
        } else {
            page->hidden_sites++;
            page->hidden_ns[CT_OLD] += row->differences[comparison->time].old;
            page->hidden_ns[CT_NEW] += row->differences[comparison->time].new;
        }
    }
    page->shows_work |= comparison->limit.criterion == CT_JUDGE_PER_BYTE ||
                        comparison->limit.criterion == CT_JUDGE_TIME_PER_BYTE;
}

/* Such as "zstd:3 → lz4:1", "zstd:3+ → lz4:1", or "lz4:1, vanished". The caller frees it. */
static char *algorithms_of(const struct ct_comparison_row *row)
{
    char names[CT_SIDES][CT_ALGORITHM_SIZE + 1];
    for (int side = 0; side < CT_SIDES; side++) {
        const struct ct_row_side *shown = &row->sides[side];
        bool is_site = row->scope == CT_ONE_SITE;
        snprintf(names[side], sizeof names[side], "%s%s",
                 !shown->codec             ? row->codec
                 : is_site                 ? shown->algorithm
                 : shown->has_other_codecs ? row->codec
                                           : shown->codec,
                 is_site && shown->has_other_algorithms ? "+" : "");
    }
    if (!ct_is_on_both_sides(row))
        return ct_asprintf("%s, %s", names[row->is_present[CT_NEW]], ct_row_status(row));
    return strcmp(names[CT_OLD], names[CT_NEW]) == 0
               ? ct_asprintf("%s", names[CT_OLD])
               : ct_asprintf("%s → %s", names[CT_OLD], names[CT_NEW]);
}

static struct ct_figure figure_of(int quantity, double value)
{
    return ct_figure(ct_quantities[quantity].format, value);
}

static void add_change(struct ct_text_table *table, const struct ct_comparison_row *row,
                       int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    bool is_time =
        quantity == CT_SUM_TIME || quantity == CT_SUM_CPU || quantity == CT_TIME_PER_BYTE;
    if (!difference->is_known || !ct_is_on_both_sides(row))
        ct_text_table_add(table, "");
    else if (difference->old == difference->new)
        ct_text_table_add(table, "=");
    else if (difference->obstacle || difference->is_significant || is_time)
        ct_add_cell(table, "%s%s", ct_change_figure(ct_change_of(difference)).text,
                    difference->obstacle         ? "?"
                    : difference->is_significant ? ""
                                                 : "~");
    else
        ct_text_table_add(table, "~");
}

static void add_old_and_new(struct ct_text_table *table, const struct ct_comparison_row *row,
                            int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    if (difference->is_known)
        ct_add_cell(table, "%s → %s", figure_of(quantity, difference->old).text,
                    figure_of(quantity, difference->new).text);
    else
        ct_text_table_add(table, "");
    add_change(table, row, quantity);
}

/* The caller frees it. */
static char *title_of(const struct page *page, const struct ct_comparison_row *row)
{
    if (row->scope == CT_ONE_SITE)
        return ct_short_site_title(row, &page->shown, !page->program);
    bool is_one_of_several =
        row->scope == CT_ONE_CODEC && row != page->comparison->directions[row->direction];
    return is_one_of_several ? ct_asprintf("(all %s)", row->codec)
           : page->program   ? ct_asprintf("(all of %s)", page->program)
                             : ct_asprintf("(all)");
}

static void add_row(struct ct_text_table *table, const struct page *page,
                    const struct ct_comparison_row *row)
{
    char *algorithms = algorithms_of(row);
    ct_text_table_add(table, algorithms);
    free(algorithms);
    add_old_and_new(table, row, (int)page->comparison->time);
    add_old_and_new(table, row, CT_RATIO_QUANTITY);
    if (page->shows_work) {
        add_change(table, row, CT_SUM_UNCOMPRESSED);
        add_change(table, row, CT_TIME_PER_BYTE);
    }
    if (page->shows_calls)
        add_change(table, row, CT_SUM_CALLS);
    char *title = title_of(page, row);
    ct_add_cell(table, "%s%s", title, row->match >= CT_BY_SIMILAR_STACK ? " *" : "");
    free(title);
}

static void print_table(const struct page *page, struct ct_text_table *table)
{
    (page->style.is_markdown ? ct_print_markdown_table : ct_print_table)(table, page->file);
}

static void print_direction(const struct page *page, enum comptrace_direction direction)
{
    char alignment[16];
    snprintf(alignment, sizeof alignment, "lrrrr%s%sl", page->shows_work ? "rr" : "",
             page->shows_calls ? "r" : "");
    struct ct_text_table table = { .alignment = alignment };
    for (size_t i = 0; i < page->shown.count; i++) {
        const struct ct_comparison_row *row = page->shown.items[i];
        if (row->direction != direction)
            continue;
        if (!table.cells.count) {
            fputc('\n', page->file);
            CT_TEXT_TABLE_ROW(&table, ct_direction_names[direction],
                              ct_quantities[page->comparison->time].name, "", "ratio", "");
            if (page->shows_work)
                CT_TEXT_TABLE_ROW(&table, "bytes", "per byte");
            if (page->shows_calls)
                ct_text_table_add(&table, "calls");
            ct_text_table_add(&table, "site");
        }
        add_row(&table, page, row);
    }
    if (table.cells.count)
        print_table(page, &table);
}

static const char *direction_of(const struct ct_comparison_row *row)
{
    return row->scope == CT_BOTH_DIRECTIONS ? "both directions"
                                            : ct_direction_names[row->direction];
}

static void add_detail(struct ct_text_table *table, const struct ct_comparison_row *row,
                       int quantity)
{
    const struct ct_difference *difference = &row->differences[quantity];
    CT_TEXT_TABLE_ROW(table, ct_quantities[quantity].name,
                      figure_of(quantity, difference->old).text,
                      figure_of(quantity, difference->new).text);
    add_change(table, row, quantity);
    if (difference->obstacle) {
        CT_TEXT_TABLE_ROW(table, ct_obstacle_names[difference->obstacle], "");
        return;
    }
    if (!ct_is_on_both_sides(row) || isnan(difference->low))
        ct_text_table_add(table, "");
    else if (difference->high - difference->low < 1e-12)
        ct_text_table_add(table, "exact");
    else
        ct_add_cell(table, "%+.1f%% to %+.1f%%", 100 * difference->low, 100 * difference->high);
    ct_add_cell(table, difference->adjusted_p_value < 0.001 ? "<%.3f" : "%.3f",
                fmax(difference->adjusted_p_value, 0.001));
}

static void print_regressions(const struct page *page)
{
    struct ct_text_table table = { .alignment = "lrrrrrl" };
    CT_TEXT_TABLE_ROW(&table, "FAILS", "old", "new", "change", "95% interval", "p", "site");
    for (size_t i = 0; i < page->comparison->rows.count; i++) {
        const struct ct_comparison_row *row = page->comparison->rows.items[i];
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
            if (!row->differences[quantity].is_regression)
                continue;
            char *title = title_of(page, row);
            add_detail(&table, row, quantity);
            ct_add_cell(&table, "%s: %s", direction_of(row), title);
            free(title);
        }
    }
    fputc('\n', page->file);
    print_table(page, &table);
}

static void print_caller(const struct page *page, const char *before,
                         const struct ct_caller *caller, const char *after)
{
    char *title = ct_long_site_title(caller), *text = ct_asprintf("%s%s%s", before, title, after);
    if (page->style.is_markdown) {
        ct_print_markdown_text(page->file, text);
        fputs("\n\n", page->file);
    } else {
        ct_print_paragraph(page->file, 2, "%s", text);
    }
    free(text);
    free(title);
}

static void print_details(const struct page *page, const struct ct_comparison_row *row)
{
    char *algorithms = algorithms_of(row);
    char *heading =
        ct_asprintf("%s: %s%s", direction_of(row), algorithms,
                    row->has_other_stacks ? ", with the other stacks on its streams" : "");
    if (page->style.is_markdown) {
        fputs("\n**", page->file);
        ct_print_markdown_text(page->file, heading);
        fputs("**\n\n", page->file);
    } else {
        fputc('\n', page->file);
        ct_print_paragraph(page->file, 0, "%s", heading);
    }
    free(heading);
    free(algorithms);
    if (row->caller)
        print_caller(page, "", row->caller, row->site_name + strlen(row->caller->name));
    for (int side = 0; side < CT_SIDES && row->caller; side++)
        if (row->sides[side].caller && row->sides[side].caller->name != row->caller->name)
            print_caller(page, side == CT_OLD ? "was " : "now ", row->sides[side].caller, "");
    struct ct_text_table table = { .alignment = "lrrrrrl", .indent = 2 };
    CT_TEXT_TABLE_ROW(&table, "", "old", "new", "change", "95% interval", "p", "");
    for (int quantity = 0; quantity < CT_QUANTITIES; quantity++) {
        if (!row->differences[quantity].is_known || !ct_is_shown(page->comparison, quantity))
            continue;
        add_detail(&table, row, quantity);
        ct_text_table_add(&table, row->differences[quantity].is_regression ? "FAILS" : "");
    }
    print_table(page, &table);
}

/* Each is a paragraph of its own in Markdown. */
static void start_note(const struct page *page)
{
    if (page->style.is_markdown)
        fputc('\n', page->file);
}

static void print_mix(const struct page *page, const struct ct_comparison_row *row, int quantity)
{
    const struct ct_difference *difference = row ? &row->differences[quantity] : NULL;
    if (!difference || !difference->is_known || !page->shows_work ||
        !(fabs((1 + difference->change_at_same_mix) / (1 + ct_change_of(difference)) - 1) >
          SAME_CHANGE))
        return;
    start_note(page);
    ct_print_paragraph(
        page->file, 0, "Work shifted between sites. Without that, the %s changed by %s.",
        ct_quantities[quantity].name, ct_change_figure(difference->change_at_same_mix).text);
}

static void print_legend(const struct page *page)
{
    const struct ct_comparison *comparison = page->comparison;
    const char *escape = page->style.is_markdown ? "\\" : "";
    bool has_guess = false, has_obstacle[CT_TABLE_WAS_FULL + 1] = { false };
    for (size_t i = 0; i < page->shown.count; i++) {
        const struct ct_comparison_row *row = page->shown.items[i];
        has_guess |= row->match >= CT_BY_SIMILAR_STACK && !page->style.has_details;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            has_obstacle[row->differences[quantity].obstacle] |=
                row->differences[quantity].is_known;
    }
    start_note(page);
    fprintf(page->file, "%zu old %s against %zu new, by %s. %s~ may be chance.\n",
            comparison->runs[CT_OLD], comparison->runs[CT_OLD] == 1 ? "run" : "runs",
            comparison->runs[CT_NEW], ct_quantities[comparison->time].name, escape);
    if (comparison->has_scan)
        fputs("A scan is among them, so calls, bytes and ratios are not compared.\n", page->file);
    if (comparison->has_unseen)
        fputs("Some compression was not seen, and is left out. `comptrace report` names it.\n",
              page->file);
    const char *separator = "? is unproven, and cannot fail: ";
    for (int obstacle = CT_NEEDS_REPEATS; obstacle <= CT_TABLE_WAS_FULL; obstacle++) {
        if (has_obstacle[obstacle]) {
            fprintf(page->file, "%s%s", separator, ct_obstacle_names[obstacle]);
            separator = ", or ";
        }
    }
    fputs(*separator == ',' ? ".\n" : "", page->file);
    if (has_guess)
        fprintf(page->file, "%s* was followed by a similar stack and its work, and not by name.\n",
                escape);
}

static void print_notes(const struct page *page)
{
    const struct ct_comparison *comparison = page->comparison;
    fputs(page->style.is_markdown ? "" : "\n", page->file);
    if (page->hidden_sites) {
        start_note(page);
        fprintf(page->file, "Sites not shown, being small or unchanged: %zu, with %s → %s.\n",
                page->hidden_sites, CT_TIME(page->hidden_ns[CT_OLD]),
                CT_TIME(page->hidden_ns[CT_NEW]));
    }
    print_mix(page, comparison->whole, CT_TIME_PER_BYTE);
    print_mix(page, comparison->directions[COMPTRACE_COMPRESS], CT_RATIO_QUANTITY);
    print_legend(page);
    if (!isfinite(comparison->limit.worsening))
        return;
    start_note(page);
    fprintf(page->file, "Significant regressions above %g%%", 100 * comparison->limit.worsening);
    if (comparison->limit.criterion != CT_JUDGE_ALL)
        fprintf(page->file, ", judging %s alone", ct_criterion_names[comparison->limit.criterion]);
    fprintf(page->file, ": %zu.\n", comparison->regressions);
}

void ct_print_comparison_tables(FILE *file, const struct ct_comparison *comparison,
                                struct ct_comparison_style style)
{
    struct page page = { .file = file, .comparison = comparison, .style = style };
    struct ct_arena arena = { 0 };
    char *verdict = ct_verdict(comparison);
    fprintf(file, style.is_markdown ? "**%s**\n" : "%s\n", verdict);
    free(verdict);
    page.program = only_program(&comparison->rows);
    choose_rows(&page, &arena);
    for (int each = 0; each < CT_DIRECTIONS && !style.has_details; each++)
        print_direction(&page, (enum comptrace_direction)each);
    if (comparison->regressions && !style.has_details)
        print_regressions(&page);
    for (size_t i = 0; i < page.shown.count && style.has_details; i++)
        print_details(&page, page.shown.items[i]);
    print_notes(&page);
    ct_arena_free(&arena);
}
