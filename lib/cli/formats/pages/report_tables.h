/* The parts of the report page's data that grow with the profile, as records of numbers. */
#ifndef CT_CLI_FORMATS_PAGES_REPORT_TABLES_H
#define CT_CLI_FORMATS_PAGES_REPORT_TABLES_H

#include "cli/support/json_writer.h"
#include "export/text_report.h"
#include "snapshot/answer.h"

void ct_json_report_tables(struct ct_json_writer *json, const struct ct_text_report *report,
                           const struct ct_answer *answer);

#endif
