/*
 * Where a thread may be made to call dlopen and malloc: it must hold none of their locks, and have
 * left nothing of theirs half done. Its stack tells.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_SAFE_POINT_H
#define CT_CLI_LAUNCH_ATTACH_SAFE_POINT_H

#include "cli/launch/attach/objects.h"
#include "cli/launch/attach/remote_stack.h"

struct ct_safe_point_search {
    struct ct_host *host;
    const struct ct_runtime *runtime;
    struct ct_range library; /* of our copy in it, if there is one */
    struct ct_remote_unwinder *unwinder;
    uint64_t start_ns;
    size_t stops;
    size_t turn; /* so that a second search goes on with other threads */
};

/* Stops one thread after another, for a moment each, and keeps the first that is at such a point.
 */
bool ct_stop_at_safe_point(struct ct_safe_point_search *search, struct ct_tracee *tracee);

#endif
