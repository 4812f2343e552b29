/* What the text report says of its own limits, and of an empty profile. */
#ifndef CT_EXPORT_TEXT_REMARKS_H
#define CT_EXPORT_TEXT_REMARKS_H

#include "export/text_report.h"

/* The notes on compression that is missing. The caveats leave them out. */
void ct_write_unseen(struct ct_text_report *report);
/* What the marks mean that were shown. */
void ct_write_legend(struct ct_text_report *report);
/* What makes the figures or the names less than whole. */
void ct_write_caveats(struct ct_text_report *report);
void ct_write_findings_heading(struct ct_text_report *report);
/* NULL if no call was timed, so that there could be no finding. */
const char *ct_verdict_without_findings(const struct ct_text_report *report);
void ct_write_no_calls(struct ct_text_report *report);

#endif
