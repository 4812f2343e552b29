/* The report for people. */
#ifndef CT_EXPORT_TEXT_H
#define CT_EXPORT_TEXT_H

#include "export/text_report.h"

void ct_write_text(struct ct_writer *writer, const comptrace_snapshot *snapshot,
                   struct ct_text_style style);

#endif
