/* The report as one web page that needs nothing else (doc/html.md). */
#ifndef CT_CLI_FORMATS_PAGES_REPORT_PAGE_H
#define CT_CLI_FORMATS_PAGES_REPORT_PAGE_H

#include "export/writer.h"
#include "snapshot/snapshot.h"

void ct_write_html(struct ct_writer *writer, const comptrace_snapshot *snapshot);

#endif
