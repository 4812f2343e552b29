/*
 * twins NAME [fixed | changing]: a waste that people have, or the same work without it. It prints
 * the CPU time that the work took, in nanoseconds. Without arguments it lists each name with its
 * finding.
 */
#define ZSTD_STATIC_LINKING_ONLY
#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <time.h>
#include <zlib.h>
#include <zstd.h>

#include "../test.h"

enum { ROOM = 4 << 20, DICTIONARY = 32 << 10, MESSAGES = 300, MESSAGE = 1500, PIECE = 64 };

static char input[ROOM], packed[ROOM], output[ROOM], dictionary[DICTIONARY];
static bool is_fixed, changes_dictionary;
static uint64_t start_ns;

static uint64_t cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static const char *message(size_t number)
{
    return input + number * MESSAGE;
}

static size_t give_zlib(z_stream *stream, const char *bytes, size_t size, int flush)
{
    stream->next_in = (Bytef *)bytes;
    stream->avail_in = (uInt)size;
    stream->next_out = (Bytef *)packed;
    stream->avail_out = ROOM;
    deflate(stream, flush);
    return ROOM - stream->avail_out;
}

static size_t give_zstd(ZSTD_CCtx *context, const char *bytes, size_t size, ZSTD_EndDirective end)
{
    ZSTD_outBuffer out = { packed, ROOM, 0 };
    ZSTD_compressStream2(context, &out, &(ZSTD_inBuffer){ bytes, size, 0 }, end);
    return out.pos;
}

/* ---- A dictionary for each message ---- */

static void give_zstd_a_dictionary(int way)
{
    const ZSTD_compressionParameters parameters = ZSTD_getCParams(3, 0, DICTIONARY);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CDict *kept = ZSTD_createCDict(dictionary, DICTIONARY, 3);
    for (size_t i = 0; i < MESSAGES; i++) {
        ZSTD_CDict *made = NULL;
        if (changes_dictionary)
            fill_with_text(dictionary, PIECE, 3 + i);
        switch (is_fixed ? -1 : way) {
        case 0:
            ZSTD_compress_usingDict(context, packed, ROOM, message(i), MESSAGE, dictionary,
                                    DICTIONARY, 3);
            continue;
        case 1:
            ZSTD_CCtx_loadDictionary(context, dictionary, DICTIONARY);
            break;
        case 2:
            ZSTD_CCtx_loadDictionary_byReference(context, dictionary, DICTIONARY);
            break;
        case 3:
            ZSTD_CCtx_loadDictionary_advanced(context, dictionary, DICTIONARY, ZSTD_dlm_byRef,
                                              ZSTD_dct_auto);
            break;
        case 4:
            ZSTD_CCtx_refPrefix(context, dictionary, DICTIONARY);
            break;
        case 5:
            made = ZSTD_createCDict(dictionary, DICTIONARY, 3);
            break;
        case 6:
            made = ZSTD_createCDict_byReference(dictionary, DICTIONARY, 3);
            break;
        case 7:
            made = ZSTD_createCDict_advanced(dictionary, DICTIONARY, ZSTD_dlm_byRef, ZSTD_dct_auto,
                                             parameters, ZSTD_defaultCMem);
            break;
        default:
            ZSTD_CCtx_refCDict(context, kept);
        }
        if (made)
            ZSTD_CCtx_refCDict(context, made);
        give_zstd(context, message(i), MESSAGE, ZSTD_e_end);
        ZSTD_freeCDict(made);
    }
}

/* The dictionary has no tables, so all that a prepared one saves is the copy. */
static void read_with_a_dictionary(int way)
{
    enum { SIZE = 300, LARGE = 256 << 10 };
    size_t sizes[MESSAGES];
    const char *large = input + ROOM - LARGE;
    ZSTD_CCtx *writer = ZSTD_createCCtx();
    ZSTD_CCtx_loadDictionary(writer, large, LARGE);
    for (size_t i = 0; i < MESSAGES; i++)
        sizes[i] = ZSTD_compress2(writer, packed + i * MESSAGE, MESSAGE, message(i), SIZE);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_DCtx_refDDict(context, ZSTD_createDDict(large, LARGE));
    start_ns = cpu_ns();
    for (size_t i = 0; i < MESSAGES; i++) {
        ZSTD_DDict *made = !is_fixed && way ? ZSTD_createDDict(large, LARGE) : NULL;
        if (made)
            ZSTD_DCtx_refDDict(context, made);
        else if (!is_fixed)
            ZSTD_DCtx_loadDictionary(context, large, LARGE);
        ZSTD_decompressDCtx(context, output, SIZE, packed + i * MESSAGE, sizes[i]);
        ZSTD_freeDDict(made);
    }
}

