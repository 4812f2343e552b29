#include "export/text_totals.h"

#include "export/table.h"
#include "export/text_remarks.h"
#include "export/text_scan.h"
#include "snapshot/answer.h"

enum { TABLE_COLUMNS = 9, CELL_SIZE = 48 };

const char *ct_report_title(struct ct_text_report *report)
{
    const comptrace_snapshot *snapshot = report->snapshot;
    struct ct_text *text = ct_report_begin_phrase(report, "comptrace: ");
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
    return text->bytes;
}

static void write_time(struct ct_text_report *report)
{
    const struct ct_summary *summary = &report->summary;
    const struct ct_site *calls = &summary->calls.sum;
    struct comptrace_estimate in_workers = summary->workers.sum.public.cpu_ns;
    struct ct_text *text = ct_report_begin_phrase(report, ct_time_name(calls));
    text->bytes[0] = (char)(text->bytes[0] & ~0x20); /* a capital */
    ct_text_add(text, " in codecs: ");
    if (calls->public.cpu_ns.value > 0) {
        ct_text_add(text, calls->partly_untimed ? "at least " : "");
        ct_report_add_estimate(report, text, &summary->calls, calls->public.cpu_ns, ct_format_time);
    } else {
        ct_text_add(text, "unknown");
    }
    if (in_workers.value > 0) {
        ct_text_add(text, " in calls and ");
        ct_report_add_estimate(report, text, &summary->workers, in_workers, ct_format_time);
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
    ct_text_add(text, ct_has_unseen(report->snapshot) ? ", without what was not seen" : "");
    ct_report_paragraph(report, text->bytes);
}

static void add_total_row(struct ct_text_report *report, struct ct_text_table *table,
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
    double share = ct_share_of_all_cpu(&report->summary, time.value);
    if (share > 0)
        ct_format_percent(&text[8], share);
    for (size_t column = 0; table->alignment[column]; column++)
        ct_text_table_add(table, text[column].length ? cells[column] : "-");
}

static void write_table(struct ct_text_report *report, size_t limit)
{
    const struct ct_list *codecs = &report->summary.codecs;
    bool has_share =
        ct_share_of_cpu(&report->summary) > 0 && report->terminal.width > CT_USUAL_TERMINAL;
    struct ct_text_table table = { .alignment = has_share ? "llrrrrrrr" : "llrrrrrr",
                                   .width = report->terminal.width,
                                   .overflow = CT_WRAP_ROWS };
    CT_TEXT_TABLE_ROW(&table, "codec", "direction", "calls", "errors", "uncompressed", "compressed",
                      "ratio", ct_report_time_heading(&report->summary.calls.sum));
    if (has_share)
        CT_TEXT_TABLE_ROW(&table, "of all");
    size_t shown = ct_report_shown(codecs, limit);
    for (size_t i = 0; i < shown; i++)
        add_total_row(report, &table, codecs->items[i]);
    ct_report_table(report, &table, codecs, shown);
}

bool ct_report_has_calls(const struct ct_text_report *report)
{
    return report->snapshot->totals.count || report->summary.calls.sum.partly_counted ||
           report->summary.workers.sum.partly_counted;
}

void ct_write_totals(struct ct_text_report *report, size_t codec_limit, size_t scanned_limit)
{
    bool has_calls = ct_report_has_calls(report);
    if (has_calls) {
        write_time(report);
        write_table(report, codec_limit);
    }
    if (has_calls && report->summary.scanned.sum.partly_scanned)
        ct_terminal_end_line(&report->terminal);
    if (report->summary.scanned.sum.partly_scanned)
        ct_write_scanned(report, scanned_limit);
    else if (!has_calls)
        ct_write_no_calls(report);
}
