/* A program or a process that may be profiled, and the files that it loads. None of them is run. */
#ifndef CT_CLI_LAUNCH_TARGET_H
#define CT_CLI_LAUNCH_TARGET_H

#include <sys/types.h>

#include "base/arena.h"
#include "cli/symbols/binary.h"

struct ct_target {
    struct ct_arena arena;
    const char *path;
    const char *script;    /* that `path` is the interpreter of, or NULL */
    const char *privilege; /* such as "set-uid", or NULL */
    pid_t pid;             /* or 0 */
    bool is_preloaded;
    struct ct_list binaries;       /* struct ct_binary, the program first */
    struct ct_table library_names; /* so that each is added once */
    struct ct_list unreadable; /* names of the libraries that were not found or could not be read */
};

/* Both return NULL or what went wrong. Free the target's arena in any case. */
const char *ct_inspect_program(struct ct_target *target, const char *name);
const char *ct_inspect_process(struct ct_target *target, pid_t pid);

#endif
