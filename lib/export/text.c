#include "export/text.h"

#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "export/table.h"
#include "snapshot/findings.h"

enum { PHRASE_SIZE = 1024, SITE_INDENT = 4, TABLE_COLUMNS = 8, CELL_SIZE = 48 };
enum { OTHER_STACKS = 2, OTHER_STACK_FRAMES = 3 };

#define NOTABLE_DIFFERENCE 0.25

struct report {
    struct ct_terminal terminal;
    struct ct_text_style style;
    const comptrace_snapshot *snapshot;
    struct ct_summary summary;
    bool showed_interval, showed_rough;
    struct ct_text phrase;
    char buffer[PHRASE_SIZE];
};

static struct ct_text *begin_phrase(struct report *report, const char *start)
{
    report->phrase = ct_text_over(report->buffer, sizeof report->buffer);
    ct_text_add(&report->phrase, start);
    return &report->phrase;
}

static void paragraph(struct report *report, const char *words)
{
    ct_terminal_words(&report->terminal, words);
    ct_terminal_end_line(&report->terminal);
}

static void add_estimate(struct report *report, struct ct_text *text, const struct ct_group *group,
                         struct comptrace_estimate estimate, ct_unit_format *format)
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

static void write_title(struct report *report)
{
    const comptrace_snapshot *snapshot = report->snapshot;
    struct ct_text *text = begin_phrase(report, "comptrace: ");
    ct_text_add(text, snapshot->command ? snapshot->command : "profile");
    if (snapshot->host) {
        ct_text_add(text, " on ");
        ct_text_add(text, snapshot->host);
    }
    for (size_t i = 0; i < snapshot->tags.count; i++) {
        const struct ct_setting *tag = snapshot->tags.items[i];
        ct_text_add(text, ", ");
        ct_text_add(text, tag->name);
        ct_text_add(text, "=");
        ct_text_add(text, tag->value);
    }
    if (snapshot->duration_ns) {
        ct_text_add(text, ", ");
        ct_format_time(text, (double)snapshot->duration_ns);
    }
    for (size_t i = 0; i < snapshot->versions.count; i++) {
        const struct ct_setting *version = snapshot->versions.items[i];
        ct_text_add(text, ", ");
        ct_text_add(text, version->name);
        ct_text_add(text, " ");
        ct_text_add(text, version->value);
    }
    paragraph(report, text->bytes);
}

static void write_time(struct report *report)
{
    const struct ct_summary *summary = &report->summary;
    const struct ct_site *calls = &summary->calls.sum;
    struct comptrace_estimate in_workers = summary->workers.sum.public.cpu_ns;
    struct ct_text *text = begin_phrase(report, ct_time_name(calls));
    text->bytes[0] &= ~0x20; /* a capital */
    ct_text_add(text, " in codecs: ");
    if (calls->public.cpu_ns.value > 0) {
        ct_text_add(text, calls->partly_untimed ? "at least " : "");
        add_estimate(report, text, &summary->calls, calls->public.cpu_ns, ct_format_time);
    } else {
        ct_text_add(text, "unknown");
    }
    if (in_workers.value > 0) {
        ct_text_add(text, " in calls and ");
        add_estimate(report, text, &summary->workers, in_workers, ct_format_time);
        ct_text_add(text, " in worker threads");
    }
    double share = ct_share_of_cpu(summary);
    if (summary->cpu_ns) {
        ct_text_add(text, share > 0 ? ", " : ", beside");
        if (share > 0)
            ct_format_percent(text, share);
        ct_text_add(text, share > 0 ? " of the " : " ");
        ct_format_time(text, (double)summary->cpu_ns);
        ct_text_add(text, " of CPU time in all");
    }
    if (summary->cpu_ns && share <= 0 && calls->public.cpu_ns.value > (double)summary->cpu_ns)
        ct_text_add(text, calls->partly_elapsed
                              ? " (calls include time spent waiting for a CPU)"
                              : " (which leaves out processes that nobody waited for)");
    paragraph(report, text->bytes);
}

