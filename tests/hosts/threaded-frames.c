/* Frames of one job and of many, beside plain calls on a new thread, by wrappers or past them. */
#include "host.h"

enum { LARGE = 5 << 20 };
static char large[LARGE], out[LARGE];
static __typeof__(&ZSTD_compressStream2) stream;
static __typeof__(&ZSTD_compress) compress;
static __typeof__(&ZSTD_compress2) compress2;

static void *compress_beside(void *unused)
{
    char small[OUTPUT_SIZE];
    for (int call = 0; call < 20; call++)
        host_count(check_frame(small, compress(small, sizeof small, input, INPUT_SIZE, 1)));
    return unused;
}

static void compress_with_workers(void *library)
{
    static const size_t sizes[] = { 1000, 700000, LARGE };
    stream = (__typeof__(stream))dlsym(library, "ZSTD_compressStream2");
    compress = (__typeof__(compress))dlsym(library, "ZSTD_compress");
    compress2 = (__typeof__(compress2))dlsym(library, "ZSTD_compress2");
    for (size_t i = 0; i < COUNT(sizes); i++) {
        ZSTD_CCtx *context = ZSTD_createCCtx();
        ZSTD_outBuffer to = { out, sizeof out, 0 };
        ZSTD_inBuffer from = { large, sizes[i], 0 };
        CHECK(!ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 2)));
        CHECK(!ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, 1 << 20)));
        CHECK(!ZSTD_isError(stream(context, &to, &from, ZSTD_e_continue)));
        join_thread(start_thread(compress_beside, NULL));
        while (stream(context, &to, &from, ZSTD_e_end))
            CHECK(to.pos < to.size);
        CHECK(!ZSTD_isError(compress2(context, out, sizeof out, large, sizes[i])));
        host_count(2 * sizes[i]);
        ZSTD_freeCCtx(context);
    }
}

int main(void)
{
    host_start();
    compress_with_workers(RTLD_DEFAULT);
#ifndef WRAPPERS_ONLY
    compress_with_workers(dlopen("libzstd.so.1", RTLD_NOW));
#endif
    return host_finish();
}
