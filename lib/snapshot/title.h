/* Which frame a site is called by. Every report asks here. */
#ifndef CT_SNAPSHOT_TITLE_H
#define CT_SNAPSHOT_TITLE_H

#include "snapshot/frame_role.h"

struct ct_title {
    const struct comptrace_frame *frame; /* NULL if the site has no stack */
    size_t depth;                        /* its place in the stack */
    bool is_users;
};

/*
 * The innermost frame of the user's. Without one, the innermost of a library or a codec, and else
 * the innermost of all. Among the user's, and among those, one with a name goes first.
 */
struct ct_title ct_site_title(const struct comptrace_site *site);

/* For a short list of callers: the user's frames, or without any, all but the runtime's. */
bool ct_is_notable_frame(const struct comptrace_site *site, struct ct_title title, size_t depth);

#endif