static void add_total_row(struct report *report, struct ct_text_table *table,
                          const struct ct_group *codec)
{
    const struct comptrace_total *total = codec->total;
    char cells[TABLE_COLUMNS][CELL_SIZE];
    struct ct_text text[TABLE_COLUMNS];
    for (size_t column = 0; column < TABLE_COLUMNS; column++)
        text[column] = ct_text_over(cells[column], CELL_SIZE);
    ct_text_add(&text[0], total->codec);
    ct_text_add(&text[1], ct_direction_names[total->direction]);
    ct_format_count(&text[2], (double)total->calls);
    ct_format_count(&text[3], (double)total->errors);
    ct_format_bytes(&text[4], (double)total->uncompressed_bytes);
    ct_format_bytes(&text[5], (double)total->compressed_bytes);
    /* A failed call has input and no output, which would flatter the ratio. */
    double ratio = codec->sum.public.ratio;
    if (!total->errors && total->compressed_bytes)
        ratio = (double)total->uncompressed_bytes / (double)total->compressed_bytes;
    if (ratio > 0)
        ct_format_ratio(&text[6], ratio);
    struct comptrace_estimate time = codec->sum.public.cpu_ns;
    if (time.value > 0) {
        ct_text_add(&text[7], codec->sum.partly_untimed ? ">" : "");
        report->showed_rough |= ct_is_rough(codec, time);
        ct_text_add(&text[7], ct_is_rough(codec, time) ? "~" : "");
        ct_format_time(&text[7], time.value);
    }
    for (size_t column = 0; column < TABLE_COLUMNS; column++)
        ct_text_table_add(table, text[column].length ? cells[column] : "-");
}

static const char *time_heading(const struct ct_site *site)
{
    return !site->partly_elapsed ? "CPU" : site->partly_cpu ? "time" : "elapsed";
}

static void write_totals(struct report *report)
{
    struct ct_text_table table = { .alignment = "llrrrrrr",
                                   .width = report->terminal.width,
                                   .overflow = CT_WRAP_ROWS };
    CT_TEXT_TABLE_ROW(&table, "codec", "direction", "calls", "errors", "uncompressed", "compressed",
                      "ratio", time_heading(&report->summary.calls.sum));
    for (size_t i = 0; i < report->summary.codecs.count; i++)
        add_total_row(report, &table, report->summary.codecs.items[i]);
    ct_terminal_end_line(&report->terminal);
    ct_text_table_write(&table, report->terminal.writer);
}

static void write_identity(struct report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    struct ct_terminal *terminal = &report->terminal;
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, site->codec, site->level, row->sum.smallest_window_log);
    struct ct_text *text = begin_phrase(report, algorithm);
    if (row->sum.smallest_window_log &&
        row->sum.largest_window_log > row->sum.smallest_window_log) {
        ct_text_add(text, "-");
        ct_text_add_number(text, row->sum.largest_window_log);
    }
    ct_text_add(text, " ");
    ct_text_add(text, ct_direction_names[site->direction]);
    ct_text_add(text, site->flags & COMPTRACE_DICTIONARY ? " with a dictionary" : "");
    if (site->workers) {
        ct_text_add(text, ", ");
        ct_text_add_number(text, site->workers);
        ct_text_add(text, site->workers == 1 ? " worker" : " workers");
    }
    ct_terminal_phrase(terminal, text->bytes, 2);
    if (*site->program)
        ct_terminal_phrase(terminal, site->program, 2);
    for (size_t i = 0; i < site->label_count; i++) {
        text = begin_phrase(report, site->labels[i].key);
        ct_text_add(text, "=");
        ct_text_add(text, site->labels[i].value);
        ct_terminal_phrase(terminal, text->bytes, 2);
    }
    ct_terminal_end_line(terminal);
}

