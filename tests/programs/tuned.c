/*
 * Compresses with the dictionaries and settings that its argument names, and reads some of it back.
 * Each choice changes the compressed size, so a replay that lacks one cannot match.
 */
#define ZSTD_STATIC_LINKING_ONLY
#define ZSTD_DISABLE_DEPRECATE_WARNINGS
#include <brotli/encode.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "../test.h"

enum { SIZE = 400000, ROOM = 2 * SIZE, MESSAGE = 3000, DICTIONARY_SIZE = 20000, PART = 50000 };

static char text[SIZE], packed[ROOM], unpacked[SIZE];
/* Apart from the text, whose start it repeats. */
static char dictionary[DICTIONARY_SIZE + 1];
#define DICTIONARY dictionary, DICTIONARY_SIZE

static void require(bool holds)
{
    if (!holds)
        abort();
}

static size_t zstd(size_t result)
{
    require(!ZSTD_isError(result));
    return result;
}

static size_t stream_zstd(ZSTD_CCtx *writer, size_t size)
{
    ZSTD_outBuffer to = { packed, ROOM, 0 };
    zstd(ZSTD_compressStream(writer, &to, &(ZSTD_inBuffer){ text, size, 0 }));
    zstd(ZSTD_endStream(writer, &to));
    return to.pos;
}

static void zstd_parameters(void)
{
    static const int choices[][2] = { { ZSTD_c_hashLog, 8 },
                                      { ZSTD_c_minMatch, 7 },
                                      { ZSTD_c_strategy, ZSTD_lazy2 },
                                      { ZSTD_c_enableLongDistanceMatching, 1 },
                                      { ZSTD_c_literalCompressionMode, ZSTD_ps_disable },
                                      { ZSTD_c_targetCBlockSize, 2000 },
                                      { ZSTD_c_format, ZSTD_f_zstd1_magicless } };
    ZSTD_CCtx *writer = ZSTD_createCCtx();
    for (size_t i = 0; i < COUNT(choices); i++) {
        ZSTD_CCtx_reset(writer, ZSTD_reset_session_and_parameters);
        zstd(ZSTD_CCtx_setParameter(writer, (ZSTD_cParameter)choices[i][0], choices[i][1]));
        zstd(ZSTD_compress2(writer, packed, ROOM, text, PART));
        stream_zstd(writer, PART);
    }
    ZSTD_parameters raw = ZSTD_getParams(7, 0, 0);
    raw.cParams.searchLog = 1;
    zstd(ZSTD_compress_advanced(writer, packed, ROOM, text, PART, NULL, 0, raw));
    zstd(ZSTD_compress_advanced(writer, packed, ROOM, text, PART, DICTIONARY, raw));
    ZSTD_freeCCtx(writer);
}

static void zstd_dictionaries(void)
{
    ZSTD_CCtx *writer = ZSTD_createCCtx();
    ZSTD_DCtx *reader = ZSTD_createDCtx();
    ZSTD_CDict *prepared = ZSTD_createCDict(DICTIONARY, 7);
    ZSTD_DDict *readable = ZSTD_createDDict(DICTIONARY);
    size_t size = zstd(ZSTD_compress_usingDict(writer, packed, ROOM, text, PART, DICTIONARY, 5));
    zstd(ZSTD_decompress_usingDict(reader, unpacked, SIZE, packed, size, DICTIONARY));
    size = zstd(ZSTD_compress_usingCDict(writer, packed, ROOM, text, PART, prepared));
    zstd(ZSTD_decompress_usingDDict(reader, unpacked, SIZE, packed, size, readable));
    zstd(ZSTD_CCtx_refCDict(writer, prepared));
    zstd(ZSTD_compress2(writer, packed, ROOM, text, MESSAGE));
    stream_zstd(writer, PART);
    zstd(ZSTD_CCtx_refPrefix_advanced(writer, DICTIONARY, ZSTD_dct_rawContent));
    stream_zstd(writer, PART);
    stream_zstd(writer, PART); /* the prefix is gone */
    zstd(ZSTD_CCtx_loadDictionary(writer, dictionary, DICTIONARY_SIZE / 2));
    stream_zstd(writer, PART);
    zstd(ZSTD_initCStream_usingCDict(writer, prepared));
    stream_zstd(writer, PART);
    ZSTD_freeCCtx(writer);
    ZSTD_freeDCtx(reader);
    ZSTD_freeCDict(prepared);
    ZSTD_freeDDict(readable);
}

