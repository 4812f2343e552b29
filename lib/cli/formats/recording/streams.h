/* A map from each stream that is in the middle of a codec frame to the caller's state for it. */
#ifndef CT_CLI_FORMATS_RECORDING_STREAMS_H
#define CT_CLI_FORMATS_RECORDING_STREAMS_H

#include "profile/call_buffer.h"

/* The first member of the caller's state. */
struct ct_stream_key {
    uint64_t stream;
    uint32_t pid;
};

/* `streams` is a tree of tsearch, and NULL at first. */
void *ct_streams_find(void *const *streams, const struct ct_recorded_call *call);
/* Adds `size` zeroed bytes for the call's stream. */
void *ct_streams_add(void **streams, const struct ct_recorded_call *call, size_t size);
/* Frees the state. */
void ct_streams_remove(void **streams, void *state);
void ct_streams_clear(void **streams);
/* Any one, or NULL. */
void *ct_streams_any(void *const *streams);

static inline bool ct_begins_frame(const struct ct_recorded_call *call)
{
    return !(call->flags & CT_CALL_IN_STREAM) || call->step == 0;
}

static inline bool ct_closes_frame(const struct ct_recorded_call *call)
{
    return !(call->flags & CT_CALL_IN_STREAM) ||
           call->flags & (CT_CALL_ENDS_FRAME | COMPTRACE_FAILED);
}

#endif
