/*
 * Logs every call through a callback.
 *
 *     cc callback.c $(pkg-config --cflags --libs comptrace) -lzstd
 */
#include <comptrace.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

static void log_call(const char *algorithm, size_t uncompressed, size_t compressed)
{
    printf("%s %zu %zu\n", algorithm, uncompressed, compressed);
}

int main(void)
{
    static char input[1 << 15], packed[ZSTD_COMPRESSBOUND(sizeof input)];

    /* The callback gets samples. With these two options, every call is one. */
    uint64_t period = 1;
    if (comptrace_ctl("mode", NULL, NULL, "calls", strlen("calls")) != 0 ||
        comptrace_ctl("period", NULL, NULL, &period, sizeof period) != 0)
        return EXIT_FAILURE;
    comptrace_set_callback(log_call);
    comptrace_enable();

    size_t size = ZSTD_compress(packed, sizeof packed, input, sizeof input, 3);
    if (ZSTD_isError(size) || ZSTD_isError(ZSTD_decompress(input, sizeof input, packed, size)))
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