static void write_site_heading(struct report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    struct ct_terminal *terminal = &report->terminal;
    double all_time = report->summary.calls.sum.public.cpu_ns.value +
                      report->summary.workers.sum.public.cpu_ns.value;
    struct ct_text *text = begin_phrase(report, "#");
    ct_text_add_number(text, row->rank);
    ct_text_add(text, row->rank < 10 ? "  " : " ");
    if (site->flags & COMPTRACE_TIME_UNKNOWN || all_time <= 0) {
        ct_text_add(text, "time unknown");
    } else {
        ct_text_add(text, ct_is_rough(row, site->cpu_ns) ? "~" : "");
        ct_format_percent(text, site->cpu_ns.value / all_time);
        ct_text_add(text, " of the time");
    }
    ct_terminal_put(terminal, text->bytes, terminal->width);

    write_identity(report, row);
}

static void write_figure(struct report *report, const struct ct_group *row, const char *name,
                         struct comptrace_estimate estimate, ct_unit_format *format)
{
    ct_text_add(begin_phrase(report, name), " ");
    add_estimate(report, &report->phrase, row, estimate, format);
    ct_terminal_phrase(&report->terminal, report->buffer, 3);
}

/* A few long calls may share their stack with any number of cheap ones that were not sampled. */
static void write_calls(struct report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    const char *name = site->flags & COMPTRACE_WHOLE_FRAME ? "frames" : "calls";
    if (row->sum.unsampled_variance[CT_SUM_CALLS] <= site->calls.value * site->calls.value) {
        write_figure(report, row, name, site->calls, ct_format_count);
        return;
    }
    ct_text_add(begin_phrase(report, name), " at least ");
    ct_format_count(&report->phrase, (double)site->samples);
    ct_terminal_phrase(&report->terminal, report->buffer, 3);
}

static void write_site_figures(struct report *report, const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    const double *sums = row->sum.figures.sums;
    bool compresses = site->direction == COMPTRACE_COMPRESS;
    bool has_cpu_here = !(site->flags & COMPTRACE_WORKER) || site->cpu_ns.value > 0;
    if (!(site->flags & COMPTRACE_TIME_UNKNOWN) && has_cpu_here)
        write_figure(report, row, time_heading(&row->sum), site->cpu_ns, ct_format_time);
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
        struct ct_text *text = begin_phrase(report, "failed calls ");
        add_estimate(report, text, row, (struct comptrace_estimate){ site->errors, 0 },
                     ct_format_count);
        if (sums[CT_SUM_FAILED_TIME] > 0 && sums[CT_SUM_TIME] > 0) {
            ct_text_add(text, ", taking ");
            ct_format_time(text, sums[CT_SUM_FAILED_TIME] / sums[CT_SUM_TIME] * sums[CT_SUM_CPU]);
        }
        ct_terminal_phrase(&report->terminal, text->bytes, 3);
    }
}

static void write_other_stacks(struct report *report, const struct ct_group *row)
{
    size_t frames = report->style.frame_limit, shown = 0, hidden = 0;
    for (size_t i = 1; i < row->stacks.count; i++) {
        const struct comptrace_site *site = row->stacks.items[i],
                                    *previous = row->stacks.items[i - 1];
        if (site->stack == row->sum.public.stack || site->stack == previous->stack)
            continue;
        if (frames && shown++ >= OTHER_STACKS) {
            hidden++;
            continue;
        }
        struct ct_text *text = begin_phrase(report, "the same streams, for ");
        ct_format_time(text, site->cpu_ns.value);
        ct_text_add(text, " of this, from:");
        paragraph(report, text->bytes);
        ct_write_stack(&report->terminal, site, CT_MIN(frames, OTHER_STACK_FRAMES));
    }
    if (hidden) {
        ct_format_count(begin_phrase(report, "and from "), (double)hidden);
        ct_text_add(&report->phrase, " more; `--frames 0` shows all");
        paragraph(report, report->buffer);
    }
}

