/* A site's stack in the text report. */
#ifndef CT_EXPORT_TEXT_STACK_H
#define CT_EXPORT_TEXT_STACK_H

#include "export/terminal.h"
#include "snapshot/snapshot.h"

/* A frame a line, up to `limit` of them if that is not 0. */
void ct_write_stack(struct ct_terminal *terminal, const struct comptrace_site *site, size_t limit);

/* Adds "libz.so.1+0x1a2b", for a frame that has no name. */
void ct_frame_address(struct ct_text *text, const struct comptrace_frame *frame);

#endif
