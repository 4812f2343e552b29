/*
 * Names go round a ring, each after its checksum, so one that has been written over reads as a
 * miss. HotSpot never gives a method's ID to another, even after its class is unloaded.
 */
#include "stack/java/name_cache.h"

#include <string.h>

#include "base/cache.h"

enum { PLACE_SLOTS = 4096, RING_WORDS = 32768, WORD = sizeof(uint64_t) };

CT_TABLE static struct ct_cache_slot places[PLACE_SLOTS]; /* of the first word after the checksum */
CT_TABLE static ct_word ring[RING_WORDS];
static ct_word words_written;

_Static_assert(sizeof(struct ct_java_names) % WORD == 0, "it is copied by the word");

static size_t size_of(const struct ct_java_names *names)
{
    size_t size = offsetof(struct ct_java_names, bytes) + names->function_size + names->file_size;
    return CT_MIN(size, sizeof *names);
}

bool ct_java_cached_names(ct_java_method method, struct ct_java_names *names)
{
    uint64_t key = ct_mix((uintptr_t)method), place = ct_cache_get(places, PLACE_SLOTS, key);
    if (!place)
        return false;
    size_t at = 0;
    do {
        uint64_t word = CT_LOAD(ring[(place + at / WORD) % RING_WORDS]);
        memcpy((char *)names + at, &word, WORD);
    } while ((at += WORD) < size_of(names));
    return CT_LOAD(ring[(place - 1) % RING_WORDS]) == ct_hash(names, size_of(names), key);
}

void ct_java_cache_names(ct_java_method method, const struct ct_java_names *names)
{
    size_t size = size_of(names);
    uint64_t key = ct_mix((uintptr_t)method);
    uint64_t place = CT_ADD(words_written, 1 + (size + WORD - 1) / WORD) + 1;
    CT_STORE(ring[(place - 1) % RING_WORDS], ct_hash(names, size, key));
    for (size_t at = 0; at < size; at += WORD) {
        uint64_t word = 0;
        memcpy(&word, (const char *)names + at, CT_MIN(size - at, WORD));
        CT_STORE(ring[(place + at / WORD) % RING_WORDS], word);
    }
    ct_cache_put(places, PLACE_SLOTS, key, place);
}
