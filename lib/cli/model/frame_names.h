/* What to call a site's stack frames in a table or a filter. */
#ifndef CT_CLI_MODEL_FRAME_NAMES_H
#define CT_CLI_MODEL_FRAME_NAMES_H

#include "snapshot/site.h"

enum { CT_FRAME_NAME_SIZE = 320 };

/* Its function, or else its module and offset, which are written into the buffer. */
const char *ct_frame_name(const struct comptrace_frame *frame, char buffer[CT_FRAME_NAME_SIZE]);

#endif
