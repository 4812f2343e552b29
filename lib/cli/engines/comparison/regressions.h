/* Which of a comparison's changes fail its limit. */
#ifndef CT_CLI_ENGINES_COMPARISON_REGRESSIONS_H
#define CT_CLI_ENGINES_COMPARISON_REGRESSIONS_H

#include "cli/model/comparison.h"

/* Also works out which sites are small, and what the totals would be at the same mix of sites. */
void ct_mark_regressions(struct ct_comparison *comparison);

#endif
