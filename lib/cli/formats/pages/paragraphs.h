/* The text report's own sentences, for a page. */
#ifndef CT_CLI_FORMATS_PAGES_PARAGRAPHS_H
#define CT_CLI_FORMATS_PAGES_PARAGRAPHS_H

#include "cli/support/json_writer.h"
#include "export/text_report.h"

/* An array of the paragraphs that `write` writes. */
void ct_json_paragraphs(struct ct_json_writer *json, const char *key, struct ct_text_report *report,
                        void (*write)(struct ct_text_report *));

#endif
