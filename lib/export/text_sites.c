#include "export/text_sites.h"

#include "base/hash.h"
#include "export/text_remarks.h"
#include "snapshot/answer.h"
#include "snapshot/function_name.h"
#include "snapshot/title.h"

enum { OTHER_STACKS = 2, OTHER_STACK_FRAMES = 3 };
#define NOTABLE_DIFFERENCE 0.25

static void write_stack(struct ct_text_report *report, const struct comptrace_site *site,
                        size_t limit)
{
    report->folded_frames |= ct_write_stack(&report->terminal, &report->places, site, limit);
}

static void write_site_title(struct ct_text_report *report, const struct comptrace_site *site)
{
    const struct comptrace_frame *title = ct_site_title(site).frame;
    if (!title || !title->function)
        return;
    struct ct_text *text = ct_report_begin_phrase(report, "in ");
    if (title->language)
        ct_frame_label(text, &report->places, title);
    else
        ct_add_short_name(text, title->function);
    ct_terminal_phrase(&report->terminal, text->bytes, 2);
}

static void write_identity(struct ct_text_report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    struct ct_terminal *terminal = &report->terminal;
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, site->codec, site->level, row->sum.smallest_window_log);
    struct ct_text *text = ct_report_begin_phrase(report, algorithm);
    if (row->sum.smallest_window_log &&
        row->sum.largest_window_log > row->sum.smallest_window_log) {
        ct_text_add(text, "-");
        ct_text_add_number(text, row->sum.largest_window_log);
    }
    ct_report_add_work(text, site);
    ct_terminal_phrase(terminal, text->bytes, 2);
    if (*site->program)
        ct_terminal_phrase(terminal, site->program, 2);
    for (size_t i = 0; i < site->label_count; i++) {
        text = ct_report_begin_phrase(report, site->labels[i].key);
        ct_text_add(text, "=");
        ct_text_add(text, site->labels[i].value);
        ct_terminal_phrase(terminal, text->bytes, 2);
    }
    write_site_title(report, site);
    ct_terminal_end_line(terminal);
}

static void write_site_heading(struct ct_text_report *report, const struct ct_group *row)
{
    struct ct_terminal *terminal = &report->terminal;
    struct ct_text *text = ct_report_begin_phrase(report, "#");
    ct_text_add_number(text, row->rank);
    ct_text_add(text, row->rank < 10 ? "  " : " ");
    bool is_timed = ct_report_add_share_of_time(report, text, row);
    ct_text_add(text, is_timed ? " of the time" : "time unknown");
    ct_terminal_put(terminal, text->bytes, terminal->width);

    write_identity(report, row);
}

static void write_figure(struct ct_text_report *report, const struct ct_group *row,
                         const char *name, struct comptrace_estimate estimate,
                         ct_unit_format *format)
{
    ct_text_add(ct_report_begin_phrase(report, name), " ");
    ct_report_add_estimate(report, &report->phrase, row, estimate, format);
    ct_terminal_phrase(&report->terminal, report->buffer, 3);
}

/* A few long calls may share their stack with any number of cheap ones that were not sampled. */
static void write_calls(struct ct_text_report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    const char *name = site->flags & COMPTRACE_WHOLE_FRAME ? "frames" : "calls";
    if (row->sum.unsampled_variance[CT_SUM_CALLS] <= site->calls.value * site->calls.value) {
        write_figure(report, row, name, site->calls, ct_format_count);
        return;
    }
    ct_text_add(ct_report_begin_phrase(report, name), " at least ");
    ct_format_count(&report->phrase, (double)site->samples);
    ct_terminal_phrase(&report->terminal, report->buffer, 3);
}

