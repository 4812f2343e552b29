/*
 * Two set-associative tables. Most hosts need only the first, which is small so that little of it
 * becomes resident. The second is mapped when a set of the first is full.
 */
#include "call/stream_table.h"

#include "base/hash.h"
#include "process/seccomp.h"

enum { WAYS = 16, CHOICES = 2, FIRST_SLOTS = 1 << 13, SECOND_SLOTS = 1 << 18, CODEC_SHIFT = 56 };

/* The keys lie apart from the entries, so that a search reads two cache lines at most. */
struct table {
    ct_word *keys;
    struct ct_stream *entries;
    size_t slots;
    uint64_t seed; /* of the hash */
};

struct second_table {
    ct_word keys[SECOND_SLOTS];
    struct ct_stream entries[SECOND_SLOTS];
};

CT_TABLE static _Alignas(64) ct_word first_keys[FIRST_SLOTS];
CT_TABLE static _Alignas(64) struct ct_stream first_entries[FIRST_SLOTS];
static const struct table first = { first_keys, first_entries, FIRST_SLOTS, 0 };
static struct second_table *_Atomic second_memory;
static _Atomic uint32_t evictions;

/* It has no slots until it is mapped. A key has two sets to choose from, so that few overflow. */
static struct table second(uint64_t choice)
{
    struct second_table *memory = atomic_load_explicit(&second_memory, memory_order_acquire);
    return memory ? (struct table){ memory->keys, memory->entries, SECOND_SLOTS, choice }
                  : (struct table){ 0 };
}

static uint64_t key_of(enum ct_codec codec, const void *context)
{
    return (uintptr_t)context ^ (uint64_t)(codec + 1) << CODEC_SHIFT;
}

/* Contexts often lie at even distances, as in an array, so every bit must count. */
static size_t first_way(struct table table, uint64_t key)
{
    return ct_mix(key + table.seed) & (table.slots - WAYS);
}

static CT_INLINE struct ct_stream *find_in(struct table table, uint64_t key)
{
    for (size_t slot = first_way(table, key), end = slot + WAYS; table.slots && slot < end; slot++)
        if (CT_LOAD(table.keys[slot]) == key)
            return &table.entries[slot];
    return NULL;
}

CT_HOT struct ct_stream *ct_stream_find(enum ct_codec codec, const void *context)
{
    uint64_t key = key_of(codec, context);
    struct ct_stream *stream = find_in(first, key);
    for (uint64_t choice = 1; CT_UNLIKELY(!stream) && choice <= CHOICES; choice++)
        stream = find_in(second(choice), key);
    return stream;
}

static struct ct_stream *claim_free(struct table table, uint64_t key)
{
    for (size_t slot = first_way(table, key), end = slot + WAYS; table.slots && slot < end;
         slot++) {
        uint64_t none = 0;
        if (!CT_LOAD(table.keys[slot]) &&
            atomic_compare_exchange_strong(&table.keys[slot], &none, key))
            return &table.entries[slot];
    }
    return NULL;
}

static struct ct_stream *evict(struct table table, uint64_t key)
{
    size_t oldest = first_way(table, key);
    for (size_t slot = oldest, end = slot + WAYS; slot < end; slot++)
        if (CT_LOAD(table.entries[slot].last_used) < CT_LOAD(table.entries[oldest].last_used))
            oldest = slot;
    CT_ADD(evictions, 1);
    CT_STORE(table.keys[oldest], key);
    return &table.entries[oldest];
}

static void map_second_table(void)
{
    struct second_table *none = NULL, *memory = ct_map_if_allowed(sizeof *memory);
    /* The loser of a race keeps its untouched pages, since a filter may forbid munmap. */
    if (memory)
        atomic_compare_exchange_strong(&second_memory, &none, memory);
}

struct ct_stream *ct_stream_claim(enum ct_codec codec, const void *context)
{
    uint64_t key = key_of(codec, context);
    struct ct_stream *stream = claim_free(first, key);
    if (CT_LIKELY(stream))
        return stream;
    if (!second(1).slots)
        map_second_table();
    for (uint64_t choice = 1; choice <= CHOICES; choice++)
        if ((stream = claim_free(second(choice), key)))
            return stream;
    struct ct_profile *profile = CT_LOAD(ct_process->profile);
    if (profile)
        ct_profile_note(profile, codec, CT_NOTE_TOO_MANY_STREAMS);
    return evict(second(1).slots ? second(1) : first, key);
}

static bool is_in_first(const struct ct_stream *stream)
{
    return (uintptr_t)stream - (uintptr_t)first_entries < sizeof first_entries;
}

void ct_stream_release(struct ct_stream *stream)
{
    struct table table = is_in_first(stream) ? first : second(1);
    if (table.slots)
        atomic_store_explicit(&table.keys[stream - table.entries], 0, memory_order_release);
}

void ct_stream_touch(struct ct_stream *stream)
{
    if (stream)
        CT_STORE(stream->last_used, CT_LOAD(evictions));
}

uint32_t ct_stream_number(const struct ct_stream *stream)
{
    return 1 + (uint32_t)(is_in_first(stream) ? stream - first_entries
                                              : FIRST_SLOTS + (stream - second(1).entries));
}
