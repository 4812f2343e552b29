/* Why a copy of a codec was left unpatched. Live files store these numbers. */
#ifndef CT_CATALOG_REFUSALS_H
#define CT_CATALOG_REFUSALS_H

#include "base/text.h"

enum ct_refusal {
    CT_NOT_REFUSED,
    CT_REFUSED_TOO_FEW_FUNCTIONS,
    CT_REFUSED_SAME_NAMES,
    CT_REFUSED_CLONES,
    CT_REFUSED_CHANGED_PARAMETERS,
    CT_REFUSED_INSTRUCTION,
    CT_REFUSED_SHORT_FUNCTION,
    CT_REFUSED_JUMP_INTO_ENTRY,
    CT_REFUSED_CHANGED_CODE,
    CT_REFUSED_RUNNING,
    CT_REFUSED_SECCOMP,
    CT_REFUSED_NO_ROOM,
    CT_REFUSED_UNWRITABLE,
    CT_REFUSED_SHADOW_STACK,
    /* The rest tell of what may be missing, and from the second on name no codec. */
    CT_MAY_BE_INLINED,
    CT_PLUGINS_UNSEEN,
    CT_PLUGINS_AFTER_FILTER,
    CT_MET_LATE,
    CT_FILE_UNREADABLE,
    CT_REFUSAL_COUNT
};

enum { CT_REFUSAL_TEXT_SIZE = 512 };
/* In the sentence on any copy that was refused. */
#define CT_NOT_PATCHED " is not patched: "

/* Sentences on the copy of `codec` in `file`, and on what to do. Takes unknown numbers too. */
void ct_describe_refusal(struct ct_text *text, unsigned refusal, const char *codec,
                         const char *file);

#endif
