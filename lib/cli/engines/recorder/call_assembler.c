#include "cli/engines/recorder/call_assembler.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/memory.h"

struct ct_partial_call {
    struct ct_partial_call *next;
    uint64_t id, filled;
    struct ct_recorded_call *call; /* with room for its payload */
};

static struct ct_partial_call *begin_call(const struct ct_recorded_call *call, uint64_t id)
{
    struct ct_partial_call *partial = ct_check_alloc(malloc(sizeof *partial));
    *partial = (struct ct_partial_call){
        .id = id, .call = ct_check_alloc(malloc(sizeof *call + ct_payload_size(call)))
    };
    *partial->call = *call;
    return partial;
}

/* Takes it off the list, and returns its call. */
static struct ct_recorded_call *end_call(struct ct_partial_call **place)
{
    struct ct_partial_call *partial = *place;
    struct ct_recorded_call *call = partial->call;
    *place = partial->next;
    free(partial);
    return call;
}

struct ct_recorded_call *ct_assemble_call(struct ct_call_assembler *assembler,
                                          struct ct_recorded_call *call,
                                          const struct ct_call_part *part)
{
    free(assembler->last_joined);
    assembler->last_joined = NULL;
    if (part->size == ct_payload_size(call))
        return call;
    struct ct_partial_call **place = &assembler->partial;
    while (*place && (*place)->id != part->call_id)
        place = &(*place)->next;
    if (!*place && !part->offset)
        *place = begin_call(call, part->call_id);
    struct ct_partial_call *partial = *place;
    if (!partial)
        return NULL;
    /* A part was lost, or this one is not what it claims. */
    if (part->offset != partial->filled ||
        ct_payload_size(call) != ct_payload_size(partial->call)) {
        free(end_call(place));
        return NULL;
    }
    memcpy((char *)(partial->call + 1) + part->offset, call + 1, part->size);
    partial->filled += part->size;
    if (partial->filled == ct_payload_size(call))
        assembler->last_joined = end_call(place);
    return assembler->last_joined;
}

void ct_call_assembler_free(struct ct_call_assembler *assembler)
{
    while (assembler->partial)
        free(end_call(&assembler->partial));
    free(assembler->last_joined);
}
