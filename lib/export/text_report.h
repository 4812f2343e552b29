/* What the parts of the text report and of the summary share while one is being written. */
#ifndef CT_EXPORT_TEXT_REPORT_H
#define CT_EXPORT_TEXT_REPORT_H

#include "base/units.h"
#include "export/table.h"
#include "export/text_stack.h"
#include "snapshot/findings.h"

/* A limit of 0 shows everything. */
struct ct_text_style {
    size_t width, site_limit, frame_limit;
};

#define CT_USUAL_STYLE ((struct ct_text_style){ CT_USUAL_TERMINAL, 10, 12 })

enum { CT_PHRASE_SIZE = 1024, CT_SITE_INDENT = 4 };

struct ct_text_report {
    struct ct_terminal terminal;
    struct ct_text_style style;
    const comptrace_snapshot *snapshot;
    struct ct_summary summary;
    struct ct_places places;
    bool is_compact; /* no blank line goes before a table */
    bool showed_interval, showed_rough, folded_frames;
    struct {
        size_t limit, shown, hidden;
    } remarks;
    struct ct_text phrase;
    char buffer[CT_PHRASE_SIZE];
};

/* False when out of memory. Either way, finish it afterwards. */
bool ct_report_start(struct ct_text_report *report, struct ct_writer *writer,
                     const comptrace_snapshot *snapshot, struct ct_text_style style);
void ct_report_finish(struct ct_text_report *report);

/* How many of a list's items a limit leaves. */
size_t ct_report_shown(const struct ct_list *items, size_t limit);
/* A table of the first `shown` of these struct ct_site, and a line for the rest. */
void ct_report_table(struct ct_text_report *report, struct ct_text_table *table,
                     const struct ct_list *rows, size_t shown);
/* Adds "3 more sites, with 12.0 ms" for all but the first `shown` of these struct ct_site. */
void ct_report_add_rest(struct ct_text *text, const struct ct_list *rows, size_t shown,
                        const char *noun);

/* Empties the report's one phrase, and starts it anew. */
struct ct_text *ct_report_begin_phrase(struct ct_text_report *report, const char *start);
void ct_report_paragraph(struct ct_text_report *report, const char *words);
/* With its marks: ~ if it is rough, and its interval. */
void ct_report_add_estimate(struct ct_text_report *report, struct ct_text *text,
                            const struct ct_group *group, struct comptrace_estimate estimate,
                            ct_unit_format *format);
/* Of the time in codecs, with its mark. False, with nothing added, if its time is unknown. */
bool ct_report_add_share_of_time(struct ct_text_report *report, struct ct_text *text,
                                 const struct ct_group *group);
/* After a setting, adds " compress with a dictionary, 4 workers". */
void ct_report_add_work(struct ct_text *text, const struct comptrace_site *site);
/* Adds "costly-level: saves up to 1.14 s". */
void ct_report_add_saving(struct ct_text_report *report, struct ct_text *text,
                          const struct ct_finding *finding);
/* As a percentage of the profile's `cpu_ns`, which must be known. */
void ct_report_add_share_of_cpu(const struct ct_text_report *report, struct ct_text *text,
                                double cpu_ns);
/* ct_time_name in one word. */
const char *ct_report_time_heading(const struct ct_site *site);

#endif
