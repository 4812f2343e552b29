#include "cli/formats/recording/streams.h"

#include <search.h>
#include <stdlib.h>

#include "cli/support/memory.h"

static int compare(const void *key, const void *other)
{
    const struct ct_stream_key *a = key, *b = other;
    return a->pid != b->pid ? (a->pid > b->pid) - (a->pid < b->pid)
                            : (a->stream > b->stream) - (a->stream < b->stream);
}

void *ct_streams_find(void *const *streams, const struct ct_recorded_call *call)
{
    void **node = call->flags & CT_CALL_IN_STREAM
                      ? tfind(&(struct ct_stream_key){ call->stream, call->pid }, streams, compare)
                      : NULL;
    return node ? *node : NULL;
}

void *ct_streams_add(void **streams, const struct ct_recorded_call *call, size_t size)
{
    /* A call that is in no stream gets a key that no stream has. */
    struct ct_stream_key *key = ct_check_alloc(calloc(1, size));
    *key = (struct ct_stream_key){ call->flags & CT_CALL_IN_STREAM ? call->stream : UINT64_MAX,
                                   call->pid };
    ct_check_alloc(tsearch(key, streams, compare));
    return key;
}

void ct_streams_remove(void **streams, void *state)
{
    void **node = tfind(state, streams, compare);
    if (node && *node == state)
        tdelete(state, streams, compare);
    free(state);
}

void *ct_streams_any(void *const *streams)
{
    return *streams ? *(void **)*streams : NULL;
}

void ct_streams_clear(void **streams)
{
    while (*streams)
        ct_streams_remove(streams, ct_streams_any(streams));
}
