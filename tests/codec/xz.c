#include <lzma.h>
#include <string.h>

#include "scenarios.h"

enum { XZ, ALONE, RAW, BLOCK, MICRO, PRESET = 0, WINDOW_LOG = 18 };

const char codec_name[] = "xz";

static lzma_options_lzma options;
static lzma_filter filters[] = { { LZMA_FILTER_LZMA2, &options }, { LZMA_VLI_UNKNOWN, NULL } };
static const lzma_mt threaded = { .threads = 2, .preset = PRESET, .check = LZMA_CHECK_CRC32 };
static lzma_stream stream;

static lzma_block *block(void)
{
    static lzma_block held;
    held = (lzma_block){ .check = LZMA_CHECK_CRC32,
                         .filters = filters,
                         .compressed_size = LZMA_VLI_UNKNOWN,
                         .uncompressed_size = LZMA_VLI_UNKNOWN };
    CHECK(lzma_block_header_size(&held) == LZMA_OK);
    return &held;
}

static size_t pump(lzma_ret made, const char *bytes, size_t count, size_t piece)
{
    lzma_ret result = made;
    stream.next_in = (const uint8_t *)bytes;
    stream.next_out = (uint8_t *)out;
    while (result == LZMA_OK) {
        size_t left = count - stream.total_in, offered = left < piece ? left : piece;
        stream.avail_in = offered;
        stream.avail_out = piece;
        result = lzma_code(&stream, left <= piece ? LZMA_FINISH : LZMA_RUN);
        if (result == LZMA_FORMAT_ERROR)
            tally_failure(result, offered - stream.avail_in);
        else
            tally(result, offered - stream.avail_in, piece - stream.avail_out);
    }
    CHECK(result == LZMA_STREAM_END || result == LZMA_FORMAT_ERROR);
    size_t written = stream.total_out;
    lzma_end(&stream);
    return written;
}

static void keep(int kind, lzma_ret made)
{
    packed[kind].size = pump(made, text, length, ROOM);
    memcpy(packed[kind].bytes, out, packed[kind].size);
}

void pack_inputs(void)
{
    lzma_lzma_preset(&options, PRESET);
    keep(XZ, lzma_easy_encoder(&stream, PRESET, LZMA_CHECK_CRC32));
    keep(ALONE, lzma_alone_encoder(&stream, &options));
    keep(RAW, lzma_raw_encoder(&stream, filters));
    keep(BLOCK, lzma_block_encoder(&stream, block()));
#if LZMA_VERSION >= 50040002
    keep(MICRO, lzma_microlzma_encoder(&stream, &options));
#endif
}

#define ENCODES(name, piece, ...)                                                                  \
    COMPRESSES(name, PRESET, WINDOW_LOG, STREAMED)                                                 \
    {                                                                                              \
        pump(name(&stream, __VA_ARGS__), text, length, piece);                                     \
    }
#define DECODES(name, kind, piece, ...)                                                            \
    DECOMPRESSES(name, STREAMED)                                                                   \
    {                                                                                              \
        pump(name(&stream, __VA_ARGS__), packed[kind].bytes, packed[kind].size, piece);            \
    }

ENCODES(lzma_easy_encoder, PIECE, PRESET, LZMA_CHECK_CRC64)
ENCODES(lzma_stream_encoder, PIECE, filters, LZMA_CHECK_NONE)
ENCODES(lzma_stream_encoder_mt, ROOM, &threaded)
ENCODES(lzma_alone_encoder, PIECE, &options)
ENCODES(lzma_raw_encoder, PIECE, filters)
ENCODES(lzma_block_encoder, PIECE, block())
DECODES(lzma_stream_decoder, XZ, PIECE, UINT64_MAX, LZMA_CONCATENATED)
DECODES(lzma_auto_decoder, ALONE, PIECE, UINT64_MAX, 0)
DECODES(lzma_alone_decoder, ALONE, PIECE, UINT64_MAX)
DECODES(lzma_raw_decoder, RAW, PIECE, filters)
DECODES(lzma_block_decoder, BLOCK, PIECE, block())

DECOMPRESSES(not_xz, STREAMED | FAILS)
{
    pump(lzma_stream_decoder(&stream, UINT64_MAX, 0), text, length, PIECE);
}

static const lzma_filter *with_dictionary(lzma_vli id)
{
    static lzma_options_lzma primed;
    static lzma_filter chain[] = { { 0, &primed }, { LZMA_VLI_UNKNOWN, NULL } };
    primed = options;
    primed.preset_dict = (uint8_t *)dictionary;
    primed.preset_dict_size = DICTIONARY_SIZE;
    chain->id = id;
    return chain;
}

COMPRESSES(preset_dictionary, PRESET, WINDOW_LOG, STREAMED | DICTIONARY | UNIFORM | ONLY_SMALL)
{
    pump(lzma_raw_encoder(&stream, with_dictionary(LZMA_FILTER_LZMA2)), text, length, PIECE);
}

#if LZMA_VERSION >= 50040002
COMPRESSES(extended_filter, PRESET, WINDOW_LOG, STREAMED | DICTIONARY | UNIFORM | ONLY_SMALL)
{
    pump(lzma_raw_encoder(&stream, with_dictionary(LZMA_FILTER_LZMA1EXT)), text, length, PIECE);
}
#endif

