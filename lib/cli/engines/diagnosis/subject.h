/* A program or a process, and the files that it loads. None of them is run. */
#ifndef CT_CLI_ENGINES_DIAGNOSIS_SUBJECT_H
#define CT_CLI_ENGINES_DIAGNOSIS_SUBJECT_H

#include <sys/types.h>

#include "base/arena.h"
#include "cli/symbols/binary.h"

struct ct_subject {
    struct ct_arena arena;
    const char *path;
    const char *script;    /* that `path` is the interpreter of, or NULL */
    const char *privilege; /* such as "set-uid", or NULL */
    pid_t pid;             /* or 0 */
    bool is_preloaded;
    struct ct_list binaries; /* struct ct_binary, the program first */
    struct ct_table seen;
    struct ct_list unread; /* names of the libraries that were not found or could not be read */
};

/* Both return NULL or what went wrong. Free the subject's arena in any case. */
const char *ct_examine_program(struct ct_subject *subject, const char *name);
const char *ct_examine_process(struct ct_subject *subject, pid_t pid);

#endif