static void give_zlib_a_dictionary(int flush)
{
    z_stream primed = { 0 }, stream = { 0 };
    deflateInit(&stream, 1);
    deflateInit(&primed, 1);
    deflateSetDictionary(&primed, (const Bytef *)dictionary, DICTIONARY);
    for (size_t i = 0; i < MESSAGES; i++) {
        if (is_fixed) {
            deflateEnd(&stream);
            deflateCopy(&stream, &primed);
        } else {
            deflateReset(&stream);
            deflateSetDictionary(&stream, (const Bytef *)dictionary, DICTIONARY);
        }
        give_zlib(&stream, message(i), MESSAGE, flush);
    }
}

static void give_lz4_a_dictionary(int unused)
{
    static LZ4_stream_t primed, stream;
    (void)unused;
    LZ4_loadDict(&primed, dictionary, DICTIONARY);
    for (size_t i = 0; i < MESSAGES; i++) {
        if (is_fixed)
            stream = primed;
        else
            LZ4_loadDict(&stream, dictionary, DICTIONARY);
        LZ4_compress_fast_continue(&stream, message(i), packed, MESSAGE, ROOM, 1);
    }
}

/* ---- A flush after each write ---- */

enum { WRITES = 3000 };

static void flush_zlib(int flush)
{
    z_stream stream = { 0 };
    deflateInit(&stream, 6);
    for (size_t i = 0; i < WRITES; i++)
        give_zlib(&stream, input + i * PIECE, PIECE, is_fixed ? Z_NO_FLUSH : flush);
    give_zlib(&stream, input, 0, Z_FINISH);
}

static void flush_zstd(int is_apart)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    for (size_t i = 0; i < WRITES; i++) {
        give_zstd(context, input + i * PIECE, PIECE,
                  is_fixed || is_apart ? ZSTD_e_continue : ZSTD_e_flush);
        if (is_apart && !is_fixed)
            ZSTD_flushStream(context, &(ZSTD_outBuffer){ packed, ROOM, 0 });
    }
    give_zstd(context, input, 0, ZSTD_e_end);
}

static void flush_lz4(int unused)
{
    LZ4F_cctx *context;
    (void)unused;
    LZ4F_createCompressionContext(&context, LZ4F_VERSION);
    LZ4F_compressBegin(context, packed, ROOM, &(LZ4F_preferences_t){ .autoFlush = !is_fixed });
    for (size_t i = 0; i < 10 * (size_t)WRITES; i++)
        LZ4F_compressUpdate(context, packed, ROOM, input + i * PIECE, PIECE, NULL);
    LZ4F_compressEnd(context, packed, ROOM, NULL);
}

static void give_xz(lzma_stream *stream, const char *bytes, size_t size, lzma_action action)
{
    stream->next_in = (const uint8_t *)bytes;
    stream->avail_in = size;
    stream->next_out = (uint8_t *)packed;
    stream->avail_out = ROOM;
    if (lzma_code(stream, action) > LZMA_STREAM_END)
        abort();
}

static void flush_xz(int unused)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    (void)unused;
    if (lzma_easy_encoder(&stream, 0, LZMA_CHECK_NONE) != LZMA_OK)
        abort();
    for (size_t i = 0; i < WRITES / 4; i++)
        give_xz(&stream, input + i * PIECE, PIECE, is_fixed ? LZMA_RUN : LZMA_FULL_FLUSH);
    give_xz(&stream, input, 0, LZMA_FINISH);
}

/* ---- No gain ---- */

static void pack_base64(int unused)
{
    enum { SIZE = 30000 };
    (void)unused;
    fill_with_noise(input, ROOM, 1);
    for (size_t i = 0; i < ROOM; i++)
        input[i] = (char)('0' + (input[i] & 63));
    start_ns = cpu_ns();
    for (size_t i = 0; i < 1000 && !is_fixed; i++)
        LZ4_compress_default(message(i), packed, SIZE, ROOM);
}

/* ---- The same work again ---- */

enum { MEMBERS = 24, MEMBER = 40000 };