DECOMPRESSES(decoder_with_preset_dictionary, STREAMED | DICTIONARY | UNIFORM | ONLY_SMALL)
{
    pump(lzma_raw_decoder(&stream, with_dictionary(LZMA_FILTER_LZMA2)), packed[RAW].bytes,
         packed[RAW].size, PIECE);
}

COMPRESSES(lzma_filters_update, 1, 20, STREAMED)
{
    lzma_options_lzma other;
    lzma_lzma_preset(&other, 1);
    CHECK(lzma_easy_encoder(&stream, PRESET, LZMA_CHECK_NONE) == LZMA_OK);
    pump(lzma_filters_update(&stream, (lzma_filter[]){ { LZMA_FILTER_LZMA2, &other }, filters[1] }),
         text, length, PIECE);
}

static size_t code_uncounted(lzma_ret made, const char *from, size_t count, char *to)
{
    stream.next_in = (const uint8_t *)from;
    stream.avail_in = count;
    stream.next_out = (uint8_t *)to;
    stream.avail_out = to ? PIECE : 0;
    CHECK(made == LZMA_OK && lzma_code(&stream, LZMA_RUN) == LZMA_STREAM_END);
    return stream.total_out;
}

/* One lzma_stream serves as each in turn, without lzma_end. */
COMPRESSES(indexes_are_not_compression, PRESET, WINDOW_LOG, STREAMED)
{
    lzma_index *index = lzma_index_init(NULL), *copy = NULL;
    size_t count = code_uncounted(lzma_index_encoder(&stream, index), NULL, 0, out);
    code_uncounted(lzma_index_decoder(&stream, &copy, UINT64_MAX), out, count, NULL);
    lzma_index_end(index, NULL);
    lzma_index_end(copy, NULL);
#if LZMA_VERSION >= 50040002
    code_uncounted(lzma_file_info_decoder(&stream, &copy, UINT64_MAX, packed->size), packed->bytes,
                   packed->size, NULL);
    lzma_index_end(copy, NULL);
#endif
    pump(lzma_raw_encoder(&stream, filters), text, length, PIECE);
}

#if LZMA_VERSION >= 50040002
DECODES(lzma_stream_decoder_mt, XZ, ROOM, &(lzma_mt){ .threads = 2, .memlimit_stop = UINT64_MAX })
ENCODES(lzma_microlzma_encoder, ROOM, &options)

DECODES(lzma_microlzma_decoder, MICRO, PIECE, packed[MICRO].size, length, true, options.dict_size)

/* It holds the same data as an .lzma file, which has a header of 13 bytes. */
DECOMPRESSES(lzma_lzip_decoder, STREAMED)
{
    static struct packed lzip;
    uint32_t check = lzma_crc32((uint8_t *)text, length, 0);
    const uint64_t sizes[] = { length, 6 + packed[ALONE].size - 13 + 20 };
    char *end = mempcpy(lzip.bytes, "LZIP\1\22", 6);
    end = mempcpy(end, packed[ALONE].bytes + 13, packed[ALONE].size - 13);
    memcpy(mempcpy(end, &check, sizeof check), sizes, sizeof sizes);
    pump(lzma_lzip_decoder(&stream, UINT64_MAX, 0), lzip.bytes, sizes[1], PIECE);
}
#endif

#define ENCODES_BUFFER(name, ...)                                                                  \
    COMPRESSES(name, PRESET, WINDOW_LOG, PLAIN)                                                    \
    {                                                                                              \
        size_t position = 0;                                                                       \
        CHECK(name(__VA_ARGS__, NULL, (uint8_t *)text, length, (uint8_t *)out, &position, ROOM) == \
              LZMA_OK);                                                                            \
        tally(0, length, position);                                                                \
    }
#define DECODES_BUFFER(name, kind, ...)                                                            \
    DECOMPRESSES(name, PLAIN)                                                                      \
    {                                                                                              \
        size_t read = 0, written = 0;                                                              \
        lzma_ret result = name(__VA_ARGS__, NULL, (uint8_t *)packed[kind].bytes, &read,            \
                               packed[kind].size + 9, (uint8_t *)out, &written, ROOM);             \
        tally(result, read, written);                                                              \
    }

ENCODES_BUFFER(lzma_easy_buffer_encode, PRESET, LZMA_CHECK_CRC32)
ENCODES_BUFFER(lzma_stream_buffer_encode, filters, LZMA_CHECK_CRC32)
ENCODES_BUFFER(lzma_block_buffer_encode, block())
ENCODES_BUFFER(lzma_raw_buffer_encode, filters)
DECODES_BUFFER(lzma_stream_buffer_decode, XZ, &(uint64_t){ UINT64_MAX }, 0)
DECODES_BUFFER(lzma_block_buffer_decode, BLOCK, block())
DECODES_BUFFER(lzma_raw_buffer_decode, RAW, filters)

COMPRESSES(no_room, PRESET, WINDOW_LOG, FAILS)
{
    tally_failure(lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC32, NULL, (uint8_t *)text, length,
                                          (uint8_t *)out, &(size_t){ 0 }, 60),
                  length);
}
