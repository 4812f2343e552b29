#include "export/text_scan.h"

#include <string.h>

#include "export/table.h"

enum { CELL_SIZE = 48 };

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

struct row {
    struct ct_group group;
    size_t processes; /* that were joined, or 0 */
};

/* From sites to a row for each process, or from those rows to one for each program. */
static struct ct_list add_up(struct ct_arena *arena, const struct ct_list *parts, bool by_process)
{
    struct ct_groups rows = { .arena = arena, .group_size = sizeof(struct row) };
    for (size_t i = 0; i < parts->count; i++) {
        const struct ct_site *site = parts->items[i];
        const uintptr_t key[] = { (uintptr_t)site->public.program,
                                  by_process ? (uintptr_t)pid_of(&site->public) : 0,
                                  (uintptr_t)site->public.codec,
                                  (uintptr_t)direction_of(&site->public) };
        struct row *row =
            site->partly_scanned ? ct_groups_add(&rows, key, sizeof key, site, CT_ADD_SUMS) : NULL;
        if (row)
            row->processes += !by_process;
    }
    ct_groups_finish(&rows);
    return rows.list;
}

static void add_row(struct ct_text_report *report, struct ct_text_table *table,
                    const struct row *row)
{
    const struct comptrace_site *site = &row->group.sum.public;
    char cells[3][CELL_SIZE];
    struct ct_text time = ct_text_over(cells[0], CELL_SIZE),
                   share = ct_text_over(cells[1], CELL_SIZE),
                   pids = ct_text_over(cells[2], CELL_SIZE);
    if (row->processes > 1)
        ct_format_count(&pids, (double)row->processes);
    ct_text_add(&pids, row->processes > 1 ? " pids" : pid_of(site));
    ct_report_add_estimate(report, &time, &row->group, site->cpu_ns, ct_format_time);
    if (report->summary.cpu_ns)
        ct_report_add_share_of_cpu(report, &share, site->cpu_ns.value);
    CT_TEXT_TABLE_ROW(table, site->program, pids.bytes, site->codec, direction_of(site), time.bytes,
                      share.length ? share.bytes : "-");
}

static void write_time(struct ct_text_report *report)
{
    const struct ct_group *all = &report->summary.scanned;
    struct ct_text *text = ct_report_begin_phrase(report, "CPU time in codecs, by scanning: ");
    ct_text_add(text, ct_has_unseen(report->snapshot) ? "at least " : "");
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

void ct_write_scanned(struct ct_text_report *report, size_t limit)
{
    write_time(report);
    struct ct_text_table table = { .alignment = "lrllrr", .width = report->terminal.width };
    CT_TEXT_TABLE_ROW(&table, "program", "pid", "codec", "direction", "CPU", "of all");
    struct ct_arena arena = { 0 };
    struct ct_list rows = add_up(&arena, &report->snapshot->sites, true);
    if (limit && rows.count > limit)
        rows = add_up(&arena, &rows, false);
    size_t shown = ct_report_shown(&rows, limit);
    for (size_t i = 0; i < shown; i++)
        add_row(report, &table, rows.items[i]);
    ct_report_table(report, &table, &rows, shown);
    report->summary.arena.exhausted |= arena.exhausted;
    ct_arena_free(&arena);
}