static void write_site_figures(struct ct_text_report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    const double *sums = row->sum.figures.sums;
    bool compresses = site->direction == COMPTRACE_COMPRESS;
    bool has_cpu_here = !(site->flags & COMPTRACE_WORKER) || site->cpu_ns.value > 0;
    if (!(site->flags & COMPTRACE_TIME_UNKNOWN) && has_cpu_here)
        write_figure(report, row, ct_report_time_heading(&row->sum), site->cpu_ns, ct_format_time);
    if (site->flags & COMPTRACE_SCANNED) {
        struct ct_text *text = ct_report_begin_phrase(report, "scanned");
        if (report->summary.cpu_ns) {
            ct_text_add(text, ", ");
            ct_report_add_share_of_cpu(report, text, site->cpu_ns.value);
            ct_text_add(text, " of all CPU time");
        }
        ct_terminal_phrase(&report->terminal, text->bytes, 3);
        return;
    }
    /* Elapsed time is worth a place where the calls waited, or had threads working for them. */
    double difference = site->time_ns.value - site->cpu_ns.value;
    if (CT_MAX(difference, -difference) > NOTABLE_DIFFERENCE * site->cpu_ns.value)
        write_figure(report, row, "elapsed", site->time_ns, ct_format_time);
    if (site->flags & COMPTRACE_WORKER) {
        ct_terminal_words(
            &report->terminal,
            has_cpu_here
                ? "in the codec's own threads; the bytes are at their callers"
                : "in the codec's own threads; the CPU time and bytes are at their callers");
        return;
    }
    write_calls(report, row);
    write_figure(report, row, "in", compresses ? site->uncompressed_bytes : site->compressed_bytes,
                 ct_format_bytes);
    write_figure(report, row, "out", compresses ? site->compressed_bytes : site->uncompressed_bytes,
                 ct_format_bytes);
    ct_terminal_end_line(&report->terminal);

    if (site->ratio > 0)
        write_figure(report, row, "ratio", (struct comptrace_estimate){ site->ratio, 0 },
                     ct_format_ratio);
    else
        ct_terminal_phrase(&report->terminal, "no ratio: no output here", 3);
    if (site->typical_size > 0)
        write_figure(report, row, sums[CT_SUM_FRAMES] > 0 ? "typical size" : "typical size over",
                     (struct comptrace_estimate){ site->typical_size, 0 }, ct_format_bytes);
    if (site->flags & COMPTRACE_STREAMED && site->calls.value > 0)
        write_figure(
            report, row, "streamed, per call",
            (struct comptrace_estimate){ site->uncompressed_bytes.value / site->calls.value, 0 },
            ct_format_bytes);
    if (site->errors > 0) {
        struct ct_text *text = ct_report_begin_phrase(report, "failed calls ");
        ct_report_add_estimate(report, text, row, (struct comptrace_estimate){ site->errors, 0 },
                               ct_format_count);
        if (sums[CT_SUM_FAILED_TIME] > 0 && sums[CT_SUM_TIME] > 0) {
            ct_text_add(text, ", taking ");
            ct_format_time(text, sums[CT_SUM_FAILED_TIME] / sums[CT_SUM_TIME] * sums[CT_SUM_CPU]);
        }
        ct_terminal_phrase(&report->terminal, text->bytes, 3);
    }
}

/* Folded stacks that differ only in their ways to the codec would look alike. */
static uint64_t hash_shown_frames(const struct comptrace_site *site, bool is_folded)
{
    struct ct_title title = ct_site_title(site);
    uint64_t hash = 0;
    for (size_t i = 0; i < site->depth; i++)
        if (!is_folded || ct_is_notable_frame(site, title, i))
            hash = ct_mix2(hash, (uintptr_t)site->stack[i]);
    return hash;
}

static struct ct_list other_stacks_of(struct ct_text_report *report, const struct ct_group *row)
{
    struct ct_groups others = { .arena = &report->summary.arena,
                                .group_size = sizeof(struct ct_site) };
    bool is_folded = report->style.frame_limit;
    uint64_t own = hash_shown_frames(&row->sum.public, is_folded);
    for (size_t i = 1; i < row->stacks.count; i++) {
        uint64_t hash = hash_shown_frames(row->stacks.items[i], is_folded);
        if (hash != own)
            ct_groups_add(&others, &hash, sizeof hash, row->stacks.items[i], CT_ADD_SUMS);
    }
    ct_groups_finish(&others);
    return others.list;
}

