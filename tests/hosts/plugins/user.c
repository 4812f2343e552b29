/* Built against the system's zstd, and with copies of its own. */
#include "../host.h"

size_t compress_simply(void);
size_t compress_with_context(void);

size_t compress_simply(void)
{
    return compress_once(NULL);
}

size_t compress_with_context(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t bytes = compress_once(context);
    ZSTD_freeCCtx(context);
    return bytes;
}
