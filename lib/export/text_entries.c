#include "export/text_entries.h"

#include <string.h>

#include "export/text_remarks.h"

enum { PLACE_SIZE = 512, SHARE_COLUMNS = 9, LEAST_ROOM_FOR_CALLER = 16, LABEL_BITS = 64 };
enum { MOST_COMPARED = 64 }; /* far more entries than a screen can show */
#define SLIVER 0.001

static size_t room_left(const struct ct_terminal *terminal)
{
    return terminal->width - terminal->column;
}

/* As "handle (app.py:12)". The line is what the user needs, so it is the name that gives way. */
static void put_frame(struct ct_text_report *report, const struct comptrace_frame *frame,
                      bool with_line, size_t room)
{
    struct ct_terminal *terminal = &report->terminal;
    char buffer[PLACE_SIZE];
    struct ct_text place = ct_text_over(buffer, sizeof buffer);
    size_t most_for_place = frame->function ? room * 2 / 3 : room;
    size_t most_for_path = most_for_place - CT_MIN(most_for_place, strlen(" (:9999)"));
    if (frame->function && with_line)
        ct_frame_place_after_name(&place, &report->places, frame, most_for_path);
    else if (!frame->function && frame->file)
        ct_frame_place(&place, &report->places, frame, most_for_path);
    else if (!frame->function)
        ct_frame_address(&place, frame);
    size_t place_width = CT_MIN(ct_terminal_measure(buffer), most_for_place);
    if (frame->function)
        ct_put_short_name(terminal, frame, room - place_width);
    ct_terminal_put(terminal, buffer, place_width);
}

/* Whether another entry has this one's title and work, and differs from it in these flags. */
static bool has_twin(const struct ct_answer *answer, const struct ct_answer_entry *entry,
                     unsigned flags)
{
    const struct comptrace_site *site = &entry->group.sum.public;
    for (size_t i = 0; i < CT_MIN(answer->entries.count, (size_t)MOST_COMPARED); i++) {
        const struct ct_answer_entry *other = answer->entries.items[i];
        const struct comptrace_site *its = &other->group.sum.public;
        if (other != entry && other->title_hash == entry->title_hash && its->codec == site->codec &&
            its->direction == site->direction && its->level == site->level &&
            ((its->flags ^ site->flags) & flags) == flags)
            return true;
    }
    return false;
}

/* Takes the rest of the line. A caller that tells the entry from its twin is sure of some room. */
static void write_callers(struct ct_text_report *report, const struct ct_answer *answer,
                          const struct ct_answer_entry *entry)
{
    static const char called_by[] = " < ";
    struct ct_terminal *terminal = &report->terminal;
    if (entry->unnamed) {
        put_frame(report, entry->unnamed, true, room_left(terminal) / 2);
        ct_terminal_put(terminal, called_by, room_left(terminal));
    }
    size_t for_caller = entry->caller && has_twin(answer, entry, 0)
                            ? CT_MAX(room_left(terminal) / 3, (size_t)LEAST_ROOM_FOR_CALLER)
                            : 0;
    if (entry->title)
        put_frame(report, entry->title, true, room_left(terminal) - for_caller);
    else
        ct_terminal_put(terminal, ct_why_no_stack(&entry->group.sum.public), room_left(terminal));
    if (entry->caller && room_left(terminal) >= LEAST_ROOM_FOR_CALLER) {
        ct_terminal_put(terminal, called_by, room_left(terminal));
        put_frame(report, entry->caller, false, room_left(terminal));
    }
    ct_terminal_end_line(terminal);
}

static void add_identity(const struct ct_text_report *report, struct ct_text *text,
                         const struct ct_answer *answer, const struct ct_answer_entry *entry)
{
    const struct comptrace_site *site = &entry->group.sum.public;
    ct_add_setting(text, site->codec, site->level);
    ct_report_add_work(text, site);
    if (site->flags & COMPTRACE_STREAMED && has_twin(answer, entry, COMPTRACE_STREAMED))
        ct_text_add(text, " as a stream");
    /* The first line has named the command. */
    const char *command = report->snapshot->command;
    if (!*site->program || (command && strcmp(command, site->program) == 0))
        return;
    ct_text_add(text, " in ");
    ct_text_add(text, site->program);
}

static void add_shared_labels(struct ct_text *text, const struct ct_answer_entry *entry)
{
    const struct comptrace_site *site = &entry->group.sum.public;
    for (size_t i = 0; i < CT_MIN(site->label_count, LABEL_BITS); i++) {
        if (!(entry->shared_labels >> i & 1))
            continue;
        ct_text_add(text, ", ");
        ct_text_add(text, site->labels[i].key);
        ct_text_add(text, "=");
        ct_text_add(text, site->labels[i].value);
    }
}

static void add_share_of_all(const struct ct_text_report *report, struct ct_text *text,
                             double cpu_ns)
{
    double share = ct_share_of_all_cpu(&report->summary, cpu_ns);
    if (share <= 0)
        return;
    ct_text_add(text, ", ");
    ct_format_percent(text, share);
    ct_text_add(text, " of all CPU time");
}

static void write_finding(struct ct_text_report *report, const struct ct_answer *answer,
                          const struct ct_finding *finding, size_t rank)
{
    const struct ct_answer_entry *entry = (const struct ct_answer_entry *)finding->row;
    struct ct_terminal *terminal = &report->terminal;
    struct ct_text *text = ct_report_begin_phrase(report, "");
    ct_text_add_number(text, rank);
    ct_text_add(text, ".  ");
    ct_report_add_saving(report, text, finding);
    add_share_of_all(report, text, finding->wasted_ns.value);
    ct_terminal_put(terminal, text->bytes, terminal->width);
    text = ct_report_begin_phrase(report, "(");
    add_identity(report, text, answer, entry);
    add_shared_labels(text, entry);
    ct_text_add(text, ")");
    ct_terminal_phrase(terminal, text->bytes, 1);
    ct_terminal_end_line(terminal);
    ct_terminal_phrase(terminal, "at ", 0);
    write_callers(report, answer, entry);
    ct_report_paragraph(report, finding->evidence);
    ct_terminal_words(terminal, "Fix:");
    ct_report_paragraph(report, finding->advice);
}

