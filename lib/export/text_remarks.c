#include "export/text_remarks.h"

#include <string.h>

static void remark(struct ct_text_report *report, const char *words)
{
    if (report->remarks.limit && report->remarks.shown == report->remarks.limit) {
        report->remarks.hidden++;
        return;
    }
    if (!report->remarks.shown++)
        ct_terminal_end_line(&report->terminal);
    ct_report_paragraph(report, words);
}

static void counted_remark(struct ct_text_report *report, uint64_t count, const char *words)
{
    if (!count)
        return;
    ct_format_count(ct_report_begin_phrase(report, ""), (double)count);
    ct_text_add(&report->phrase, words);
    remark(report, report->buffer);
}

static void remark_on_full_table(struct ct_text_report *report)
{
    const struct ct_summary *summary = &report->summary;
    double given_up = 0, all = 0;
    if (!report->snapshot->dropped_samples)
        return;
    for (size_t i = 0; i < summary->rows.count; i++) {
        const struct comptrace_site *row = summary->rows.items[i];
        all += row->cpu_ns.value;
        given_up += row->flags & COMPTRACE_OVERFLOW ? row->cpu_ns.value : 0;
    }
    struct ct_text *text = ct_report_begin_phrase(report, "The table was full, so ");
    ct_format_count(text, (double)report->snapshot->dropped_samples);
    ct_text_add(text, " samples");
    if (all > 0) {
        ct_text_add(text, " with ");
        ct_format_percent(text, given_up / all);
        ct_text_add(text, " of the time");
    }
    ct_text_add(text, " were dropped into an overflow site, without their stacks. ");
    if (summary->calls.sum.partly_incomplete)
        ct_text_add(
            text,
            "A site that was given up and came back is marked ~, and has only its later samples. ");
    ct_text_add(text, "Raise `memory`.");
    remark(report, text->bytes);
}

static bool option_is(const struct ct_text_report *report, const char *name, const char *value)
{
    const char *actual = ct_setting_value(&report->snapshot->options, name);
    return actual && strcmp(actual, value) == 0;
}

static bool leaves_out_codecs(const struct ct_text_report *report)
{
    return ct_setting_value(&report->snapshot->options, "codecs") &&
           !option_is(report, "codecs", "all");
}

void ct_write_unseen(struct ct_text_report *report)
{
    const struct ct_list *notes = &report->snapshot->notes;
    for (size_t i = 0; i < notes->count; i++)
        if (ct_starts_with(notes->items[i], CT_UNSEEN_NOTE))
            remark(report, notes->items[i]);
}

void ct_write_findings_heading(struct ct_text_report *report)
{
    ct_text_add(ct_report_begin_phrase(report, "Findings, by the "),
                ct_time_name(&report->summary.calls.sum));
    ct_text_add(&report->phrase, " that a fix would save:");
    ct_report_paragraph(report, report->buffer);
}

const char *ct_verdict_without_findings(const struct ct_text_report *report)
{
    if (report->summary.calls.sum.public.cpu_ns.value <= 0)
        return NULL;
    if (ct_has_unseen(report->snapshot) || report->summary.scanned.sum.partly_scanned ||
        report->summary.calls.sum.partly_untimed)
        return "No findings in the calls that were seen. The rest may well be waste.";
    if (report->snapshot->is_filtered)
        return "No findings in the sites that match the filter.";
    if (leaves_out_codecs(report))
        return "No findings in the codecs that the `codecs` option chose. Others were not watched.";
    const struct ct_group *calls = &report->summary.calls;
    if (!calls->exact && calls->sum.figures.samples < CT_ENOUGH_SAMPLES)
        return "No findings, but there are too few samples to rule out waste. Profile for longer, "
               "or raise `overhead`.";
    return "No findings: nothing is worth fixing, as far as the samples show.";
}

void ct_write_legend(struct ct_text_report *report)
{
    if (report->summary.scanned.sum.partly_scanned)
        remark(report,
               "A scan estimates CPU time from samples; ± is the 95% interval. It cannot tell "
               "calls, bytes, levels or waste.");
    if (report->showed_interval && report->snapshot->totals.count)
        remark(report, "Totals are exact. Sites and times are estimates; ± is the 95% interval.");
    if (report->showed_rough)
        remark(report, "~ marks a rough figure: under 30 samples, or over 25% error.");
    if (report->folded_frames)
        remark(report,
               "`via` sums up the way to the codec; `comptrace report --frames 0` shows it.");
}

void ct_write_caveats(struct ct_text_report *report)
{
    const comptrace_snapshot *snapshot = report->snapshot;
    if (snapshot->is_filtered && snapshot->totals.count)
        remark(report,
               "Times and sites are those that match the filter. The table's calls and bytes are "
               "the exact totals of all sites.");
    else if (snapshot->totals.count && !snapshot->sites.count)
        remark(report,
               option_is(report, "mode", "count")
                   ? "There are no sites or times, because mode=count keeps totals only."
                   : "No call was sampled. Raise `overhead` or `warmup`, or lower `period`, to see "
                     "sites.");
    if (report->summary.callers_wait_for_workers && report->summary.calls.sum.partly_elapsed)
        remark(report,
               "The time of a site with workers includes waiting for them, and leaves out their "
               "own work, which is shown only for zstd.");
    if (report->summary.calls.sum.partly_untimed)
        remark(report, "A streamed frame has no time where zstd is built into the program. Link "
                       "libcomptrace.a to time its calls.");
    remark_on_full_table(report);
    counted_remark(report, snapshot->lost_samples,
                   " samples were lost, because the scan was kept from reading them in time. They "
                   "are taken to have been like the rest.");
    counted_remark(report, snapshot->damaged_sites,
                   " sites were damaged in the live file and are left out. Something else wrote "
                   "to it, so the totals may be wrong too.");
    for (size_t i = 0; i < snapshot->notes.count; i++)
        if (!ct_starts_with(snapshot->notes.items[i], CT_UNSEEN_NOTE))
            remark(report, snapshot->notes.items[i]);
}

static void reason(struct ct_text_report *report, const char *words)
{
    ct_terminal_put(&report->terminal, "  - ", CT_SITE_INDENT);
    ct_report_paragraph(report, words);
}

void ct_write_no_calls(struct ct_text_report *report)
{
    if (ct_setting_value(&report->snapshot->options, CT_SCAN_OPTION)) {
        ct_report_paragraph(report, "No compression was seen.");
        return;
    }
    /* Where the reason is known, it is among the notes. */
    bool is_explained = report->snapshot->notes.count;
    ct_report_paragraph(report, is_explained ? "No compression call was seen."
                                             : "No compression call was seen. Likely reasons:");
    report->terminal.indent = CT_SITE_INDENT;
    if (option_is(report, "enabled", "0"))
        reason(report, "The profiler is switched off (enabled=0).");
    if (leaves_out_codecs(report))
        reason(report, "The `codecs` option leaves out the codec that was used.");
    if (!is_explained) {
        reason(report, "The program compressed nothing, or used a codec that comptrace does not "
                       "wrap. `comptrace doctor PROGRAM` lists its codecs.");
        reason(report,
               "Its codec is built in, and the program is stripped, as the zstd command is. "
               "Install its debug file.");
        reason(report, "It is statically linked or set-uid, or it clears the environment of its "
                       "children, so LD_PRELOAD does not reach it.");
    }
    report->terminal.indent = 0;
}
