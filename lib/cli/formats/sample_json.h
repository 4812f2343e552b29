/* One sample as a line of JSON, for `comptrace tail`. */
#ifndef CT_CLI_FORMATS_SAMPLE_JSON_H
#define CT_CLI_FORMATS_SAMPLE_JSON_H

#include <stdio.h>

#include "comptrace.h"

/* `site` is NULL if it is not known. */
void ct_print_sample_json(FILE *file, const struct comptrace_record *record,
                          const struct comptrace_site *site);

#endif