static void write_sites(struct report *report)
{
    const struct ct_list *rows = &report->summary.rows;
    size_t limit = report->style.site_limit;
    size_t shown = limit ? CT_MIN(limit, rows->count) : rows->count;
    report->terminal.indent = SITE_INDENT;
    for (size_t i = 0; i < shown; i++) {
        const struct ct_group *row = rows->items[i];
        ct_terminal_end_line(&report->terminal);
        write_site_heading(report, row);
        write_site_figures(report, row);
        ct_terminal_end_line(&report->terminal);
        ct_write_stack(&report->terminal, &row->sum.public, report->style.frame_limit);
        write_other_stacks(report, row);
    }
    report->terminal.indent = 0;
    if (shown == rows->count)
        return;
    double time = 0;
    for (size_t i = shown; i < rows->count; i++)
        time += ((const struct comptrace_site *)rows->items[i])->cpu_ns.value;
    struct ct_text *text = begin_phrase(report, "Not shown: ");
    ct_format_count(text, (double)(rows->count - shown));
    ct_text_add(text, rows->count - shown == 1 ? " more site, with " : " more sites, with ");
    ct_format_time(text, time);
    ct_text_add(text, ". `comptrace report --top 0` lists all.");
    ct_terminal_end_line(&report->terminal);
    paragraph(report, text->bytes);
}

static void write_finding(struct report *report, const struct ct_finding *finding, size_t rank)
{
    struct ct_terminal *terminal = &report->terminal;
    struct ct_text *text = begin_phrase(report, "");
    ct_text_add_number(text, rank);
    ct_text_add(text, rank < 10 ? ".  " : ". ");
    ct_text_add(text, finding->kind->name);
    ct_text_add(text, finding->kind->is_upper_bound ? ": saves up to " : ": saves ");
    add_estimate(report, text, finding->row, finding->wasted_ns, ct_format_time);
    ct_text_add(text, finding->kind->is_upper_bound ? " (an upper bound)" : " (measured)");
    ct_terminal_end_line(terminal);
    ct_terminal_put(terminal, text->bytes, terminal->width);
    ct_terminal_end_line(terminal);
    ct_text_add_number(begin_phrase(report, "at site #"), finding->row->rank);
    ct_terminal_phrase(terminal, report->buffer, 0);
    write_identity(report, finding->row);
    paragraph(report, finding->evidence);
    paragraph(report, finding->advice);
    ct_write_stack(terminal, &finding->row->sum.public, report->style.frame_limit);
}

static void write_findings(struct report *report)
{
    struct ct_list findings = ct_find_waste(&report->summary);
    size_t limit = report->style.site_limit;
    size_t shown = limit ? CT_MIN(limit, findings.count) : findings.count;
    if (!findings.count) {
        if (report->summary.calls.sum.public.cpu_ns.value > 0)
            paragraph(report, "No findings: the samples show no waste for certain.");
        return;
    }
    ct_terminal_end_line(&report->terminal);
    ct_text_add(begin_phrase(report, "Findings, by the "),
                ct_time_name(&report->summary.calls.sum));
    ct_text_add(&report->phrase, " that a fix would save:");
    paragraph(report, report->buffer);
    report->terminal.indent = SITE_INDENT;
    for (size_t i = 0; i < shown; i++)
        write_finding(report, findings.items[i], i + 1);
    report->terminal.indent = 0;
    ct_terminal_end_line(&report->terminal);
    if (shown == findings.count)
        return;
    ct_format_count(begin_phrase(report, "Findings not shown: "), (double)(findings.count - shown));
    ct_text_add(&report->phrase, ". `comptrace report --top 0` lists all.");
    paragraph(report, report->buffer);
    ct_terminal_end_line(&report->terminal);
}

static void remark(struct report *report, bool *any, const char *words)
{
    if (!*any)
        ct_terminal_end_line(&report->terminal);
    *any = true;
    paragraph(report, words);
}

static void counted_remark(struct report *report, bool *any, uint64_t count, const char *words)
{
    if (!count)
        return;
    ct_format_count(begin_phrase(report, ""), (double)count);
    ct_text_add(&report->phrase, words);
    remark(report, any, report->buffer);
}

