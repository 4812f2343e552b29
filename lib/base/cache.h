/*
 * A cache from hashed 64-bit keys to non-zero words, safe from any thread or signal handler.
 * A slot holds the value, and the key mixed with it, so a torn slot reads as a miss.
 */
#ifndef CT_BASE_CACHE_H
#define CT_BASE_CACHE_H

#include "base/compiler.h"
#include "base/hash.h"

struct ct_cache_slot {
    ct_word value, check;
};

enum { CT_CACHE_WAYS = 4 };

static inline uint64_t ct_cache_check(uint64_t key, uint64_t value)
{
    return key + value * UINT64_C(0x9e3779b97f4a7c15);
}

/* `count` is a power of two. Returns 0 on a miss. */
static inline uint64_t ct_cache_get(const struct ct_cache_slot *slots, size_t count, uint64_t key)
{
    for (size_t way = 0; way < CT_CACHE_WAYS; way++) {
        const struct ct_cache_slot *slot = &slots[(key ^ way) & (count - 1)];
        uint64_t value = CT_LOAD(slot->value);
        if (CT_LOAD(slot->check) == ct_cache_check(key, value))
            return value;
    }
    return 0;
}

static inline void ct_cache_put(struct ct_cache_slot *slots, size_t count, uint64_t key,
                                uint64_t value)
{
    struct ct_cache_slot *chosen = &slots[(key ^ (key >> 62)) & (count - 1)];
    for (size_t way = 0; way < CT_CACHE_WAYS; way++) {
        struct ct_cache_slot *slot = &slots[(key ^ way) & (count - 1)];
        uint64_t held = CT_LOAD(slot->value);
        if (!held || CT_LOAD(slot->check) == ct_cache_check(key, held)) {
            chosen = slot;
            break;
        }
    }
    CT_STORE(chosen->value, value);
    CT_STORE(chosen->check, ct_cache_check(key, value));
}

#endif