static void write_other_stacks(struct ct_text_report *report, const struct ct_group *row)
{
    struct ct_list others = other_stacks_of(report, row);
    size_t frames = report->style.frame_limit;
    size_t hidden = frames ? others.count - CT_MIN(others.count, OTHER_STACKS) : 0;
    for (size_t i = 0; i < others.count - hidden; i++) {
        const struct comptrace_site *site = others.items[i];
        struct ct_text *text = ct_report_begin_phrase(report, "the same streams, for ");
        ct_format_time(text, site->cpu_ns.value);
        ct_text_add(text, " of this, from:");
        ct_report_paragraph(report, text->bytes);
        write_stack(report, site, CT_MIN(frames, OTHER_STACK_FRAMES));
    }
    if (hidden) {
        ct_format_count(ct_report_begin_phrase(report, "and from "), (double)hidden);
        ct_text_add(&report->phrase, " more; `--frames 0` shows all");
        ct_report_paragraph(report, report->buffer);
    }
}

void ct_write_sites(struct ct_text_report *report)
{
    const struct ct_list *rows = &report->summary.rows;
    size_t shown = ct_report_shown(rows, report->style.site_limit);
    report->terminal.indent = CT_SITE_INDENT;
    for (size_t i = 0; i < shown; i++) {
        const struct ct_group *row = rows->items[i];
        ct_terminal_end_line(&report->terminal);
        write_site_heading(report, row);
        write_site_figures(report, row);
        ct_terminal_end_line(&report->terminal);
        write_stack(report, &row->sum.public, report->style.frame_limit);
        write_other_stacks(report, row);
    }
    report->terminal.indent = 0;
    if (shown == rows->count)
        return;
    struct ct_text *text = ct_report_begin_phrase(report, "Not shown: ");
    ct_report_add_rest(text, rows, shown, "site");
    ct_text_add(text, ". `comptrace report --top 0` lists all.");
    ct_terminal_end_line(&report->terminal);
    ct_report_paragraph(report, text->bytes);
}

static void write_finding(struct ct_text_report *report, const struct ct_finding *finding,
                          size_t rank)
{
    struct ct_terminal *terminal = &report->terminal;
    struct ct_text *text = ct_report_begin_phrase(report, "");
    ct_text_add_number(text, rank);
    ct_text_add(text, rank < 10 ? ".  " : ". ");
    ct_report_add_saving(report, text, finding);
    ct_text_add(text, finding->kind->is_upper_bound ? " (an upper bound)" : " (measured)");
    ct_terminal_end_line(terminal);
    ct_terminal_put(terminal, text->bytes, terminal->width);
    ct_terminal_end_line(terminal);
    ct_text_add_number(ct_report_begin_phrase(report, "at site #"), finding->row->rank);
    ct_terminal_phrase(terminal, report->buffer, 0);
    write_identity(report, finding->row);
    ct_report_paragraph(report, finding->evidence);
    ct_report_paragraph(report, finding->advice);
    write_stack(report, &finding->row->sum.public, report->style.frame_limit);
}

void ct_write_findings(struct ct_text_report *report)
{
    struct ct_list findings = ct_find_waste(&report->summary, &report->summary.rows);
    size_t shown = ct_report_shown(&findings, report->style.site_limit);
    const char *verdict = findings.count ? NULL : ct_verdict_without_findings(report);
    if (ct_find_answer(&report->summary).has_spread_waste)
        verdict = "Some waste is spread over sites that are too small to show it alone. "
                  "`comptrace report --format summary` adds them up.";
    if (verdict)
        ct_report_paragraph(report, verdict);
    if (!findings.count)
        return;
    ct_terminal_end_line(&report->terminal);
    ct_write_findings_heading(report);
    report->terminal.indent = CT_SITE_INDENT;
    for (size_t i = 0; i < shown; i++)
        write_finding(report, findings.items[i], i + 1);
    report->terminal.indent = 0;
    ct_terminal_end_line(&report->terminal);
    if (findings.count > 1) {
        ct_format_time(ct_report_begin_phrase(report, "Together they save up to "),
                       ct_total_saving(&findings));
        ct_text_add(&report->phrase, ", counting once the time that they share.");
        ct_report_paragraph(report, report->buffer);
        ct_terminal_end_line(&report->terminal);
    }
    if (shown == findings.count)
        return;
    ct_format_count(ct_report_begin_phrase(report, "Findings not shown: "),
                    (double)(findings.count - shown));
    ct_text_add(&report->phrase, ". `comptrace report --top 0` lists all.");
    ct_report_paragraph(report, report->buffer);
    ct_terminal_end_line(&report->terminal);
}
