#include "base/hash.h"

#include "base/compiler.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

CT_HOT uint64_t ct_hash(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}