/* Each reading takes its input in pieces of another size, and is abandoned. */
static void read_backwards(int is_zstd)
{
    uLongf size = ROOM;
    if (is_zstd)
        size = ZSTD_compress(packed, ROOM, input, (size_t)MEMBERS * MEMBER, 1);
    else
        compress2((Bytef *)packed, &size, (const Bytef *)input, (uLong)MEMBERS * MEMBER, 1);
    z_stream stream = { 0 };
    ZSTD_DCtx *context = ZSTD_createDCtx();
    inflateInit(&stream);
    start_ns = cpu_ns();
    for (size_t members = MEMBERS; members > (is_fixed ? MEMBERS - 1 : 0); members--) {
        ZSTD_outBuffer out = { output, members * MEMBER, 0 };
        ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
        inflateReset(&stream);
        stream.next_out = (Bytef *)output;
        stream.avail_out = (uInt)out.size;
        for (size_t at = 0, piece = 3000 + members; out.pos < out.size && at < size; at += piece) {
            stream.next_in = (Bytef *)packed + at;
            stream.avail_in = (uInt)(piece < size - at ? piece : size - at);
            if (is_zstd) {
                ZSTD_decompressStream(context, &out,
                                      &(ZSTD_inBuffer){ stream.next_in, stream.avail_in, 0 });
            } else {
                inflate(&stream, Z_NO_FLUSH);
                out.pos = stream.total_out;
            }
        }
    }
}

static void read_blocks_again(int unused)
{
    enum { READINGS = 10 };
    size_t sizes[MEMBERS];
    ZSTD_CCtx *writer = ZSTD_createCCtx();
    ZSTD_DCtx *context = ZSTD_createDCtx();
    (void)unused;
    for (size_t i = 0; i < MEMBERS; i++)
        sizes[i] =
            ZSTD_compressCCtx(writer, packed + i * MEMBER, MEMBER, input + i * MEMBER, MEMBER, 1);
    start_ns = cpu_ns();
    for (size_t i = 0; i < (size_t)MEMBERS * (is_fixed ? 1 : READINGS); i++)
        ZSTD_decompressDCtx(context, output, MEMBER, packed + i % MEMBERS * MEMBER,
                            sizes[i % MEMBERS]);
}

/* Each client has a stream that never ends. They may have joined at different times. */
static void broadcast(int have_own_pasts)
{
    enum { CLIENTS = 12 };
    z_stream streams[CLIENTS] = { 0 };
    for (size_t client = 0; client < CLIENTS; client++) {
        deflateInit(&streams[client], 3);
        if (have_own_pasts)
            give_zlib(&streams[client], message(1000 + client), MESSAGE, Z_SYNC_FLUSH);
    }
    start_ns = cpu_ns();
    for (size_t i = 0; i < 60; i++) {
        for (size_t client = 0; client < (is_fixed ? 1 : CLIENTS); client++) {
            if (!have_own_pasts)
                give_zlib(&streams[client], message(i), MESSAGE, Z_NO_FLUSH);
            give_zlib(&streams[client], message(i), have_own_pasts ? MESSAGE : 0, Z_SYNC_FLUSH);
        }
    }
}

/* The client hangs up before the end, and asks again. */
static void abandon_a_download(int pieces)
{
    z_stream stream = { 0 };
    deflateInit(&stream, 1);
    for (size_t attempt = 0; attempt < (is_fixed ? 1 : 12); attempt++) {
        deflateReset(&stream);
        for (size_t i = 0; i < (size_t)pieces; i++)
            give_zlib(&stream, message(i), MESSAGE, Z_NO_FLUSH);
    }
}

/* ---- A stream for each batch ---- */

static void open_lz4_frames(int level)
{
    LZ4F_cctx *context = NULL;
    for (size_t i = 0; i < MESSAGES; i++) {
        if (!is_fixed || !context) {
            LZ4F_freeCompressionContext(context);
            LZ4F_createCompressionContext(&context, LZ4F_VERSION);
        }
        LZ4F_compressBegin(context, packed, ROOM,
                           &(LZ4F_preferences_t){ .compressionLevel = level });
        LZ4F_compressUpdate(context, packed, ROOM, message(i), MESSAGE, NULL);
        LZ4F_compressEnd(context, packed, ROOM, NULL);
    }
}

