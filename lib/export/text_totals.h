/* What was profiled, and what its codecs took in all. */
#ifndef CT_EXPORT_TEXT_TOTALS_H
#define CT_EXPORT_TEXT_TOTALS_H

#include "export/text_report.h"

/* Makes the first line, as the report's phrase. */
const char *ct_report_title(struct ct_text_report *report);
bool ct_report_has_calls(const struct ct_text_report *report);
/* The limits are on the rows of the two tables. Without calls or a scan, it says why. */
void ct_write_totals(struct ct_text_report *report, size_t codec_limit, size_t scanned_limit);

#endif