static void remark_on_full_table(struct report *report, bool *any)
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
    struct ct_text *text = begin_phrase(report, "The table was full, so ");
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
    remark(report, any, text->bytes);
}

static bool option_is(const struct report *report, const char *name, const char *value)
{
    const char *actual = ct_setting_value(&report->snapshot->options, name);
    return actual && strcmp(actual, value) == 0;
}

static void write_remarks(struct report *report)
{
    const comptrace_snapshot *snapshot = report->snapshot;
    bool any = false;
    if (snapshot->is_filtered)
        remark(report, &any,
               "Times and sites are those that match the filter. The table's calls and bytes are "
               "the exact totals of all sites.");
    else if (snapshot->totals.count && !snapshot->sites.count)
        remark(report, &any,
               option_is(report, "mode", "count")
                   ? "There are no sites or times, because mode=count keeps totals only."
                   : "No call was sampled. Raise `overhead` or `warmup`, or lower `period`, to see "
                     "sites.");
    if (report->showed_interval)
        remark(report, &any,
               "Totals are exact. Sites and times are estimates; ± is the 95% interval.");
    if (report->showed_rough)
        remark(report, &any, "~ marks a rough figure: under 30 samples, or over 25% error.");
    if (report->summary.callers_wait_for_workers && report->summary.calls.sum.partly_elapsed)
        remark(report, &any,
               "The time of a site with workers includes waiting for them, and leaves out their "
               "own work, which is shown only for zstd.");
    if (report->summary.calls.sum.partly_untimed)
        remark(report, &any,
               "A streamed frame has no time where zstd is built into the program. Link "
               "libcomptrace.a to time its calls.");
    remark_on_full_table(report, &any);
    counted_remark(report, &any, snapshot->damaged_sites,
                   " sites were damaged in the live file and are left out. Something else wrote "
                   "to it, so the totals may be wrong too.");
    for (size_t i = 0; i < snapshot->notes.count; i++)
        remark(report, &any, snapshot->notes.items[i]);
}

static void reason(struct report *report, const char *words)
{
    ct_terminal_put(&report->terminal, "  - ", SITE_INDENT);
    paragraph(report, words);
}

static void write_no_calls(struct report *report)
{
    /* Where the reason is known, it is among the notes. */
    bool is_explained = report->snapshot->notes.count;
    paragraph(report, is_explained ? "No compression call was seen."
                                   : "No compression call was seen. Likely reasons:");
    report->terminal.indent = SITE_INDENT;
    if (option_is(report, "enabled", "0"))
        reason(report, "The profiler is switched off (enabled=0).");
    if (ct_setting_value(&report->snapshot->options, "codecs") &&
        !option_is(report, "codecs", "all"))
        reason(report, "The `codecs` option leaves out the codec that was used.");
    if (!is_explained) {
        reason(report, "The program compressed nothing, or used a codec that comptrace does not "
                       "wrap. `comptrace doctor PROGRAM` lists its codecs.");
        reason(report, "Its codec is built in, as in node and the zstd command. Link it with "
                       "libcomptrace.a.");
        reason(report, "It is statically linked or set-uid, or it clears the environment of its "
                       "children, so LD_PRELOAD does not reach it.");
    }
    report->terminal.indent = 0;
}

void ct_write_text(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                   struct ct_text_style style)
{
    size_t width = CT_MIN(CT_MAX(style.width, CT_NARROWEST_TERMINAL), CT_WIDEST_TERMINAL);
    struct report report = { .terminal = { .writer = writer, .width = width },
                             .style = style,
                             .snapshot = snapshot };
    if (ct_summarise(&report.summary, snapshot)) {
        write_title(&report);
        if (snapshot->totals.count || snapshot->sites.count) {
            write_findings(&report);
            write_time(&report);
            write_totals(&report);
            write_sites(&report);
        } else {
            write_no_calls(&report);
        }
        write_remarks(&report);
    }
    if (report.summary.arena.exhausted)
        writer->error = -ENOMEM;
    ct_arena_free(&report.summary.arena);
}
