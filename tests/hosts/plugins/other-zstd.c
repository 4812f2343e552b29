/* Stands in for another version of zstd, whose contexts the real one would crash on. */
#include "../host.h"

#define CONTEXT ((ZSTD_CCtx *)8)

ZSTD_CCtx *ZSTD_createCCtx(void)
{
    return CONTEXT;
}

size_t ZSTD_freeCCtx(ZSTD_CCtx *cctx)
{
    CHECK(cctx == CONTEXT);
    return 0;
}

size_t ZSTD_compressCCtx(ZSTD_CCtx *cctx, void *dst, size_t dstCapacity, const void *src,
                         size_t srcSize, int compressionLevel)
{
    (void)src, (void)compressionLevel;
    CHECK(cctx == CONTEXT && dstCapacity >= sizeof srcSize);
    memcpy(dst, &srcSize, sizeof srcSize);
    return sizeof srcSize;
}

size_t ZSTD_compress(void *dst, size_t dstCapacity, const void *src, size_t srcSize,
                     int compressionLevel)
{
    return ZSTD_compressCCtx(CONTEXT, dst, dstCapacity, src, srcSize, compressionLevel);
}

unsigned ZSTD_isError(size_t code)
{
    return code != sizeof(size_t);
}

unsigned long long ZSTD_getFrameContentSize(const void *src, size_t srcSize)
{
    memcpy(&srcSize, src, sizeof srcSize);
    return srcSize;
}

unsigned ZSTD_versionNumber(void)
{
    return 20000;
}
