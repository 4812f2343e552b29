#include "cli/formats/comparison/notes.h"

#include <math.h>

#include "cli/formats/comparison/words.h"
#include "cli/support/print.h"

/* Each is a paragraph of its own in Markdown. */
static void start_note(FILE *file, const struct ct_selection *selection)
{
    if (selection->style.is_markdown)
        fputc('\n', file);
}

/* Unlike time, a finding needs no repeats to show that a fix took hold. */
static void print_findings(FILE *file, const struct ct_selection *selection, const char *heading,
                           bool is_in_old, bool is_in_new)
{
    char buffer[CT_FINDING_KINDS * 64];
    struct ct_text kinds = ct_text_over(buffer, sizeof buffer);
    for (size_t kind = 0; kind < CT_FINDING_KINDS; kind++) {
        const double *saving = selection->comparison->savings_ns[kind];
        if ((saving[CT_OLD] > 0) != is_in_old || (saving[CT_NEW] > 0) != is_in_new)
            continue;
        ct_text_add(&kinds, kinds.length ? ", " : "");
        ct_text_add(&kinds, ct_finding_kinds[kind].name);
        ct_text_add(&kinds, is_in_new ? " (" : " (was ");
        ct_text_add(&kinds, is_in_old ? CT_TIME(saving[CT_OLD]) : "");
        ct_text_add(&kinds, is_in_old && is_in_new ? " → " : "");
        ct_text_add(&kinds, is_in_new ? CT_TIME(saving[CT_NEW]) : "");
        ct_text_add(&kinds, ")");
    }
    if (!kinds.length)
        return;
    start_note(file, selection);
    ct_print_paragraph(file, 0, "%s: %s.", heading, buffer);
}

static void print_mix(FILE *file, const struct ct_selection *selection,
                      const struct ct_comparison_row *row, int quantity)
{
    const struct ct_difference *difference = row ? &row->differences[quantity] : NULL;
    if (!difference || !difference->is_known || !selection->shows_work ||
        !(fabs((1 + difference->change_at_same_mix) / (1 + ct_change_of(difference)) - 1) >
          CT_SAME_CHANGE))
        return;
    start_note(file, selection);
    ct_print_paragraph(file, 0, "Work shifted between sites. Without that, the %s changed by %s.",
                       ct_quantities[quantity].name,
                       ct_change_figure(difference->change_at_same_mix).text);
}

static void print_legend(FILE *file, const struct ct_selection *selection)
{
    const struct ct_comparison *comparison = selection->comparison;
    const char *escape = selection->style.is_markdown ? "\\" : "";
    bool has_guess = false, has_obstacle[CT_TABLE_WAS_FULL + 1] = { false };
    for (size_t i = 0; i < selection->shown.count; i++) {
        const struct ct_comparison_row *row = selection->shown.items[i];
        has_guess |= row->match >= CT_BY_SIMILAR_STACK && !selection->style.has_details;
        for (int quantity = 0; quantity < CT_QUANTITIES; quantity++)
            has_obstacle[row->differences[quantity].obstacle] |=
                row->differences[quantity].is_known;
    }
    start_note(file, selection);
    fprintf(file, "%zu old %s against %zu new, by %s. %s~ may be chance.\n",
            comparison->runs[CT_OLD], comparison->runs[CT_OLD] == 1 ? "run" : "runs",
            comparison->runs[CT_NEW], ct_quantities[comparison->time].name, escape);
    if (comparison->has_scan)
        fputs("A scan is among them, so calls, bytes and ratios are not compared.\n", file);
    if (comparison->has_unseen)
        fputs("Some compression was not seen, and is left out. `comptrace report` names it.\n",
              file);
    const char *separator = "? is unproven, and cannot fail: ";
    for (int obstacle = CT_NEEDS_REPEATS; obstacle <= CT_TABLE_WAS_FULL; obstacle++) {
        if (has_obstacle[obstacle]) {
            fprintf(file, "%s%s", separator, ct_obstacle_names[obstacle]);
            separator = ", or ";
        }
    }
    fputs(*separator == ',' ? ".\n" : "", file);
    if (has_obstacle[CT_NEEDS_REPEATS]) {
        start_note(file, selection);
        fputs("For repeats, save a few runs of each side in a folder, and compare the folders.\n",
              file);
    }
    if (has_guess)
        fprintf(file, "%s* was followed by a similar stack and its work, and not by name.\n",
                escape);
}

void ct_print_comparison_notes(FILE *file, const struct ct_selection *selection)
{
    const struct ct_comparison *comparison = selection->comparison;
    print_findings(file, selection, "No longer found", true, false);
    print_findings(file, selection, "Still found", true, true);
    print_findings(file, selection, "Newly found", false, true);
    if (selection->hidden_sites) {
        start_note(file, selection);
        fprintf(file, "Sites not shown, being small or unchanged: %zu, with %s → %s.\n",
                selection->hidden_sites, CT_TIME(selection->hidden_ns[CT_OLD]),
                CT_TIME(selection->hidden_ns[CT_NEW]));
    }
    print_mix(file, selection, comparison->whole, CT_TIME_PER_BYTE);
    print_mix(file, selection, comparison->directions[COMPTRACE_COMPRESS], CT_RATIO_QUANTITY);
    print_legend(file, selection);
    if (!isfinite(comparison->limit.worsening))
        return;
    start_note(file, selection);
    fprintf(file, "Significant regressions above %g%%", 100 * comparison->limit.worsening);
    if (comparison->limit.criterion != CT_JUDGE_ALL)
        fprintf(file, ", judging %s alone", ct_criterion_names[comparison->limit.criterion]);
    fprintf(file, ": %zu.\n", comparison->regressions);
}
