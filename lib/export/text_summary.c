#include "export/text_summary.h"

#include <errno.h>
#include <string.h>

#include "catalog/findings.h"
#include "export/text_entries.h"
#include "export/text_remarks.h"
#include "export/text_totals.h"

enum { LONGEST_PARAGRAPH = 4, STEPS_OF_A_FIX = 3 };

/* The parts that have as many items as there is room for, in the order of their claim on it. */
enum part { REMARKS, STEPS, FINDINGS, CODECS, ENTRIES, PARTS };
static const size_t most_items[PARTS] = {
    [REMARKS] = 8, [STEPS] = 6, [FINDINGS] = 5, [CODECS] = 8, [ENTRIES] = 6
};

struct screen {
    struct ct_text_report report;
    struct ct_answer answer;
    const struct ct_next_step *steps;
    size_t limits[PARTS];
};

static bool holds(const struct ct_answer *answer, enum ct_step_condition condition)
{
    if (condition == CT_ALWAYS || !answer->is_worth_fixing)
        return condition == CT_ALWAYS;
    for (size_t i = 0; i < answer->findings.count; i++)
        if (((const struct ct_finding *)answer->findings.items[i])->kind ==
            &ct_finding_kinds[CT_COSTLY_LEVEL])
            return true;
    return condition == CT_IF_WORTH_FIXING;
}

/* A command must stay whole, so a narrow terminal is left to wrap it. */
static void put_command(struct ct_terminal *terminal, const char *command)
{
    ct_terminal_tab(terminal, CT_STEP_INDENT);
    ct_terminal_put(terminal, command, CT_SUMMARY_WIDTH - CT_STEP_INDENT);
}

static void write_comment(struct ct_terminal *terminal, const char *comment, size_t column)
{
    ct_terminal_tab(terminal, column);
    ct_terminal_put(terminal, "# ", terminal->width);
    ct_terminal_put(terminal, comment, terminal->width - terminal->column);
    ct_terminal_end_line(terminal);
}

/* Its lines can be pasted into a shell. */
static void write_command(struct ct_terminal *terminal, const struct ct_next_step *step)
{
    enum { GAP = 3 };
    size_t width = ct_terminal_measure(step->command) + GAP + strlen("# ");
    if (CT_STEP_INDENT + width + ct_terminal_measure(step->purpose) > terminal->width) {
        write_comment(terminal, step->purpose, CT_STEP_INDENT);
        put_command(terminal, step->command);
        ct_terminal_end_line(terminal);
    } else {
        put_command(terminal, step->command);
        write_comment(terminal, step->purpose, terminal->column + GAP);
    }
}

static void write_steps(struct screen *screen)
{
    struct ct_terminal *terminal = &screen->report.terminal;
    size_t shown = 0;
    for (const struct ct_next_step *step = screen->steps;
         step->purpose && shown < screen->limits[STEPS]; step++) {
        if (!holds(&screen->answer, step->condition))
            continue;
        if (!shown++)
            ct_put(terminal->writer, "\nNext step:\n");
        terminal->indent = CT_STEP_INDENT;
        if (step->command)
            write_command(terminal, step);
        else
            ct_report_paragraph(&screen->report, step->purpose);
        terminal->indent = 0;
    }
}

static void write_remarks(struct ct_text_report *report, size_t limit)
{
    report->remarks.limit = limit;
    report->remarks.shown = report->remarks.hidden = 0;
    ct_write_unseen(report);
    ct_write_caveats(report);
    if (report->remarks.hidden) {
        struct ct_text *text = ct_report_begin_phrase(report, "The report has ");
        ct_format_count(text, (double)report->remarks.hidden);
        ct_text_add(text, report->remarks.hidden == 1 ? " more note" : " more notes");
        ct_text_add(text, " on what these figures lack.");
        ct_report_paragraph(report, text->bytes);
    }
    if (!report->showed_interval && !report->showed_rough)
        return;
    if (!report->remarks.shown)
        ct_terminal_end_line(&report->terminal);
    struct ct_text *text =
        ct_report_begin_phrase(report, report->showed_interval ? "± is the 95% interval. " : "");
    ct_text_add(text, report->showed_rough ? "~ marks a rough figure." : "");
    ct_report_paragraph(report, text->bytes);
}

static void write_screen(struct screen *screen, struct ct_writer *writer)
{
    struct ct_text_report *report = &screen->report;
    report->terminal.writer = writer;
    report->showed_interval = report->showed_rough = false;
    ct_terminal_put(&report->terminal, ct_report_title(report), report->terminal.width);
    ct_terminal_end_line(&report->terminal);
    ct_write_totals(report, screen->limits[CODECS], screen->limits[CODECS]);
    ct_write_top_findings(report, &screen->answer, screen->limits[FINDINGS]);
    ct_write_top_entries(report, &screen->answer, screen->limits[ENTRIES]);
    write_remarks(report, screen->limits[REMARKS]);
    write_steps(screen);
}

static int count_lines(void *lines, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *(size_t *)lines += bytes[i] == '\n';
    return 0;
}

static bool fits(struct screen *screen, struct ct_writer *trial)
{
    size_t lines = 0;
    ct_writer_start(trial, count_lines, &lines);
    write_screen(screen, trial);
    ct_writer_finish(trial);
    return lines <= CT_SUMMARY_LINES;
}

/* Each part has one item, and then they take turns to add another. */
static void share_out_lines(struct screen *screen)
{
    struct ct_writer *trial = ct_arena_take(&screen->report.summary.arena, sizeof *trial);
    for (enum part part = 0; part < PARTS; part++)
        screen->limits[part] = 1;
    /* The run after a fix is of no use without its diff. */
    screen->limits[STEPS] = STEPS_OF_A_FIX;
    if (!trial || !fits(screen, trial))
        screen->limits[STEPS] = 1;
    for (bool has_grown = trial; has_grown;) {
        has_grown = false;
        for (enum part part = 0; part < PARTS; part++) {
            if (screen->limits[part]++ < most_items[part] && fits(screen, trial))
                has_grown = true;
            else
                screen->limits[part]--;
        }
    }
}

void ct_write_summary(struct ct_writer *writer, const comptrace_snapshot *snapshot, size_t width,
                      const struct ct_next_step *steps)
{
    /* A host may exit on a small stack. */
    struct ct_arena arena = { 0 };
    struct screen *screen = ct_arena_take(&arena, sizeof *screen);
    if (!screen) {
        writer->error = -ENOMEM;
        return;
    }
    screen->steps = steps;
    struct ct_text_report *report = &screen->report;
    struct ct_text_style style = { .width = CT_MIN(width, CT_SUMMARY_WIDTH) };
    if (ct_report_start(report, writer, snapshot, style)) {
        report->is_compact = true;
        report->terminal.longest_paragraph = LONGEST_PARAGRAPH;
        ct_list_sort(&report->summary.arena, &report->summary.codecs, ct_site_is_costlier);
        screen->answer = ct_find_answer(&report->summary);
        share_out_lines(screen);
        write_screen(screen, writer);
    }
    ct_report_finish(report);
    ct_arena_free(&arena);
}
