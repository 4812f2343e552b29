/* Names for a compared site that are short enough to read. */
#ifndef CT_CLI_FORMATS_COMPARISON_SITE_TITLE_H
#define CT_CLI_FORMATS_COMPARISON_SITE_TITLE_H

#include "cli/model/comparison.h"

/*
 * Its labels and innermost function, and the callers that tell it from the other `shown` rows. The
 * caller frees it, and the next.
 */
char *ct_short_site_title(const struct ct_comparison_row *row, const struct ct_list *shown,
                          bool shows_program);
/* With the program and every caller. */
char *ct_long_site_title(const struct ct_caller *caller);

#endif
