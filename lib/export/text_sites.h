/* The findings and the sites of the text report. */
#ifndef CT_EXPORT_TEXT_SITES_H
#define CT_EXPORT_TEXT_SITES_H

#include "export/text_report.h"

void ct_write_findings(struct ct_text_report *report);
void ct_write_sites(struct ct_text_report *report);

#endif
