/* The commands that a summary ends with. */
#ifndef CT_CLI_FORMATS_NEXT_STEPS_H
#define CT_CLI_FORMATS_NEXT_STEPS_H

#include <sys/types.h>

#include "base/arena.h"
#include "config/options.h"
#include "export/text_summary.h"

enum { CT_MOST_STEPS = 8 };

/* How a profile was made, as far as that is known. It may be all zero. */
struct ct_origin {
    char *const *command;             /* that was run or scanned */
    pid_t attached;                   /* the first such process */
    const struct ct_next_step *leads; /* of a scan, which go first; under CT_MOST_STEPS */
    const struct ct_config *config;   /* of run or attach, to be repeated after a fix */
};

/* `before`, the user's words, and `after`. */
struct ct_command {
    const char *before;
    char *const *words;   /* or NULL */
    const char *stand_in; /* for words that are unknown, or cannot be shown on one line */
    const char *after;
};

/* "sudo " if that started this command, since another look at the process needs it too; or "". */
const char *ct_sudo_prefix(void);

/* As a shell needs it, in the arena. */
const char *ct_command_line(struct ct_arena *arena, struct ct_command command);

/* `paths` ends in NULL, and is empty if the profile is in no file. The result is in the arena. */
const struct ct_next_step *ct_next_steps(struct ct_arena *arena, const comptrace_snapshot *snapshot,
                                         char *const *paths, struct ct_origin origin);

#endif