/* As a database has one for each file. */
static void many_dictionaries(void)
{
    ZSTD_CCtx *writer = ZSTD_createCCtx();
    for (size_t file = 0; file < 30; file++) {
        const char *start = text + file * 12000;
        ZSTD_CDict *prepared = ZSTD_createCDict(start, 12000, 5);
        for (size_t block = 0; block < 10; block++)
            zstd(ZSTD_compress_usingCDict(writer, packed, ROOM, start + block * 600, 6000,
                                          prepared));
        ZSTD_freeCDict(prepared);
    }
    ZSTD_freeCCtx(writer);
}

enum placing { IN_A_ROW, TWO_BUFFERS, SMALL_RING, SAVED, RESET_OFTEN, PLACINGS };

static void link_blocks(enum placing placing, bool is_high)
{
    enum { BLOCKS = 100, RING = 10 * MESSAGE };
    static char places[SIZE], saved[8000];
    LZ4_stream_t *fast = LZ4_createStream();
    LZ4_streamHC_t *high = LZ4_createStreamHC();
    LZ4_streamDecode_t *reader = LZ4_createStreamDecode();
    LZ4_resetStreamHC_fast(high, 4);
    LZ4_loadDict(fast, DICTIONARY);
    LZ4_loadDictHC(high, DICTIONARY);
    LZ4_setStreamDecode(reader, DICTIONARY);
    for (size_t i = 0, done = 0, offset = 0; i < BLOCKS; i++) {
        int size = MESSAGE - (int)(i % 7 * 300);
        offset = placing == TWO_BUFFERS                             ? i % 2 * PART
                 : placing == SAVED                                 ? 0
                 : placing == SMALL_RING && offset + MESSAGE > RING ? 0
                                                                    : offset;
        const char *block = memcpy(places + offset, text + done, (size_t)size);
        int written = is_high ? LZ4_compress_HC_continue(high, block, packed, size, ROOM)
                              : LZ4_compress_fast_continue(fast, block, packed, size, ROOM, 1);
        require(LZ4_decompress_safe_continue(reader, packed, unpacked + done, written, size) ==
                size);
        if (placing == SAVED && is_high)
            LZ4_saveDictHC(high, saved, sizeof saved);
        else if (placing == SAVED)
            LZ4_saveDict(fast, saved, sizeof saved);
        if (placing == RESET_OFTEN && i % 5 == 4) {
            LZ4_resetStream_fast(fast);
            LZ4_resetStreamHC_fast(high, 4);
        }
        offset += (size_t)size;
        done += (size_t)size;
    }
    LZ4_freeStream(fast);
    LZ4_freeStreamHC(high);
    LZ4_freeStreamDecode(reader);
}

static void lz4_links(void)
{
    for (enum placing placing = 0; placing < PLACINGS; placing++) {
        link_blocks(placing, false);
        link_blocks(placing, true);
    }
    const LZ4F_preferences_t preferences = { .compressionLevel = 10,
                                             .favorDecSpeed = 1,
                                             .frameInfo.dictID = 7 };
    require(!LZ4F_isError(LZ4F_compressFrame(packed, ROOM, text, PART, &preferences)));
}

static void code_xz(lzma_stream *stream, size_t size, lzma_action action)
{
    stream->next_in = (const uint8_t *)text + stream->total_in;
    stream->avail_in = size;
    stream->next_out = (uint8_t *)packed;
    stream->avail_out = ROOM;
    require(lzma_code(stream, action) == LZMA_STREAM_END);
}

