/* Where a site's calls come from, in the JSON of `tail` and `advise`. */
#ifndef CT_CLI_FORMATS_SITE_JSON_H
#define CT_CLI_FORMATS_SITE_JSON_H

#include "cli/support/json_writer.h"
#include "comptrace.h"

/* Adds the site's program, labels, stack of names and title to the open object. */
void ct_json_site_origin(struct ct_json_writer *json, const struct comptrace_site *site);

#endif
