/* What the parts of the text report share while it is being written. */
#ifndef CT_EXPORT_TEXT_REPORT_H
#define CT_EXPORT_TEXT_REPORT_H

#include "base/units.h"
#include "export/text_stack.h"
#include "snapshot/summary.h"

/* A limit of 0 shows everything. */
struct ct_text_style {
    size_t width, site_limit, frame_limit;
};

#define CT_USUAL_STYLE ((struct ct_text_style){ CT_USUAL_TERMINAL, 10, 12 })
/* For the summary at the end of a program's own output. */
#define CT_BRIEF_STYLE ((struct ct_text_style){ CT_USUAL_TERMINAL, 5, 8 })

enum { CT_PHRASE_SIZE = 1024, CT_SITE_INDENT = 4 };

struct ct_text_report {
    struct ct_terminal terminal;
    struct ct_text_style style;
    const comptrace_snapshot *snapshot;
    struct ct_summary summary;
    struct ct_places places;
    bool showed_interval, showed_rough, folded_frames, showed_unseen;
    struct ct_text phrase;
    char buffer[CT_PHRASE_SIZE];
};

/* Empties the report's one phrase, and starts it anew. */
struct ct_text *ct_report_begin_phrase(struct ct_text_report *report, const char *start);
void ct_report_paragraph(struct ct_text_report *report, const char *words);
/* With its marks: ~ if it is rough, and its interval. */
void ct_report_add_estimate(struct ct_text_report *report, struct ct_text *text,
                            const struct ct_group *group, struct comptrace_estimate estimate,
                            ct_unit_format *format);
/* As a percentage of the profile's `cpu_ns`, which must be known. */
void ct_report_add_share_of_cpu(const struct ct_text_report *report, struct ct_text *text,
                                double cpu_ns);
/* ct_time_name in one word. */
const char *ct_report_time_heading(const struct ct_site *site);

#endif
