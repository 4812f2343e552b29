/*
 * The work around a frame that reuse would save: making and freeing its context, and digesting its
 * dictionary. It is timed where it happens, and charged to the thread's next call.
 */
#ifndef CT_CALL_SETUP_H
#define CT_CALL_SETUP_H

#include "call/call.h"

struct ct_setup {
    struct ct_stopwatch watch;
    /* Such a function may call another, and then has the last word. */
    struct ct_pending_setup earlier[CT_DIRECTIONS];
    enum ct_codec codec;
    unsigned dictionary_log;
};

struct ct_setup ct_setup_begin(enum ct_codec codec, uintptr_t stack_pointer);
/* `context` is the one that was made, or NULL if something was freed. */
void ct_setup_end(const struct ct_setup *setup, enum comptrace_direction direction,
                  const void *context);

/* Where a codec does the work on a dictionary. */
enum ct_digestion { CT_DIGESTED_AT_ONCE, CT_DIGESTED_IN_CALL };

struct ct_setup ct_setup_begin_dictionary(enum ct_codec codec, uintptr_t stack_pointer,
                                          struct ct_bytes dictionary);
void ct_setup_end_dictionary(const struct ct_setup *setup, enum comptrace_direction direction,
                             enum ct_digestion digestion);
/* For a call that has taken the dictionary itself, and has not failed. */
void ct_note_raw_dictionary(struct ct_call *call, struct ct_bytes dictionary);

#endif
