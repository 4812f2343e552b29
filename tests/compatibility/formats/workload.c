/* The program that make-samples profiles and records. It puts something in each stored field. */
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <bzlib.h>
#include <comptrace.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "../../test.h"

enum { PAGE = 3000, BLOB = 12000, ROOM = 2 * BLOB, CUSTOM_CODECS = 24 };

/* Inputs are overlapping parts of these two, so that the recording packs small. */
static char text[ROOM], noise[ROOM];
static char packed[ROOM], unpacked[ROOM];
static ZSTD_CCtx *context;

static void set_option(const char *name, const char *value)
{
    if (comptrace_ctl(name, NULL, NULL, value, strlen(value)) != 0)
        abort();
}

static NOINLINE void round_trip_zstd(const char *input)
{
    size_t size = ZSTD_compressCCtx(context, packed, ROOM, input, PAGE, -5);
    ZSTD_decompress(unpacked, ROOM, packed, size);
}

static NOINLINE void round_trip_zlib(const char *input)
{
    uLongf size = ROOM;
    compress2((Bytef *)packed, &size, (const Bytef *)input, PAGE, 2);
    uncompress((Bytef *)unpacked, &(uLongf){ ROOM }, (const Bytef *)packed, size);
}

static NOINLINE void round_trip_lz4(const char *input)
{
    LZ4_decompress_safe(packed, unpacked, LZ4_compress_default(input, packed, PAGE, ROOM), ROOM);
}

static NOINLINE void round_trip_brotli(const char *input)
{
    size_t size = ROOM;
    BrotliEncoderCompress(4, 18, BROTLI_MODE_GENERIC, PAGE, (const uint8_t *)input, &size,
                          (uint8_t *)packed);
    BrotliDecoderDecompress(size, (const uint8_t *)packed, &(size_t){ ROOM }, (uint8_t *)unpacked);
}

static NOINLINE void round_trip_snappy(const char *input)
{
    size_t size = ROOM;
    snappy_compress(input, PAGE, packed, &size);
    snappy_uncompress(packed, size, unpacked, &(size_t){ ROOM });
}

static NOINLINE void round_trip_xz(const char *input)
{
    size_t size = 0;
    if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const uint8_t *)input, PAGE,
                                (uint8_t *)packed, &size, ROOM) != LZMA_OK ||
        lzma_stream_buffer_decode(&(uint64_t){ UINT64_MAX }, 0, NULL, (const uint8_t *)packed,
                                  &(size_t){ 0 }, size, (uint8_t *)unpacked, &(size_t){ 0 },
                                  ROOM) != LZMA_OK)
        abort();
}

static NOINLINE void round_trip_bzip2(char *input)
{
    unsigned size = ROOM;
    BZ2_bzBuffToBuffCompress(packed, &size, input, PAGE, 1, 0, 0);
    BZ2_bzBuffToBuffDecompress(unpacked, &(unsigned){ ROOM }, packed, size, 0, 0);
}

static NOINLINE void round_trip_libdeflate(const char *input)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(5);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t size = libdeflate_gzip_compress(compressor, input, PAGE, packed, ROOM);
    libdeflate_gzip_decompress(decompressor, packed, size, unpacked, ROOM, &size);
    libdeflate_free_compressor(compressor);
    libdeflate_free_decompressor(decompressor);
}

static NOINLINE void stream_with_zlib(int last_flush)
{
    z_stream stream = { .next_out = (Bytef *)packed, .avail_out = ROOM };
    deflateInit(&stream, 6);
    const int flushes[] = { Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, last_flush };
    for (size_t i = 0; i < COUNT(flushes); i++) {
        stream.next_in = (Bytef *)text + i * PAGE;
        stream.avail_in = PAGE;
        deflate(&stream, flushes[i]);
    }
    deflateEnd(&stream);
}

static NOINLINE void stream_with_workers(void)
{
    ZSTD_CCtx *threaded = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(threaded, ZSTD_c_nbWorkers, 2);
    ZSTD_outBuffer output = { packed, ROOM, 0 };
    ZSTD_compressStream2(threaded, &output, &(ZSTD_inBuffer){ text, BLOB, 0 }, ZSTD_e_continue);
    while (ZSTD_compressStream2(threaded, &output, &(ZSTD_inBuffer){ 0 }, ZSTD_e_end) != 0)
        continue;
    ZSTD_freeCCtx(threaded);
}