static void write_verdict(struct ct_text_report *report, const struct ct_answer *answer)
{
    const char *verdict = ct_verdict_without_findings(report);
    if (answer->findings.count) {
        struct ct_text *text = ct_report_begin_phrase(
            report, "Nothing that was seen is worth fixing: all fixes together would save ");
        ct_format_time(text, answer->saving_ns);
        add_share_of_all(report, text, answer->saving_ns);
        ct_text_add(text, ".");
        verdict = text->bytes;
    }
    if (!verdict)
        return;
    ct_terminal_end_line(&report->terminal);
    ct_report_paragraph(report, verdict);
}

void ct_write_top_findings(struct ct_text_report *report, const struct ct_answer *answer,
                           size_t limit)
{
    const struct ct_list *findings = &answer->findings;
    if (!answer->is_worth_fixing) {
        write_verdict(report, answer);
        return;
    }
    size_t shown = ct_report_shown(findings, limit);
    ct_terminal_end_line(&report->terminal);
    ct_write_findings_heading(report);
    report->terminal.indent = CT_SITE_INDENT;
    for (size_t i = 0; i < shown; i++)
        write_finding(report, answer, findings->items[i], i + 1);
    report->terminal.indent = 0;
    if (findings->count == 1)
        return;
    struct ct_text *text = ct_report_begin_phrase(report, "Together");
    if (shown < findings->count) {
        ct_text_add(text, " with ");
        ct_format_count(text, (double)(findings->count - shown));
        ct_text_add(text, " more,");
    }
    ct_text_add(text, " they save up to ");
    ct_format_time(text, answer->saving_ns);
    add_share_of_all(report, text, answer->saving_ns);
    ct_text_add(text, ".");
    ct_report_paragraph(report, text->bytes);
}

static void add_figures(struct ct_text_report *report, struct ct_text *text,
                        const struct ct_group *group)
{
    const struct comptrace_site *site = &group->sum.public;
    ct_text_add(text, ", ");
    if (site->cpu_ns.value > 0) {
        ct_text_add(text, group->sum.partly_untimed ? "at least " : "");
        ct_report_add_estimate(report, text, group, site->cpu_ns, ct_format_time);
    } else {
        ct_text_add(text, "time unknown");
    }
    if (site->flags & COMPTRACE_WORKER)
        ct_text_add(text, " in the codec's own threads");
    if (site->flags & (COMPTRACE_WORKER | COMPTRACE_SCANNED))
        return;
    ct_text_add(text, " for ");
    ct_report_add_estimate(report, text, group, site->uncompressed_bytes, ct_format_bytes);
    if (site->ratio > 0) {
        ct_text_add(text, ", ratio ");
        ct_report_add_estimate(report, text, group, (struct comptrace_estimate){ site->ratio, 0 },
                               ct_format_ratio);
    }
}

static void write_entry(struct ct_text_report *report, const struct ct_answer *answer,
                        const struct ct_answer_entry *entry)
{
    struct ct_terminal *terminal = &report->terminal;
    struct ct_text *text = ct_report_begin_phrase(report, "");
    if (!ct_report_add_share_of_time(report, text, &entry->group))
        ct_text_add(text, "-");
    ct_terminal_tab(terminal, SHARE_COLUMNS - 2 - CT_MIN(text->length, SHARE_COLUMNS - 2));
    ct_terminal_put(terminal, text->bytes, SHARE_COLUMNS);
    ct_terminal_tab(terminal, SHARE_COLUMNS);
    write_callers(report, answer, entry);

    text = ct_report_begin_phrase(report, "");
    add_identity(report, text, answer, entry);
    add_figures(report, text, &entry->group);
    if (entry->rows.count > 1) {
        ct_text_add(text, ", from ");
        ct_format_count(text, (double)entry->rows.count);
        ct_text_add(text, " sites");
    }
    add_shared_labels(text, entry);
    terminal->indent = SHARE_COLUMNS;
    ct_report_paragraph(report, text->bytes);
    terminal->indent = 0;
}

/* One whose time is unknown may be of any size. */
static bool is_sliver(const struct ct_site *entry, const struct ct_site *costliest)
{
    return !entry->partly_untimed &&
           entry->public.cpu_ns.value < SLIVER * costliest->public.cpu_ns.value;
}

void ct_write_top_entries(struct ct_text_report *report, const struct ct_answer *answer,
                          size_t limit)
{
    const struct ct_list *entries = &answer->entries;
    size_t shown = ct_report_shown(entries, limit);
    while (shown > 1 && is_sliver(entries->items[shown - 1], entries->items[0]))
        shown--;
    if (!shown)
        return;
    ct_terminal_end_line(&report->terminal);
    ct_report_paragraph(report, "Costliest sites, by their share of the time in codecs:");
    for (size_t i = 0; i < shown; i++)
        write_entry(report, answer, entries->items[i]);
    if (shown == entries->count)
        return;
    ct_report_add_rest(ct_report_begin_phrase(report, "and "), entries, shown, "caller");
    ct_terminal_tab(&report->terminal, SHARE_COLUMNS);
    ct_terminal_put(&report->terminal, report->buffer, room_left(&report->terminal));
    ct_terminal_end_line(&report->terminal);
}
