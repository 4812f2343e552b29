/* For the tests of the public interface that compress with zstd. */
#ifndef API_H
#define API_H

#include "control.h"

#define ZSTD_STATIC_LINKING_ONLY
#define ZSTD_DISABLE_DEPRECATE_WARNINGS
#include <zstd.h>

enum { SMALL_LIMIT = 1 << 16 };

/* One quick call. */
static inline size_t compress_zeros(ZSTD_CCtx *context, size_t size, int level)
{
    static const char zeros[SMALL_LIMIT];
    char out[256];
    size_t result = context ? ZSTD_compressCCtx(context, out, sizeof out, zeros, size, level)
                            : ZSTD_compress(out, sizeof out, zeros, size, level);
    if (ZSTD_isError(result))
        abort();
    return result;
}

#endif
