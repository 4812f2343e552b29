#include "export/text_report.h"

#include <errno.h>

#include "catalog/findings.h"

bool ct_report_start(struct ct_text_report *report, struct ct_writer *writer,
                     const comptrace_snapshot *snapshot, struct ct_text_style style)
{
    size_t width = CT_MIN(CT_MAX(style.width, CT_NARROWEST_TERMINAL), CT_WIDEST_TERMINAL);
    *report = (struct ct_text_report){ .terminal = { .writer = writer, .width = width },
                                       .style = style,
                                       .snapshot = snapshot };
    if (!ct_summarise(&report->summary, snapshot))
        return false;
    report->places = ct_find_places(&report->summary.arena, snapshot);
    return true;
}

void ct_report_finish(struct ct_text_report *report)
{
    if (report->summary.arena.exhausted)
        report->terminal.writer->error = -ENOMEM;
    ct_arena_free(&report->summary.arena);
}

size_t ct_report_shown(const struct ct_list *items, size_t limit)
{
    return limit ? CT_MIN(limit, items->count) : items->count;
}

void ct_report_add_rest(struct ct_text *text, const struct ct_list *rows, size_t shown,
                        const char *noun)
{
    double time = 0;
    for (size_t i = shown; i < rows->count; i++)
        time += ((const struct comptrace_site *)rows->items[i])->cpu_ns.value;
    ct_format_count(text, (double)(rows->count - shown));
    ct_text_add(text, " more ");
    ct_text_add(text, noun);
    ct_text_add(text, rows->count - shown == 1 ? "" : "s");
    if (time <= 0)
        return;
    ct_text_add(text, ", with ");
    ct_format_time(text, time);
}

void ct_report_table(struct ct_text_report *report, struct ct_text_table *table,
                     const struct ct_list *rows, size_t shown)
{
    if (!report->is_compact)
        ct_terminal_end_line(&report->terminal);
    ct_text_table_write(table, report->terminal.writer);
    if (shown == rows->count)
        return;
    ct_report_add_rest(ct_report_begin_phrase(report, "and "), rows, shown, "row");
    ct_report_paragraph(report, report->buffer);
}

struct ct_text *ct_report_begin_phrase(struct ct_text_report *report, const char *start)
{
    report->phrase = ct_text_over(report->buffer, sizeof report->buffer);
    ct_text_add(&report->phrase, start);
    return &report->phrase;
}

void ct_report_paragraph(struct ct_text_report *report, const char *words)
{
    ct_terminal_words(&report->terminal, words);
    ct_terminal_end_line(&report->terminal);
}

void ct_report_add_estimate(struct ct_text_report *report, struct ct_text *text,
                            const struct ct_group *group, struct comptrace_estimate estimate,
                            ct_unit_format *format)
{
    bool rough = ct_is_rough(group, estimate);
    report->showed_rough |= rough;
    ct_text_add(text, rough ? "~" : "");
    format(text, estimate.value);
    if (estimate.standard_error > 0 && estimate.value > 0) {
        double interval = CT_95_PERCENT * estimate.standard_error / estimate.value;
        report->showed_interval = true;
        ct_text_add(text, " ±");
        ct_text_add_fixed(text, 100 * CT_MAX(interval, 0.001), interval < 0.0995 ? 1 : 0);
        ct_text_add(text, "%");
    }
}

bool ct_report_add_share_of_time(struct ct_text_report *report, struct ct_text *text,
                                 const struct ct_group *group)
{
    const struct ct_summary *summary = &report->summary;
    struct comptrace_estimate time = group->sum.public.cpu_ns;
    double all_time = summary->calls.sum.public.cpu_ns.value +
                      summary->workers.sum.public.cpu_ns.value +
                      summary->scanned.sum.public.cpu_ns.value;
    if (group->sum.public.flags & COMPTRACE_TIME_UNKNOWN || all_time <= 0)
        return false;
    report->showed_rough |= ct_is_rough(group, time);
    ct_text_add(text, ct_is_rough(group, time) ? "~" : "");
    ct_format_percent(text, time.value / all_time);
    return true;
}

void ct_report_add_work(struct ct_text *text, const struct comptrace_site *site)
{
    ct_text_add(text, " ");
    ct_text_add(text, ct_direction_names[site->direction]);
    ct_text_add(text, site->flags & COMPTRACE_DICTIONARY ? " with a dictionary" : "");
    if (site->workers) {
        ct_text_add(text, ", ");
        ct_text_add_number(text, site->workers);
        ct_text_add(text, site->workers == 1 ? " worker" : " workers");
    }
}

void ct_report_add_saving(struct ct_text_report *report, struct ct_text *text,
                          const struct ct_finding *finding)
{
    ct_text_add(text, finding->kind->name);
    ct_text_add(text, finding->kind->is_upper_bound ? ": saves up to " : ": saves ");
    ct_report_add_estimate(report, text, finding->row, finding->wasted_ns, ct_format_time);
}

void ct_report_add_share_of_cpu(const struct ct_text_report *report, struct ct_text *text,
                                double cpu_ns)
{
    ct_format_percent(text, CT_MIN(cpu_ns / (double)report->summary.cpu_ns, 1));
}

const char *ct_report_time_heading(const struct ct_site *site)
{
    return !site->partly_elapsed ? "CPU" : site->partly_cpu ? "time" : "elapsed";
}
