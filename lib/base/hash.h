#ifndef CT_BASE_HASH_H
#define CT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* XXH3. Live files store its results, so it is part of their format. */
uint64_t ct_hash(const void *bytes, size_t size, uint64_t seed);

/* SplitMix64's finaliser: a bijection that spreads every bit. */
static inline uint64_t ct_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

static inline uint64_t ct_mix2(uint64_t first, uint64_t second)
{
    return ct_mix(ct_mix(first) + second);
}

#endif
