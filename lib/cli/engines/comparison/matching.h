/* Follows the sites of the old runs into the new ones. */
#ifndef CT_CLI_ENGINES_COMPARISON_MATCHING_H
#define CT_CLI_ENGINES_COMPARISON_MATCHING_H

#include "cli/engines/comparison/runs.h"

/*
 * Joins the subjects that are one site under another codec, build or stack. Where it cannot tell
 * which of several is which, it joins them all: a sum is still true, and a wrong pair is not.
 */
void ct_match_sites(struct ct_runs *runs);

#endif
