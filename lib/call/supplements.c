#include "call/supplements.h"

#include "base/cache.h"

enum { NOTE_SLOTS = 1 << 16, SENT_SLOTS = 1 << 12 };
enum { DICTIONARY = CT_FIRST_OWN_KEY - 3, DICTIONARY_PARAMETERS, PARAMETERS };

/* A note that is lost costs a frame its exact replay. An id that is lost is only sent again. */
CT_TABLE static struct ct_cache_slot notes[NOTE_SLOTS], sent[SENT_SLOTS];

static uint64_t note_key(enum ct_codec codec, const void *owner, unsigned key)
{
    return ct_mix2((uintptr_t)owner, (uint64_t)codec << 32 | key);
}

/* The cache cannot hold 0, so it gets the complement. No id has all its bits set. */
void ct_remember_value(enum ct_codec codec, const void *owner, unsigned key, uint64_t value)
{
    if (value != ct_remembered_value(codec, owner, key))
        ct_cache_put(notes, NOTE_SLOTS, note_key(codec, owner, key), ~value);
}

uint64_t ct_remembered_value(enum ct_codec codec, const void *owner, unsigned key)
{
    uint64_t held = ct_cache_get(notes, NOTE_SLOTS, note_key(codec, owner, key));
    return held ? ~held : 0;
}

/* Returns the id, which has only the bits of `mask`, or 0 if there are no bytes. */
static uint64_t send(const void *bytes, uint64_t size, uint64_t mask)
{
    if (!bytes || !size || size > CT_LARGEST_PAYLOAD)
        return 0;
    uint64_t id = (ct_hash(bytes, size, 0) & mask) | 1;
    const struct ct_recorded_call supplement = { .flags = CT_CALL_IS_SUPPLEMENT,
                                                 .direction = COMPTRACE_COMPRESS,
                                                 .uncompressed_bytes = size,
                                                 .dictionary = id };
    if (!ct_cache_get(sent, SENT_SLOTS, ct_mix(id)) &&
        ct_call_buffer_put(&ct_process->call_buffer, &supplement, bytes, NULL))
        ct_cache_put(sent, SENT_SLOTS, ct_mix(id), true);
    return id;
}

static uint64_t send_dictionary(struct ct_bytes dictionary)
{
    return send(dictionary.start, dictionary.size, INT64_MAX);
}

static uint64_t send_parameters(struct ct_parameters parameters, uint64_t mask)
{
    return send(parameters.items, parameters.count * sizeof *parameters.items, mask);
}

void ct_add_parameter(struct ct_parameter_list *list, uint64_t key, uint64_t value)
{
    if (list->count < CT_MAX_PARAMETERS)
        list->items[list->count++] = (struct ct_parameter){ key, value };
}

static struct ct_supplement_ids *ids_of(struct ct_call *call)
{
    if (!call->has_supplements)
        call->supplements = (struct ct_supplement_ids){ 0 };
    call->has_supplements = true;
    return &call->supplements;
}

void ct_record_parameters(struct ct_call *call, struct ct_parameters parameters)
{
    ids_of(call)->parameters = send_parameters(parameters, INT64_MAX);
}

void ct_record_dictionary(struct ct_call *call, struct ct_bytes dictionary)
{
    struct ct_supplement_ids *ids = ids_of(call);
    if ((ids->dictionary = send_dictionary(dictionary)))
        ids->dictionary_parameters = (uint32_t)send_parameters(
            CT_PARAMETERS({ CT_KEY_DICTIONARY_WAY, CT_WAY_RAW }), UINT32_MAX);
}

void ct_record_remembered(struct ct_call *call, const void *owner)
{
    struct ct_supplement_ids *ids = ids_of(call);
    enum ct_codec codec = call->measurement.codec;
    if (!ids->parameters)
        ids->parameters = ct_remembered_value(codec, owner, PARAMETERS);
    if (ids->dictionary)
        return;
    ids->dictionary = ct_remembered_value(codec, owner, DICTIONARY);
    ids->dictionary_parameters = (uint32_t)ct_remembered_value(codec, owner, DICTIONARY_PARAMETERS);
}

void ct_remember_parameters(enum ct_codec codec, const void *owner, struct ct_parameters parameters)
{
    ct_remember_value(codec, owner, PARAMETERS, send_parameters(parameters, INT64_MAX));
}

void ct_remember_dictionary(enum ct_codec codec, const void *owner, struct ct_bytes dictionary,
                            struct ct_parameters how)
{
    ct_remember_value(codec, owner, DICTIONARY, send_dictionary(dictionary));
    ct_remember_value(codec, owner, DICTIONARY_PARAMETERS, send_parameters(how, UINT32_MAX));
}

void ct_share_dictionary(enum ct_codec codec, const void *owner, const void *prepared)
{
    for (unsigned key = DICTIONARY; key <= DICTIONARY_PARAMETERS; key++)
        ct_remember_value(codec, owner, key, ct_remembered_value(codec, prepared, key));
}
