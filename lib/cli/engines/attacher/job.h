/* What the user has asked of `comptrace attach`. */
#ifndef CT_CLI_ENGINES_ATTACHER_JOB_H
#define CT_CLI_ENGINES_ATTACHER_JOB_H

#include <sys/types.h>

#include "cli/model/tags.h"
#include "cli/symbols/debug_files.h"
#include "config/options.h"

enum ct_attached_children { CT_WORKERS, CT_ALL_CHILDREN, CT_NO_CHILDREN };

struct ct_attach_job {
    pid_t *pids;
    size_t pid_count;
    enum ct_attached_children children;
    uint64_t duration_ns; /* 0 to go on until a signal comes, or the processes have ended */
    bool trusts_seccomp;
    struct ct_config config;
    struct ct_tags tags;
    struct ct_search_paths paths;
};

#endif
