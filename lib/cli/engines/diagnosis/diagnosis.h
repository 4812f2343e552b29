/* Which copies of the codecs a target has, and whether comptrace can see each. */
#ifndef CT_CLI_ENGINES_DIAGNOSIS_DIAGNOSIS_H
#define CT_CLI_ENGINES_DIAGNOSIS_DIAGNOSIS_H

#include "catalog/codecs.h"
#include "cli/launch/target.h"
#include "snapshot/snapshot.h"

struct ct_codec_copy {
    const struct ct_codec_info *codec;
    const struct ct_binary *binary;
    const struct ct_named_copy *named; /* NULL if only its constants tell of it */
    bool is_built_in;
    const char *seen_by; /* the door, or NULL if its calls cannot be seen */
    const char *advice;  /* or NULL */
};

/* A list of struct ct_codec_copy, in the target's arena. */
struct ct_list ct_find_codec_copies(struct ct_target *target);

/* Why LD_PRELOAD cannot reach the target, such as "statically linked", or NULL if it can. */
const char *ct_preload_obstacle(const struct ct_target *target);
/* That, and what to do about it. The text lies in the target's arena. */
const char *ct_advice_on_obstacle(struct ct_target *target);
/* Whether the library or its archive is in the target already. */
bool ct_has_comptrace(const struct ct_target *target);

/* Adds notes on why the program, or each of its codecs, cannot be seen. */
void ct_explain_empty_profile(comptrace_snapshot *snapshot, const char *program);

#endif
