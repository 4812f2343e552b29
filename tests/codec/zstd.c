/* What tests/api/test_zstd.c leaves: the decompressors' dictionaries, and the newest functions. */
#define ZSTD_STATIC_LINKING_ONLY
#define ZSTD_DISABLE_DEPRECATE_WARNINGS
#include <string.h>
#include <zstd.h>

#include "scenarios.h"

enum { ALONE, WITH_DICTIONARY, LEVEL = 2, WINDOW_LOG = 17 };

const char codec_name[] = "zstd";

static ZSTD_CCtx *writer;
static ZSTD_DCtx *reader;
static ZSTD_DDict *prepared;

/* The dictionary is plain text, which has no ID for a frame to name. */
#define BYTES dictionary, DICTIONARY_SIZE

void pack_inputs(void)
{
    if (!writer) {
        writer = ZSTD_createCCtx();
        prepared = ZSTD_createDDict(BYTES);
    }
    packed[ALONE].size = ZSTD_compressCCtx(writer, packed[ALONE].bytes, ROOM, text, length, 1);
    packed[WITH_DICTIONARY].size = ZSTD_compress_usingDict(writer, packed[WITH_DICTIONARY].bytes,
                                                           ROOM, text, length, BYTES, 1);
}

static void set_up_writer(void)
{
    ZSTD_CCtx_reset(writer, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(writer, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(writer, ZSTD_c_windowLog, WINDOW_LOG);
}

/* These are only timed, and must pass their arguments on. */
COMPRESSES(prepared_in_each_way, 1, 0, DICTIONARY | MIXED | ONLY_SMALL)
{
    ZSTD_CDict *ways[] = { ZSTD_createCDict_byReference(BYTES, 1),
                           ZSTD_createCDict_advanced(BYTES, ZSTD_dlm_byRef, ZSTD_dct_rawContent,
                                                     ZSTD_getCParams(1, 0, DICTIONARY_SIZE),
                                                     ZSTD_defaultCMem) };
    for (size_t i = 0; i < 2; i++) {
        size_t size = ZSTD_compress_usingCDict(writer, out, ROOM, text, length, ways[i]);
        tally((long long)size, length, size);
        CHECK(ZSTD_freeCDict(ways[i]) == 0);
    }
}

static void write_with_loaded(size_t result)
{
    CHECK(result == 0);
    size_t size = ZSTD_compress2(writer, out, ROOM, text, length);
    tally((long long)size, length, size);
}

COMPRESSES(loaded_in_each_way, LEVEL, 0, DICTIONARY | MIXED | ONLY_SMALL)
{
    set_up_writer();
    write_with_loaded(ZSTD_CCtx_loadDictionary(writer, BYTES));
    write_with_loaded(ZSTD_CCtx_loadDictionary_byReference(writer, BYTES));
    write_with_loaded(
        ZSTD_CCtx_loadDictionary_advanced(writer, BYTES, ZSTD_dlm_byRef, ZSTD_dct_rawContent));
    write_with_loaded(ZSTD_CCtx_refPrefix(writer, BYTES));
    write_with_loaded(ZSTD_initCStream_usingDict(writer, BYTES, LEVEL));
    write_with_loaded(ZSTD_CCtx_refPrefix_advanced(writer, BYTES, ZSTD_dct_rawContent));
    ZSTD_CDict *digested = ZSTD_createCDict(BYTES, LEVEL);
    write_with_loaded(ZSTD_CCtx_refCDict(writer, digested));
    write_with_loaded(ZSTD_initCStream_usingCDict(writer, digested));
    set_up_writer();
    ZSTD_freeCDict(digested);
}

static void read_with_prepared(ZSTD_DDict *digested)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    const struct packed *frame = &packed[WITH_DICTIONARY];
    size_t size =
        ZSTD_decompress_usingDDict(context, out, ROOM, frame->bytes, frame->size, digested);
    tally((long long)size, frame->size, size);
    CHECK(ZSTD_freeDDict(digested) == 0 && ZSTD_freeDCtx(context) == 0);
}

DECOMPRESSES(ZSTD_createDDict_byReference, DICTIONARY | ONLY_SMALL)
{
    read_with_prepared(ZSTD_createDDict_byReference(BYTES));
}

DECOMPRESSES(ZSTD_createDDict_advanced, DICTIONARY | ONLY_SMALL)
{
    read_with_prepared(
        ZSTD_createDDict_advanced(BYTES, ZSTD_dlm_byRef, ZSTD_dct_rawContent, ZSTD_defaultCMem));
}

COMPRESSES(settings_in_the_context, LEVEL, WINDOW_LOG, STREAMED)
{
    ZSTD_inBuffer from = { text, length, 0 };
    ZSTD_outBuffer to = { out, ROOM, 0 };
    set_up_writer();
    for (ZSTD_EndDirective end = ZSTD_e_flush; end <= ZSTD_e_end; end++) {
        size_t read = from.pos, written = to.pos;
        CHECK(ZSTD_compressStream2(writer, &to, &from, end) == 0);
        tally(0, from.pos - read, to.pos - written);
    }
}

#if ZSTD_VERSION_NUMBER >= 10507
COMPRESSES(ZSTD_compressSequencesAndLiterals, LEVEL, 10, ONLY_SMALL)
{
    const ZSTD_Sequence literals_then_copy[] = { { 200, 200, 200, 0 }, { 0, 0, 0, 0 } };
    set_up_writer();
    ZSTD_CCtx_setParameter(writer, ZSTD_c_blockDelimiters, ZSTD_sf_explicitBlockDelimiters);
    size_t written = ZSTD_compressSequencesAndLiterals(writer, out, ROOM, literals_then_copy, 2,
                                                       text, 200, LARGE, 400);
    CHECK(!ZSTD_isError(written));
    tally(0, 400, written);
}
#endif

static void read_frame(int kind)
{
    ZSTD_inBuffer from = { packed[kind].bytes, 0, 0 };
    ZSTD_outBuffer to = { out, ROOM, 0 };
    for (size_t wanted = 1; wanted;) {
        size_t read = from.pos, written = to.pos;
        from.size += from.size ? piece_of(packed[kind].size - from.size) : 20;
        wanted = ZSTD_decompressStream(reader, &to, &from);
        CHECK(!ZSTD_isError(wanted));
        tally((long long)wanted, from.pos - read, to.pos - written);
    }
}

#define READS(name, kind, traits, create, ...)                                                     \
    DECOMPRESSES(name, STREAMED | UNIFORM | (traits))                                              \
    {                                                                                              \
        reader = create;                                                                           \
        __VA_ARGS__;                                                                               \
        read_frame(kind);                                                                          \
        ZSTD_freeDCtx(reader);                                                                     \
    }
#define READS_WITH(name, ...)                                                                      \
    READS(name, WITH_DICTIONARY, DICTIONARY | ONLY_SMALL, ZSTD_createDCtx(),                       \
          name(reader, __VA_ARGS__))

READS_WITH(ZSTD_DCtx_loadDictionary, BYTES)
READS_WITH(ZSTD_DCtx_loadDictionary_byReference, BYTES)
READS_WITH(ZSTD_DCtx_loadDictionary_advanced, BYTES, ZSTD_dlm_byRef, ZSTD_dct_rawContent)
READS_WITH(ZSTD_initDStream_usingDict, BYTES)
READS_WITH(ZSTD_DCtx_refDDict, prepared)
READS_WITH(ZSTD_initDStream_usingDDict, prepared)
READS_WITH(ZSTD_DCtx_refPrefix, BYTES)
READS_WITH(ZSTD_DCtx_refPrefix_advanced, BYTES, ZSTD_dct_rawContent)

READS(a_new_session_keeps_it, WITH_DICTIONARY, DICTIONARY, ZSTD_createDCtx(),
      ZSTD_DCtx_refDDict(reader, prepared), ZSTD_DCtx_reset(reader, ZSTD_reset_session_only))

#define DROPS_IT(name, ...)                                                                        \
    READS(name, ALONE, ONLY_SMALL, ZSTD_createDCtx(), ZSTD_DCtx_refDDict(reader, prepared),        \
          __VA_ARGS__)

DROPS_IT(ZSTD_DCtx_reset, ZSTD_DCtx_reset(reader, ZSTD_reset_parameters))
DROPS_IT(ZSTD_initDStream, ZSTD_initDStream(reader))
DROPS_IT(no_dictionary, ZSTD_DCtx_loadDictionary(reader, NULL, 0))

/* Every context gets the same address. */
static void *allocate(void *opaque, size_t size)
{
    static _Alignas(64) char memory[2][1 << 20];
    (void)opaque;
    CHECK(size <= sizeof *memory);
    return memory[reader != NULL];
}

static void release(void *opaque, void *memory)
{
    (void)opaque, (void)memory;
}

static ZSTD_DCtx *after_one_with_a_dictionary(ZSTD_DCtx *(*create)(ZSTD_customMem))
{
    const ZSTD_customMem allocator = { allocate, release, NULL };
    reader = NULL;
    ZSTD_DCtx_refDDict(create(allocator), prepared);
    return create(allocator);
}

READS(ZSTD_createDCtx_advanced, ALONE, ONLY_SMALL,
      after_one_with_a_dictionary(ZSTD_createDCtx_advanced), (void)0)
READS(ZSTD_createDStream_advanced, ALONE, ONLY_SMALL,
      after_one_with_a_dictionary(ZSTD_createDStream_advanced), (void)0)

DECOMPRESSES(whole_with_a_prefix, DICTIONARY | UNIFORM)
{
    const struct packed *frame = &packed[WITH_DICTIONARY];
    reader = ZSTD_createDCtx();
    ZSTD_DCtx_refPrefix(reader, BYTES);
    tally(0, frame->size, ZSTD_decompressDCtx(reader, out, ROOM, frame->bytes, frame->size));
    ZSTD_freeDCtx(reader);
}
