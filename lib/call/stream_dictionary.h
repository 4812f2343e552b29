/*
 * The dictionaries that were given to contexts whose calls do not tell of them. A note has an entry
 * of its own in the table of streams, so it outlasts the context's frames.
 */
#ifndef CT_CALL_STREAM_DICTIONARY_H
#define CT_CALL_STREAM_DICTIONARY_H

#include "base/compiler.h"
#include "catalog/codecs.h"

enum ct_dictionary_use { CT_NO_DICTIONARY, CT_DICTIONARY_ONCE, CT_DICTIONARY_KEPT };

/* Most hosts never give one, and so never search the table for one. */
extern atomic_bool ct_has_seen_dictionary __attribute__((visibility("hidden")));

void ct_dictionary_set(enum ct_codec codec, const void *context, enum ct_dictionary_use use);
enum ct_dictionary_use ct_dictionary_of(enum ct_codec codec, const void *context);

/* Whether the context has one. If that was for one use, this is the use. */
static CT_INLINE bool ct_dictionary_take(enum ct_codec codec, const void *context)
{
    if (CT_LIKELY(!CT_LOAD(ct_has_seen_dictionary)))
        return false;
    enum ct_dictionary_use use = ct_dictionary_of(codec, context);
    if (use == CT_DICTIONARY_ONCE)
        ct_dictionary_set(codec, context, CT_NO_DICTIONARY);
    return use != CT_NO_DICTIONARY;
}

#endif
