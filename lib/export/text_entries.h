/* The findings and the costliest sites of the summary. */
#ifndef CT_EXPORT_TEXT_ENTRIES_H
#define CT_EXPORT_TEXT_ENTRIES_H

#include "export/text_report.h"
#include "snapshot/answer.h"

/* Or that nothing is worth fixing. */
void ct_write_top_findings(struct ct_text_report *report, const struct ct_answer *answer,
                           size_t limit);
void ct_write_top_entries(struct ct_text_report *report, const struct ct_answer *answer,
                          size_t limit);

#endif
