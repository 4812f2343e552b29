/* What the text report says of its own limits, and of an empty profile. */
#ifndef CT_EXPORT_TEXT_REMARKS_H
#define CT_EXPORT_TEXT_REMARKS_H

#include "export/text_report.h"

/* The notes on compression that is missing. They go first, and the remarks leave them out. */
void ct_write_unseen(struct ct_text_report *report);
void ct_write_remarks(struct ct_text_report *report);
void ct_write_no_calls(struct ct_text_report *report);

#endif
