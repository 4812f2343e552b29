#include "export/text_report.h"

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

void ct_report_add_share_of_cpu(const struct ct_text_report *report, struct ct_text *text,
                                double cpu_ns)
{
    ct_format_percent(text, CT_MIN(cpu_ns / (double)report->summary.cpu_ns, 1));
}

const char *ct_report_time_heading(const struct ct_site *site)
{
    return !site->partly_elapsed ? "CPU" : site->partly_cpu ? "time" : "elapsed";
}