static void open_zstd_streams(int size)
{
    ZSTD_CCtx *kept = ZSTD_createCCtx();
    for (size_t i = 0; i < 100; i++) {
        ZSTD_CCtx *context = is_fixed ? kept : ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, size > 16 << 10 ? 7 : 3);
        give_zstd(context, input + i * (size_t)size, (size_t)size, ZSTD_e_continue);
        give_zstd(context, input, 0, ZSTD_e_end);
        if (!is_fixed)
            ZSTD_freeCCtx(context);
    }
}

static void open_zlib_streams(int size)
{
    z_stream stream = { 0 };
    deflateInit(&stream, 1);
    for (size_t i = 0; i < MESSAGES; i++) {
        if (is_fixed) {
            deflateReset(&stream);
        } else {
            deflateEnd(&stream);
            deflateInit(&stream, 1);
        }
        give_zlib(&stream, message(i), (size_t)size, Z_FINISH);
    }
}

/* ---- Bugs from public trackers. The table names each by its GitHub issue. ---- */

enum { FED = 400000, BUFFER = 8000, PAGE = 20000, PAGES = 100 };

static void write_bytewise(int is_zstd)
{
    z_stream stream = { 0 };
    ZSTD_CCtx *context = ZSTD_createCCtx();
    deflateInit(&stream, 1);
    for (size_t at = 0, piece = is_fixed ? BUFFER : 1; at < FED; at += piece) {
        if (is_zstd)
            give_zstd(context, input + at, piece, ZSTD_e_continue);
        else
            give_zlib(&stream, input + at, piece, Z_NO_FLUSH);
    }
}

static void read_bytewise(int piece)
{
    uLongf size = ROOM;
    compress2((Bytef *)packed, &size, (const Bytef *)input, FED, 1);
    z_stream stream = { .next_in = (Bytef *)packed, .next_out = (Bytef *)output };
    inflateInit(&stream);
    start_ns = cpu_ns();
    do {
        stream.avail_in = (uInt)(size - stream.total_in);
        stream.avail_out = is_fixed ? BUFFER : (uInt)piece;
    } while (inflate(&stream, Z_NO_FLUSH) == Z_OK);
}

/* An encoder's first pass only works out the length. */
static void encode_in_two_passes(int unused)
{
    z_stream stream = { 0 };
    (void)unused;
    deflateInit(&stream, 6);
    for (size_t i = 0; i < 2 * (size_t)PAGES; i += is_fixed ? 2 : 1) {
        deflateReset(&stream);
        give_zlib(&stream, input + i / 2 * PAGE, PAGE, Z_FINISH);
    }
}

static size_t page_sizes[PAGES];

static char *packed_page(size_t number)
{
    return packed + number * PAGE;
}

static void gzip_pages(void)
{
    struct libdeflate_compressor *writer = libdeflate_alloc_compressor(1);
    for (size_t i = 0; i < PAGES; i++)
        page_sizes[i] =
            libdeflate_gzip_compress(writer, input + i * PAGE, PAGE, packed_page(i), PAGE);
    start_ns = cpu_ns();
}

static void double_the_room(int first_room)
{
    struct libdeflate_decompressor *reader = libdeflate_alloc_decompressor();
    gzip_pages();
    for (size_t i = 0; i < PAGES; i++)
        for (size_t room = is_fixed ? PAGE : (size_t)first_room, size; libdeflate_gzip_decompress(
                 reader, packed_page(i), page_sizes[i], output, room, &size);)
            room *= 2;
}

static void gzip_twice(int level)
{
    struct libdeflate_compressor *writer = libdeflate_alloc_compressor(level);
    gzip_pages();
    for (size_t i = 0; i < PAGES && !is_fixed; i++)
        libdeflate_gzip_compress(writer, packed_page(i), page_sizes[i], output, ROOM);
}

/* Each row of a table has a part in each chunk, and the cache holds one chunk. */
static void miss_the_chunk_cache(int rows)
{
    struct libdeflate_decompressor *reader = libdeflate_alloc_decompressor();
    gzip_pages();
    for (size_t i = 0; i < PAGES * (size_t)(is_fixed ? 1 : rows); i++)
        libdeflate_gzip_decompress(reader, packed_page(i % PAGES), page_sizes[i % PAGES], output,
                                   PAGE, NULL);
}

static void write_pages_in_one_call(int size)
{
    ZSTD_CCtx *kept = ZSTD_createCCtx();
    for (size_t i = 0; i < 1000; i++) {
        if (is_fixed)
            ZSTD_compressCCtx(kept, packed, ROOM, message(i), (size_t)size, 3);
        else
            ZSTD_compress(packed, ROOM, message(i), (size_t)size, 3);
    }
}

