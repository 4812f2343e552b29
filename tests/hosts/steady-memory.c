/* Memory after 10 million calls is what it was after 1 million, even with streams left open. */
#include "host.h"

enum { STREAMS = 20000, MILLION = 1000000, SLACK = 64 << 10 };

int main(void)
{
    char frame[OUTPUT_SIZE], out[64];
    host_start();
    size_t size = ZSTD_compress(frame, sizeof frame, input, sizeof out, 1);
    host_count(sizeof out);
    /* Contexts at many addresses, each abandoned in the middle of a frame. */
    size_t context_size = ZSTD_estimateDCtxSize();
    char *contexts = calloc(1, context_size + (size_t)8 * STREAMS);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    long after_first_million = 0;
    for (long call = 0; call < 10L * MILLION; call++) {
        if (call % 50) {
            CHECK(ZSTD_decompressDCtx(context, out, sizeof out, frame, size) == sizeof out);
        } else {
            ZSTD_DCtx *stream =
                ZSTD_initStaticDCtx(contexts + call / 50 % STREAMS * 8, context_size);
            CHECK(!ZSTD_isError(ZSTD_decompressStream(stream, &(ZSTD_outBuffer){ 0 },
                                                      &(ZSTD_inBuffer){ frame, 2, 0 })));
        }
        if (call == MILLION / 2 || call == MILLION)
            after_first_million = resident_bytes();
    }
    long growth = resident_bytes() - after_first_million;
    dprintf(STDERR_FILENO, "growth %ld\n", growth);
    CHECK(growth <= SLACK);
    ZSTD_freeDCtx(context);
    free(contexts);
    return host_finish();
}
