/* The text report's part on scanned sites: their CPU time, by process and codec. */
#ifndef CT_EXPORT_TEXT_SCAN_H
#define CT_EXPORT_TEXT_SCAN_H

#include "export/text_report.h"

void ct_write_scanned(struct ct_text_report *report, bool follows_totals);

#endif
