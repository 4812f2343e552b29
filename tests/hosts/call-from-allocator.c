/* zstd calls back into the host, which compresses something else. Both calls count. */
#include "host.h"

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    host_compress(NULL, 1);
    return malloc(size);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

int main(void)
{
    host_start();
    for (int round = 0; round < 20; round++) {
        ZSTD_CCtx *context = ZSTD_createCCtx_advanced((ZSTD_customMem){ allocate, release, NULL });
        host_compress(context, 2);
        ZSTD_freeCCtx(context);
    }
    return host_finish();
}