static NOINLINE void use_a_dictionary(void)
{
    ZSTD_compress_usingDict(context, packed, ROOM, text + PAGE, PAGE, text, PAGE, 3);
}

static NOINLINE void report_custom_codec(const char *name, enum comptrace_direction direction)
{
    struct comptrace_call call;
    comptrace_begin(&call, name, direction, direction == COMPTRACE_COMPRESS ? 7 : INT32_MIN);
    comptrace_end(&call, 5000, 1234, false);
}

/* Raises each kind of finding. */
static NOINLINE void waste_time(void)
{
    for (size_t i = 0; i < 12; i++) {
        memcpy(noise + 4 * i, (uint8_t[]){ 0xff, 0xd8, 0xff, 0xe0 }, 4); /* JPEG */
        compress2((Bytef *)packed, &(uLongf){ ROOM }, (const Bytef *)noise + 4 * i, BLOB, 1);
    }
    for (int i = 0; i < 12; i++)
        compress2((Bytef *)packed, &(uLongf){ ROOM }, (const Bytef *)noise + 99 + i, BLOB, 3);
    for (int i = 0; i < 12; i++)
        compress2((Bytef *)packed, &(uLongf){ 50 }, (const Bytef *)text + i, BLOB, 4);
    for (int i = 0; i < 12; i++)
        ZSTD_compressCCtx(context, packed, ROOM, text, BLOB, 6);
    for (int i = 0; i < 110; i++)
        compress2((Bytef *)packed, &(uLongf){ ROOM }, (const Bytef *)text + i, 40, 5);
    for (int i = 0; i < 16; i++)
        ZSTD_compressCCtx(context, packed, ROOM, text + 1 + i, BLOB, 19);
}

static NOINLINE void serve_pages(size_t count)
{
    for (size_t i = 0; i < count; i++)
        ZSTD_compressCCtx(context, packed, ROOM, text + i, 200 + i * 37 % PAGE, 1);
}

static NOINLINE void fill_the_table(void)
{
    for (int i = 0; i < 40; i++) {
        comptrace_label_set("shard", (char[]){ (char)('0' + i / 10), (char)('0' + i % 10), 0 });
        LZ4_compress_default(text + i, packed, 600, ROOM);
    }
}

/* With an argument, it also samples, overflows the table of sites, and leaves `codecs` narrowed. */
int main(int argc, char **argv)
{
    (void)argv;
    fill_with_text(text, sizeof text, 1);
    fill_with_noise(noise, sizeof noise, 2);
    context = ZSTD_createCCtx();

    comptrace_label_set("tenant", "Zo\xc3\xab \"z\"");
    comptrace_label_set("route", "/orders");
    for (size_t i = 0; i < 3; i++) {
        char *input = text + 8 * i;
        round_trip_zstd(input);
        round_trip_zlib(input);
        round_trip_lz4(input);
        round_trip_brotli(input);
        round_trip_snappy(input);
        round_trip_xz(input);
        round_trip_bzip2(input);
        round_trip_libdeflate(input);
    }
    comptrace_labels_clear();
    stream_with_zlib(Z_FINISH);
    stream_with_zlib(Z_NO_FLUSH);
    stream_with_workers();
    use_a_dictionary();
    waste_time();

    /* Every number of a custom codec is taken. tests/programs/simulated.c reports the last. */
    report_custom_codec("rle", COMPTRACE_COMPRESS);
    report_custom_codec("rle", COMPTRACE_DECOMPRESS);
    for (int i = 2; i < CUSTOM_CODECS; i++)
        report_custom_codec((char[]){ 'c', '-', (char)('a' + i), 0 }, COMPTRACE_COMPRESS);
    report_custom_codec("model", COMPTRACE_COMPRESS);

    if (argc > 1) {
        comptrace_ctl("warmup", NULL, NULL, &(uint64_t){ 0 }, sizeof(uint64_t));
        serve_pages(2000);
        set_option("mode", "calls");
        comptrace_ctl("period", NULL, NULL, &(uint64_t){ 1 }, sizeof(uint64_t));
        fill_the_table();
        set_option("codecs", "zstd,libdeflate,custom");
    }
    return 0;
}
