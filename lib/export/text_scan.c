#include "export/text_scan.h"

#include <string.h>

#include "export/table.h"

enum { CELL_SIZE = 48, ROWS_FOR_EACH_SITE = 2 };

static const char *label_or(const struct comptrace_site *site, const char *key,
                            const char *otherwise)
{
    for (size_t i = 0; i < site->label_count; i++)
        if (strcmp(site->labels[i].key, key) == 0)
            return site->labels[i].value;
    return otherwise;
}

static const char *pid_of(const struct comptrace_site *site)
{
    return label_or(site, CT_PID_LABEL, "-");
}

static const char *direction_of(const struct comptrace_site *site)
{
    return label_or(site, CT_DIRECTION_LABEL, ct_direction_names[site->direction]);
}

static struct ct_list add_up_by_process(struct ct_text_report *report)
{
    struct ct_groups rows = { .arena = &report->summary.arena,
                              .group_size = sizeof(struct ct_group) };
    for (size_t i = 0; i < report->snapshot->sites.count; i++) {
        const struct ct_site *site = report->snapshot->sites.items[i];
        const uintptr_t key[] = { (uintptr_t)site->public.program, (uintptr_t)pid_of(&site->public),
                                  (uintptr_t)site->public.codec,
                                  (uintptr_t)direction_of(&site->public) };
        if (site->partly_scanned)
            ct_groups_add(&rows, key, sizeof key, site, CT_ADD_SUMS);
    }
    ct_groups_finish(&rows);
    return rows.list;
}

static void add_row(struct ct_text_report *report, struct ct_text_table *table,
                    const struct ct_group *row)
{
    const struct comptrace_site *site = &row->sum.public;
    char cells[2][CELL_SIZE];
    struct ct_text time = ct_text_over(cells[0], CELL_SIZE),
                   share = ct_text_over(cells[1], CELL_SIZE);
    ct_report_add_estimate(report, &time, row, site->cpu_ns, ct_format_time);
    if (report->summary.cpu_ns)
        ct_report_add_share_of_cpu(report, &share, site->cpu_ns.value);
    CT_TEXT_TABLE_ROW(table, site->program, pid_of(site), site->codec, direction_of(site),
                      time.bytes, share.length ? share.bytes : "-");
}

static void write_time(struct ct_text_report *report)
{
    const struct ct_group *all = &report->summary.scanned;
    struct ct_text *text = ct_report_begin_phrase(report, "CPU time in codecs, by scanning: ");
    ct_report_add_estimate(report, text, all, all->sum.public.cpu_ns, ct_format_time);
    if (report->summary.cpu_ns) {
        ct_text_add(text, ", ");
        ct_report_add_share_of_cpu(report, text, all->sum.public.cpu_ns.value);
        ct_text_add(text, " of the ");
        ct_format_time(text, (double)report->summary.cpu_ns);
        ct_text_add(text, " that was watched");
    }
    ct_report_paragraph(report, text->bytes);
}

void ct_write_scanned(struct ct_text_report *report, bool follows_totals)
{
    if (follows_totals)
        ct_terminal_end_line(&report->terminal);
    write_time(report);
    struct ct_text_table table = { .alignment = "lrllrr", .width = report->terminal.width };
    CT_TEXT_TABLE_ROW(&table, "program", "pid", "codec", "direction", "CPU", "of all");
    struct ct_list rows = add_up_by_process(report);
    size_t limit = ROWS_FOR_EACH_SITE * report->style.site_limit;
    size_t shown = limit ? CT_MIN(limit, rows.count) : rows.count;
    for (size_t i = 0; i < shown; i++)
        add_row(report, &table, rows.items[i]);
    ct_terminal_end_line(&report->terminal);
    ct_text_table_write(&table, report->terminal.writer);
    if (shown == rows.count)
        return;
    ct_format_count(ct_report_begin_phrase(report, "and "), (double)(rows.count - shown));
    ct_text_add(&report->phrase, " more");
    ct_report_paragraph(report, report->buffer);
}