static void keep_brotlis_default(int better)
{
    for (size_t i = 0, size; i < 4; i++)
        BrotliEncoderCompress(is_fixed ? better : BROTLI_DEFAULT_QUALITY, BROTLI_DEFAULT_WINDOW,
                              BROTLI_DEFAULT_MODE, PAGE, (const uint8_t *)input + i * PAGE,
                              (size = ROOM, &size), (uint8_t *)packed);
}

#define TWIN(run, way, kind)                                                                       \
    {                                                                                              \
#run "-" #way, kind, run, way                                                              \
    }

static const struct twin {
    const char *name, *kind;
    void (*run)(int way);
    int way;
} twins[] = {
    TWIN(give_zstd_a_dictionary, 0, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 1, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 2, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 3, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 4, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 5, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 6, "repeated-dictionary"),
    TWIN(give_zstd_a_dictionary, 7, "repeated-dictionary"),
    TWIN(read_with_a_dictionary, 0, "repeated-dictionary"),
    TWIN(read_with_a_dictionary, 1, "repeated-dictionary"),
    TWIN(give_zlib_a_dictionary, Z_FINISH, "repeated-dictionary"),
    TWIN(give_zlib_a_dictionary, Z_SYNC_FLUSH, "repeated-dictionary"),
    TWIN(give_lz4_a_dictionary, 0, "repeated-dictionary"),
    TWIN(flush_zlib, Z_SYNC_FLUSH, "frequent-flushes"),
    TWIN(flush_zlib, Z_FULL_FLUSH, "frequent-flushes"),
    TWIN(flush_zstd, 0, "frequent-flushes"),
    TWIN(flush_zstd, 1, "frequent-flushes"),
    TWIN(flush_lz4, 0, "frequent-flushes"),
    TWIN(flush_xz, 0, "frequent-flushes"),
    TWIN(pack_base64, 0, "no-gain"),
    TWIN(read_backwards, 0, "repeated-input"),
    TWIN(read_backwards, 1, "repeated-input"),
    TWIN(read_blocks_again, 0, "repeated-input"),
    TWIN(broadcast, 0, "repeated-input"),
    TWIN(broadcast, 1, "repeated-input"),
    TWIN(abandon_a_download, 300, "repeated-input"),
    TWIN(open_lz4_frames, 4, "context-churn"),
    TWIN(open_zstd_streams, 12000, "context-churn"),
    TWIN(open_zstd_streams, 30000, "context-churn"),
    TWIN(open_zlib_streams, 1500, "context-churn"),
    TWIN(write_bytewise, 1, "tiny-calls"),                /* luben/zstd-jni#141 */
    TWIN(write_bytewise, 0, "tiny-calls"),                /* pentaho/pentaho-kettle#1177 */
    TWIN(read_bytewise, 4, "tiny-calls"),                 /* imaya/zlib.js#21 */
    TWIN(encode_in_two_passes, 0, "repeated-input"),      /* IBM/sarama#8 */
    TWIN(miss_the_chunk_cache, 6, "repeated-input"),      /* cositools/cosipy#106 */
    TWIN(double_the_room, 4000, "failed-calls"),          /* ebiggers/libdeflate#116 */
    TWIN(gzip_twice, 6, "already-compressed"),            /* gin-contrib/gzip#124 */
    TWIN(write_pages_in_one_call, 2000, "context-churn"), /* apache/arrow#48851 */
    TWIN(open_zstd_streams, 3000, "context-churn"),       /* apache/arrow-rs#8386 */
    TWIN(keep_brotlis_default, 4, "costly-level"),        /* illagrenan/django-brotli#117 */
};

int main(int argc, char **argv)
{
    is_fixed = argc > 2 && strcmp(argv[2], "fixed") == 0;
    changes_dictionary = argc > 2 && !is_fixed;
    for (const struct twin *twin = twins; twin < twins + COUNT(twins); twin++) {
        if (argc == 1) {
            printf("%s %s\n", twin->name, twin->kind);
        } else if (strcmp(argv[1], twin->name) == 0) {
            fill_with_text(input, ROOM, 1);
            fill_with_text(dictionary, DICTIONARY, 2);
            start_ns = cpu_ns();
            twin->run(twin->way);
            printf("%ju\n", (uintmax_t)(cpu_ns() - start_ns));
        }
    }
    return 0;
}
