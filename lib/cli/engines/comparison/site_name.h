/* The name by which `diff` matches a site of one run with that of another. */
#ifndef CT_CLI_ENGINES_COMPARISON_SITE_NAME_H
#define CT_CLI_ENGINES_COMPARISON_SITE_NAME_H

#include "cli/support/buffer.h"
#include "comptrace.h"

/*
 * Adds its program, labels and the user's frames. Nothing in that changes with a new build, deploy
 * or runtime: it has no offsets, lines, clone suffixes, versions or folder of installation.
 */
void ct_name_site(struct ct_buffer *text, const struct comptrace_site *site);

#endif
