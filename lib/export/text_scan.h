/* The text report's part on scanned sites: their CPU time, by process and codec. */
#ifndef CT_EXPORT_TEXT_SCAN_H
#define CT_EXPORT_TEXT_SCAN_H

#include "export/text_report.h"

/* Where the rows are more than `limit`, the processes of one program share theirs. */
void ct_write_scanned(struct ct_text_report *report, size_t limit);

#endif
