/*
 * streams split CODEC FRAMES: noise is fed at one stack and finished at another; text likewise.
 * streams open COUNT: so many zlib streams are open at once, and some get a message.
 * streams abandoned COUNT: so many are set up and never ended, and then one is used.
 */
#include "../test.h"

#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

enum { PIECE = 32 << 10, PIECES = 8, DRAIN = 4096 };

static uint8_t input[PIECE], output[2 * PIECE + (128 << 10)];
static const char *codec;
static z_stream zlib;
static lzma_stream xz;
static ZSTD_CCtx *zstd;
static LZ4F_cctx *lz4;

static bool uses(const char *name)
{
    return strcmp(codec, name) == 0;
}

static void begin(void)
{
    if (uses("zlib"))
        deflateReset(&zlib);
    if (uses("lz4"))
        LZ4F_compressBegin(lz4, output, sizeof output,
                           &(LZ4F_preferences_t){ .compressionLevel = 3 });
    if (uses("xz") && lzma_easy_encoder(&xz, 0, LZMA_CHECK_NONE) != LZMA_OK)
        abort();
}

/* Without input, it finishes the frame. */
static void step(size_t size)
{
    zlib.next_in = input, zlib.avail_in = (uInt)size;
    xz.next_in = input, xz.avail_in = size;
    ZSTD_inBuffer in = { input, size, 0 };
    for (bool more = !uses("lz4"); more;) {
        zlib.next_out = xz.next_out = output, xz.avail_out = zlib.avail_out = DRAIN;
        if (uses("zlib")) {
            deflate(&zlib, size ? Z_NO_FLUSH : Z_FINISH);
            more = !zlib.avail_out;
        } else if (uses("xz")) {
            more =
                lzma_code(&xz, size ? LZMA_RUN : LZMA_FINISH) == LZMA_OK && (!size || xz.avail_in);
        } else {
            size_t left = ZSTD_compressStream2(zstd, &(ZSTD_outBuffer){ output, DRAIN, 0 }, &in,
                                               size ? ZSTD_e_continue : ZSTD_e_end);
            more = size ? in.pos < size : left > 0;
        }
    }
    if (uses("lz4") && size)
        LZ4F_compressUpdate(lz4, output, sizeof output, input, size, NULL);
    else if (uses("lz4"))
        LZ4F_compressEnd(lz4, output, sizeof output, NULL);
    KEEP_FRAME();
}

static NOINLINE void feed(void)
{
    step(PIECE);
    KEEP_FRAME();
}

static NOINLINE void finish(void)
{
    step(0);
    KEEP_FRAME();
}

static void frame_of(void (*fill)(void *, size_t, uint64_t))
{
    static uint64_t seed;
    begin();
    for (volatile int piece = 0; piece < PIECES; piece++) {
        fill(input, PIECE, ++seed);
        feed();
    }
    finish();
    KEEP_FRAME();
}

static void fill_text(void *buffer, size_t size, uint64_t seed)
{
    fill_with_text(buffer, size, seed);
}

static NOINLINE void send_noise(void)
{
    frame_of(fill_with_noise);
    KEEP_FRAME();
}

static NOINLINE void send_text(void)
{
    frame_of(fill_text);
    KEEP_FRAME();
}

/* Both callers use the same context, which must not make them one entry. */
static void split(long frames)
{
    deflateInit(&zlib, 1);
    zstd = ZSTD_createCCtx();
    LZ4F_createCompressionContext(&lz4, LZ4F_VERSION);
    for (long i = 0; i < frames; i++) {
        send_noise();
        if (i % 4 == 0)
            send_text();
    }
}

static void open_small(z_stream *stream)
{
    if (deflateInit2(stream, 9, Z_DEFLATED, 9, 1, Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
}

static NOINLINE void send_message(z_stream *stream, int flush)
{
    static uint64_t seed;
    fill_with_noise(input, 400, ++seed);
    stream->next_in = input, stream->avail_in = 400;
    stream->next_out = output, stream->avail_out = DRAIN;
    deflate(stream, flush);
    KEEP_FRAME();
}

/* Abandoned streams are never used, so they can all have the same memory. */
static void *allocate_again(void *opaque, unsigned items, unsigned size)
{
    static _Alignas(16) char memory[8][16 << 10];
    (void)items, (void)size;
    return memory[(*(size_t *)opaque)++ % COUNT(memory)];
}

int main(int argc, char **argv)
{
    long count = strtol(argv[argc - 1], NULL, 10);
    if (strcmp(argv[1], "split") == 0) {
        codec = argv[2];
        split(count);
        return 0;
    }
    bool is_abandoned = strcmp(argv[1], "abandoned") == 0;
    z_stream *streams = calloc((size_t)count + 1, sizeof *streams);
    size_t allocations = 0;
    for (long i = 0; i < count; i++) {
        streams[i].zalloc = is_abandoned ? allocate_again : NULL;
        streams[i].opaque = &allocations;
        open_small(&streams[i]);
    }
    for (long i = 0; i < count && !is_abandoned; i += 7)
        send_message(&streams[i], Z_SYNC_FLUSH);
    open_small(&streams[count]);
    send_message(&streams[count], Z_FINISH);
    free(streams);
    return 0;
}
