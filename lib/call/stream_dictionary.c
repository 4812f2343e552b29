#include "call/stream_dictionary.h"

#include "call/stream.h"
#include "process/process.h"

atomic_bool ct_has_seen_dictionary;

/* Contexts are aligned, so none has this address. */
static const void *key_of(const void *context)
{
    return (const void *)((uintptr_t)context + 1);
}

void ct_dictionary_set(enum ct_codec codec, const void *context, enum ct_dictionary_use use)
{
    bool has_seen = CT_LOAD(ct_has_seen_dictionary);
    /* While we are off, the use would go unseen, and the note would be left for a later one. */
    if (use == CT_NO_DICTIONARY || (use == CT_DICTIONARY_ONCE && ct_is_off())) {
        if (has_seen)
            ct_stream_forget(codec, key_of(context));
        return;
    }
    if (!has_seen)
        CT_STORE(ct_has_seen_dictionary, true);
    CT_STORE(ct_stream_open(codec, key_of(context))->detail, (uint8_t)use);
}

enum ct_dictionary_use ct_dictionary_of(enum ct_codec codec, const void *context)
{
    struct ct_stream *note =
        CT_LOAD(ct_has_seen_dictionary) ? ct_stream_find(codec, key_of(context)) : NULL;
    ct_stream_touch(note);
    return note ? CT_LOAD(note->detail) : CT_NO_DICTIONARY;
}
