/* A site's stack in the text report. */
#ifndef CT_EXPORT_TEXT_STACK_H
#define CT_EXPORT_TEXT_STACK_H

#include "export/frame_text.h"
#include "export/terminal.h"

/*
 * Up to `limit` lines, in which frames that are not the user's are folded. A limit of 0 gives every
 * frame its line. Returns whether any of the way from the title to the codec was folded.
 */
bool ct_write_stack(struct ct_terminal *terminal, const struct ct_places *places,
                    const struct comptrace_site *site, size_t limit);

/* What stands for the stack of a site that has none. */
const char *ct_why_no_stack(const struct comptrace_site *site);

/* A function's short name. If that is too long, its outer scopes go before its own words are cut.
 */
void ct_put_short_name(struct ct_terminal *terminal, const struct comptrace_frame *frame,
                       size_t room);

#endif