static void xz_filters(void)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_options_lzma options;
    lzma_filter filters[] = { { LZMA_FILTER_X86, NULL },
                              { LZMA_FILTER_DELTA, &(lzma_options_delta){ .dist = 8 } },
                              { LZMA_FILTER_LZMA2, &options },
                              { LZMA_VLI_UNKNOWN, NULL } };
    lzma_lzma_preset(&options, 0);
    options.lp = 1;
    options.depth = 2;
    require(lzma_stream_encoder(&stream, filters, LZMA_CHECK_SHA256) == LZMA_OK);
    code_xz(&stream, PART, LZMA_FULL_FLUSH);
    require(lzma_filters_update(&stream, filters + 2) == LZMA_OK);
    code_xz(&stream, PART, LZMA_FINISH);
    require(lzma_easy_encoder(&stream, LZMA_PRESET_EXTREME, LZMA_CHECK_CRC32) == LZMA_OK);
    code_xz(&stream, PART, LZMA_FINISH);
    require(lzma_stream_encoder_mt(&stream, &(lzma_mt){ .threads = 2, .block_size = 10000 }) ==
            LZMA_OK);
    code_xz(&stream, PART, LZMA_FINISH);
    lzma_end(&stream);
}

static void brotli_modes(void)
{
    static const uint32_t choices[][2] = { { BROTLI_PARAM_MODE, BROTLI_MODE_FONT },
                                           { BROTLI_PARAM_NDIRECT, 12 },
                                           { BROTLI_PARAM_SIZE_HINT, 4 << 20 } };
    require(BrotliEncoderCompress(5, 18, BROTLI_MODE_FONT, PART, (uint8_t *)text, &(size_t){ ROOM },
                                  (uint8_t *)packed));
    for (size_t i = 0; i < COUNT(choices); i++) {
        BrotliEncoderState *state = BrotliEncoderCreateInstance(NULL, NULL, NULL);
        BrotliEncoderSetParameter(state, (BrotliEncoderParameter)choices[i][0], choices[i][1]);
        BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, 5);
        require(BrotliEncoderCompressStream(state, BROTLI_OPERATION_FINISH, &(size_t){ PART },
                                            &(const uint8_t *){ (uint8_t *)text },
                                            &(size_t){ ROOM }, &(uint8_t *){ (uint8_t *)packed },
                                            NULL));
        BrotliEncoderDestroyInstance(state);
    }
}

static void igzip_buffer(void)
{
    static uint8_t memory[ISAL_DEF_LVL1_MIN];
    static struct isal_zstream stream;
    isal_deflate_init(&stream);
    stream.level = stream.end_of_stream = 1;
    stream.level_buf = memory;
    stream.level_buf_size = sizeof memory;
    stream.next_in = (uint8_t *)text;
    stream.avail_in = SIZE;
    stream.next_out = (uint8_t *)packed;
    stream.avail_out = ROOM;
    require(isal_deflate(&stream) == COMP_OK);
}

static void zlib_changes(void)
{
    static const int choices[][2] = { { 2, Z_DEFAULT_STRATEGY },
                                      { 9, Z_DEFAULT_STRATEGY },
                                      { 9, Z_HUFFMAN_ONLY },
                                      { 4, Z_DEFAULT_STRATEGY } };
    gz_header header = { .name = (Bytef *)"orders.log",
                         .comment = (Bytef *)"daily",
                         .extra = (Bytef *)text,
                         .extra_len = 300,
                         .hcrc = 1 };
    z_stream stream = { .next_in = (Bytef *)text, .next_out = (Bytef *)packed, .avail_out = ROOM };
    deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
    deflateSetHeader(&stream, &header);
    for (size_t i = 0; i < COUNT(choices); i++) {
        stream.avail_in = PART;
        require(deflate(&stream, Z_NO_FLUSH) == Z_OK);
        require(deflateParams(&stream, choices[i][0], choices[i][1]) == Z_OK);
    }
    stream.avail_in = PART;
    require(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    deflateEnd(&stream);
}

#define CHOICE(function)                                                                           \
    {                                                                                              \
#function, function                                                                        \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } choices[] = { CHOICE(zstd_parameters), CHOICE(zstd_dictionaries), CHOICE(many_dictionaries),
                    CHOICE(lz4_links),       CHOICE(xz_filters),        CHOICE(brotli_modes),
                    CHOICE(igzip_buffer),    CHOICE(zlib_changes) };
    fill_with_text(text, SIZE, 1);
    memcpy(dictionary, text, DICTIONARY_SIZE);
    for (size_t i = 0; i < COUNT(choices); i++) {
        if (argc == 2 && strcmp(argv[1], choices[i].name) == 0) {
            choices[i].run();
            return 0;
        }
    }
    return 2;
}
