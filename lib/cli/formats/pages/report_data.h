/*
 * What the report page draws: the text's rows, entries, findings and remarks. Its scripts only
 * choose among them and add them up, so that the page and the text agree. See report/model.js.
 */
#ifndef CT_CLI_FORMATS_PAGES_REPORT_DATA_H
#define CT_CLI_FORMATS_PAGES_REPORT_DATA_H

#include "export/writer.h"
#include "snapshot/snapshot.h"

void ct_write_report_data(struct ct_writer *writer, const comptrace_snapshot *snapshot);

#endif
