/* The report as one web page that needs nothing else (doc/html.md). */
#ifndef CT_CLI_HTML_HTML_H
#define CT_CLI_HTML_HTML_H

#include "export/writer.h"
#include "profile/snapshot.h"

void ct_write_html(struct ct_writer *writer, const comptrace_snapshot *snapshot);

#endif
