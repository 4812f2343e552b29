/* Joins the parts in which a large call passes through the call buffer. */
#ifndef CT_CLI_ENGINES_RECORDER_CALL_ASSEMBLER_H
#define CT_CLI_ENGINES_RECORDER_CALL_ASSEMBLER_H

#include "profile/call_buffer.h"

/* Starts zeroed. */
struct ct_call_assembler {
    struct ct_partial_call *partial; /* a list */
    struct ct_recorded_call *last_joined;
};

/*
 * `call` is followed by the part's bytes. Returns a call that is followed by its whole payload, and
 * lasts until the next use; or NULL if more parts are to come.
 */
struct ct_recorded_call *ct_assemble_call(struct ct_call_assembler *assembler,
                                          struct ct_recorded_call *call,
                                          const struct ct_call_part *part);

/* Calls whose writers died halfway are dropped. */
void ct_call_assembler_free(struct ct_call_assembler *assembler);

#endif
