/* What the text report says of its own limits, and of an empty profile. */
#ifndef CT_EXPORT_TEXT_REMARKS_H
#define CT_EXPORT_TEXT_REMARKS_H

#include "export/text_report.h"

void ct_write_remarks(struct ct_text_report *report);
void ct_write_no_calls(struct ct_text_report *report);

#endif
