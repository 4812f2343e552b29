/* What to call a site's stack frames in a table or a filter. */
#ifndef CT_CLI_MODEL_FRAME_NAMES_H
#define CT_CLI_MODEL_FRAME_NAMES_H

#include "snapshot/site.h"

enum { CT_FRAME_NAME_SIZE = 320 };

/* Its function, or else its module and offset, which are written into the buffer. */
const char *ct_frame_name(const struct comptrace_frame *frame, char buffer[CT_FRAME_NAME_SIZE]);

/* Whether it is one of those that start every program or thread, and so tells nothing. */
bool ct_is_start_up_frame(const struct comptrace_frame *frame);

/* The innermost caller that has a name and is not a start-up frame, or NULL. */
const char *ct_nearest_function(const struct comptrace_site *site);

#endif
