/*
 * open_streams LIBRARY KIND: loads the library in the middle of a stream of that kind, and prints
 * the bytes that went in and out from then on.
 */
#include <brotli/encode.h>
#include <bzlib.h>
#include <dlfcn.h>
#include <libdeflate.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define CHECK(condition) ((condition) ? (void)0 : abort())

enum { HALF = 20000, ROOM = 200000, LEVEL = 2 };

static unsigned char text[2 * HALF], packed[ROOM], out[ROOM];
static const char *library;

struct bytes {
    size_t in, out;
};

static void load_library(void)
{
    CHECK(dlopen(library, RTLD_NOW));
}

/* zlib, bzip2 and xz name their cursors alike. `step` takes the first half, and `end` the rest. */
#define IN_TWO_STEPS(stream, bytes_in, size, step, end)                                            \
    ((stream).next_in = (void *)(bytes_in), (stream).avail_in = (unsigned)(size) / 2,              \
     (stream).next_out = (void *)out, (stream).avail_out = ROOM, CHECK(step), load_library(),      \
     (stream).avail_in += (unsigned)(size) - (unsigned)(size) / 2,                                 \
     left = (struct bytes){ (stream).avail_in, (stream).avail_out }, CHECK(end),                   \
     (struct bytes){ left.in - (stream).avail_in, left.out - (stream).avail_out })

static struct bytes use_zlib(void)
{
    struct bytes left;
    z_stream stream = { 0 };
    CHECK(deflateInit(&stream, LEVEL) == Z_OK);
    return IN_TWO_STEPS(stream, text, sizeof text, deflate(&stream, Z_NO_FLUSH) == Z_OK,
                        deflate(&stream, Z_FINISH) == Z_STREAM_END);
}

static struct bytes use_bzip2(void)
{
    struct bytes left;
    bz_stream stream = { 0 };
    CHECK(BZ2_bzCompressInit(&stream, LEVEL, 0, 0) == BZ_OK);
    return IN_TWO_STEPS(stream, text, sizeof text, BZ2_bzCompress(&stream, BZ_RUN) == BZ_RUN_OK,
                        BZ2_bzCompress(&stream, BZ_FINISH) == BZ_STREAM_END);
}

static lzma_ret begin_xz(lzma_stream *stream, const char *format, bool encodes)
{
    static lzma_options_lzma options;
    lzma_lzma_preset(&options, 0);
    lzma_filter filters[] = { { strstr(format, "1") ? LZMA_FILTER_LZMA1 : LZMA_FILTER_LZMA2,
                                &options },
                              { LZMA_VLI_UNKNOWN, NULL } };
    lzma_filter chain[] = { { LZMA_FILTER_X86, NULL }, filters[0], filters[1] };
    if (strstr(format, "chain"))
        return encodes ? lzma_raw_encoder(stream, chain) : lzma_raw_decoder(stream, chain);
    if (strstr(format, "raw"))
        return encodes ? lzma_raw_encoder(stream, filters) : lzma_raw_decoder(stream, filters);
    if (strstr(format, "alone"))
        return encodes ? lzma_alone_encoder(stream, &options)
                       : lzma_alone_decoder(stream, UINT64_MAX);
    if (encodes && strstr(format, "threads"))
        return lzma_stream_encoder_mt(stream, &(lzma_mt){ .threads = 2 });
    if (encodes)
        return lzma_easy_encoder(stream, 0, LZMA_CHECK_CRC32);
    return strstr(format, "auto") ? lzma_auto_decoder(stream, UINT64_MAX, 0)
                                  : lzma_stream_decoder(stream, UINT64_MAX, 0);
}

static struct bytes use_xz(const char *format)
{
    struct bytes left;
    lzma_stream stream = LZMA_STREAM_INIT;
    const unsigned char *input = text;
    size_t size = sizeof text;
    CHECK(begin_xz(&stream, format, true) == LZMA_OK);
    if (strstr(format, "decoder")) {
        stream.next_in = text;
        stream.avail_in = sizeof text;
        stream.next_out = packed;
        stream.avail_out = ROOM;
        CHECK(lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END);
        input = packed;
        size = stream.total_out;
        CHECK(begin_xz(&stream, format, false) == LZMA_OK);
    }
    /* A library that comes late patches nothing once there are threads. */
    bool skips_step = strstr(format, "threads");
    return IN_TWO_STEPS(stream, input, size, skips_step || lzma_code(&stream, LZMA_RUN) == LZMA_OK,
                        lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END);
}

static struct bytes use_zstd(void)
{
    ZSTD_CStream *stream = ZSTD_createCStream();
    ZSTD_initCStream(stream, LEVEL);
    ZSTD_inBuffer input = { text, HALF, 0 };
    ZSTD_outBuffer output = { out, ROOM, 0 };
    ZSTD_compressStream2(stream, &output, &input, ZSTD_e_flush);
    load_library();
    input.size += HALF;
    output.pos = 0;
    CHECK(ZSTD_compressStream2(stream, &output, &input, ZSTD_e_end) == 0);
    return (struct bytes){ HALF, output.pos };
}

static struct bytes use_brotli(void)
{
    BrotliEncoderState *state = BrotliEncoderCreateInstance(NULL, NULL, NULL);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, LEVEL);
    load_library();
    BrotliEncoderSetParameter(state, BROTLI_PARAM_LGWIN, 18);
    const uint8_t *input = text;
    uint8_t *output = out;
    size_t size = HALF, room = ROOM;
    CHECK(BrotliEncoderCompressStream(state, BROTLI_OPERATION_FINISH, &size, &input, &room, &output,
                                      NULL));
    return (struct bytes){ HALF, ROOM - room };
}

static struct bytes use_lz4(void)
{
    LZ4F_cctx *context;
    LZ4F_createCompressionContext(&context, LZ4F_VERSION);
    LZ4F_compressBegin(context, out, ROOM, &(LZ4F_preferences_t){ .compressionLevel = 5 });
    LZ4F_compressUpdate(context, out, ROOM, text, HALF, NULL);
    load_library();
    size_t size = LZ4F_compressUpdate(context, out, ROOM, text + HALF, HALF, NULL);
    return (struct bytes){ HALF, size + LZ4F_compressEnd(context, out, ROOM, NULL) };
}

static struct bytes use_libdeflate(void)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    load_library();
    return (struct bytes){ HALF, libdeflate_gzip_compress(compressor, text, HALF, out, ROOM) };
}

int main(int count, char **words)
{
    CHECK(count == 3);
    library = words[1];
    const char *kind = words[2];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (unsigned char)('a' + i * i / 1000 % 13);
    struct bytes bytes = strcmp(kind, "zlib") == 0         ? use_zlib()
                         : strcmp(kind, "bzip2") == 0      ? use_bzip2()
                         : strcmp(kind, "zstd") == 0       ? use_zstd()
                         : strcmp(kind, "brotli") == 0     ? use_brotli()
                         : strcmp(kind, "lz4") == 0        ? use_lz4()
                         : strcmp(kind, "libdeflate") == 0 ? use_libdeflate()
                                                           : use_xz(kind);
    printf("%zu %zu\n", bytes.in, bytes.out);
    return 0;
}
