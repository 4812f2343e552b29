/* Who was seen to use which codec, and what would tell more about each. */
#ifndef CT_CLI_ENGINES_SCANNER_USERS_H
#define CT_CLI_ENGINES_SCANNER_USERS_H

#include "cli/engines/scanner/collector.h"

/* The processes of one program that have the library, or those that lack it, in one copy of a
 * codec. */
struct ct_codec_user {
    const struct ct_program *program; /* the one with the costliest stack; a running one if any */
    struct ct_attribution found;      /* without a direction or a stack */
    uint64_t samples, samples_of_costliest;
};

/* struct ct_codec_user, the costliest first. */
struct ct_list ct_list_codec_users(struct ct_arena *arena, const struct ct_collector *collector);

/* To be freed: the program's name, with that of the file if another holds a built-in codec. */
char *ct_place_of(const struct ct_codec_user *user);

/* To be freed: why `run` and `attach` cannot count its calls, or NULL if they can. */
char *ct_explain_reach(const struct ct_codec_user *user);

#endif
