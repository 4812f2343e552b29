#define LZ4_DISABLE_DEPRECATE_WARNINGS
#define LZ4_STATIC_LINKING_ONLY
#define LZ4_HC_STATIC_LINKING_ONLY
#define LZ4F_STATIC_LINKING_ONLY
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

#include "scenarios.h"

enum { BLOCK, BLOCK_WITH_DICTIONARY, FRAME, FRAME_WITH_DICTIONARY, HIGH = 4 };

const char codec_name[] = "lz4";

static LZ4_stream_t fast_state;
static LZ4_streamHC_t high_state;
static LZ4_streamDecode_t decode_state;
static LZ4F_cctx *writer;
static LZ4F_dctx *reader;
static LZ4F_CDict *prepared;
static const LZ4F_preferences_t high_preferences = { .compressionLevel = HIGH };

static LZ4_stream_t *fast(void)
{
    return LZ4_initStream(&fast_state, sizeof fast_state);
}

static LZ4_streamHC_t *high(void)
{
    LZ4_resetStreamHC(&high_state, HIGH);
    return &high_state;
}

static LZ4_streamDecode_t *decoder(void)
{
    LZ4_setStreamDecode(&decode_state, NULL, 0);
    return &decode_state;
}

void pack_inputs(void)
{
    if (!prepared) {
        prepared = LZ4F_createCDict(dictionary, DICTIONARY_SIZE);
        LZ4F_createCompressionContext(&writer, LZ4F_VERSION);
        LZ4F_createDecompressionContext(&reader, LZ4F_VERSION);
    }
    packed[BLOCK].size = (size_t)LZ4_compress_default(text, packed[BLOCK].bytes, (int)length, ROOM);
    LZ4_loadDict(fast(), dictionary, DICTIONARY_SIZE);
    packed[BLOCK_WITH_DICTIONARY].size = (size_t)LZ4_compress_fast_continue(
        &fast_state, text, packed[BLOCK_WITH_DICTIONARY].bytes, (int)length, ROOM, 1);
    packed[FRAME].size = LZ4F_compressFrame(packed[FRAME].bytes, ROOM, text, length, NULL);
    packed[FRAME_WITH_DICTIONARY].size = LZ4F_compressFrame_usingCDict(
        writer, packed[FRAME_WITH_DICTIONARY].bytes, ROOM, text, length, prepared, NULL);
}

#define TEXT text, out, (int)length
#define PACKS_BLOCK(name, level, traits, ...)                                                      \
    COMPRESSES(name, level, 16, traits)                                                            \
    {                                                                                              \
        int taken = (int)length, result = name(__VA_ARGS__);                                       \
        CHECK(result > 0);                                                                         \
        tally(result, (size_t)taken, (size_t)result);                                              \
    }

PACKS_BLOCK(LZ4_compress_default, 1, PLAIN, TEXT, ROOM)
PACKS_BLOCK(LZ4_compress_fast, -7, PLAIN, TEXT, ROOM, 8)
PACKS_BLOCK(LZ4_compress_fast_extState, 1, PLAIN, &fast_state, TEXT, ROOM, 0)
PACKS_BLOCK(LZ4_compress_destSize, 1, PLAIN, text, out, &taken, (int)length / 8)
PACKS_BLOCK(LZ4_compress_fast_continue, -1, STREAMED | UNIFORM, fast(), TEXT, ROOM, 2)
PACKS_BLOCK(LZ4_compress_HC, 9, PLAIN, TEXT, ROOM, 0)
PACKS_BLOCK(LZ4_compress_HC_extStateHC, HIGH, PLAIN, &high_state, TEXT, ROOM, HIGH)
PACKS_BLOCK(LZ4_compress_HC_destSize, HIGH, PLAIN, &high_state, text, out, &taken, (int)length / 8,
            HIGH)
PACKS_BLOCK(LZ4_compress_HC_continue, HIGH, STREAMED, high(), TEXT, ROOM)
PACKS_BLOCK(LZ4_compress_HC_continue_destSize, HIGH, STREAMED, high(), text, out, &taken,
            (int)length / 8)
PACKS_BLOCK(LZ4_compress, 1, PLAIN, TEXT)
PACKS_BLOCK(LZ4_compress_limitedOutput, 1, PLAIN, TEXT, ROOM)
PACKS_BLOCK(LZ4_compress_withState, 1, PLAIN, &fast_state, TEXT)
PACKS_BLOCK(LZ4_compress_limitedOutput_withState, 1, ONLY_SMALL, &fast_state, TEXT, ROOM)
PACKS_BLOCK(LZ4_compress_continue, 1, STREAMED | ONLY_SMALL, fast(), TEXT)
PACKS_BLOCK(LZ4_compress_limitedOutput_continue, 1, STREAMED | ONLY_SMALL, fast(), TEXT, ROOM)
PACKS_BLOCK(LZ4_compressHC, 9, ONLY_SMALL, TEXT)
PACKS_BLOCK(LZ4_compressHC_limitedOutput, 9, ONLY_SMALL, TEXT, ROOM)
PACKS_BLOCK(LZ4_compressHC2, HIGH, ONLY_SMALL, TEXT, HIGH)
PACKS_BLOCK(LZ4_compressHC2_limitedOutput, HIGH, ONLY_SMALL, TEXT, ROOM, HIGH)
PACKS_BLOCK(LZ4_compressHC_withStateHC, 9, ONLY_SMALL, &high_state, TEXT)
PACKS_BLOCK(LZ4_compressHC_limitedOutput_withStateHC, 9, ONLY_SMALL, &high_state, TEXT, ROOM)
PACKS_BLOCK(LZ4_compressHC2_withStateHC, HIGH, ONLY_SMALL, &high_state, TEXT, HIGH)
PACKS_BLOCK(LZ4_compressHC2_limitedOutput_withStateHC, HIGH, ONLY_SMALL, &high_state, TEXT, ROOM,
            HIGH)
PACKS_BLOCK(LZ4_compressHC_continue, HIGH, STREAMED | ONLY_SMALL, high(), TEXT)
PACKS_BLOCK(LZ4_compressHC_limitedOutput_continue, HIGH, STREAMED | ONLY_SMALL, high(), TEXT, ROOM)
#ifdef STATIC_CODEC
PACKS_BLOCK(LZ4_compress_fast_extState_fastReset, 1, PLAIN, fast(), TEXT, ROOM, 1)
PACKS_BLOCK(LZ4_compress_HC_extStateHC_fastReset, HIGH, PLAIN, high(), TEXT, ROOM, HIGH)
#if LZ4_VERSION_NUMBER >= 11000
PACKS_BLOCK(LZ4_compress_destSize_extState, -1, PLAIN, fast(), text, out, &taken, (int)length / 8,
            2)
#endif
#endif

#define WITH_DICTIONARY dictionary, DICTIONARY_SIZE

#define PACKS_WITH(name, level, load, ...)                                                         \
    COMPRESSES(name, level, 16, STREAMED | DICTIONARY | UNIFORM | ONLY_SMALL)                      \
    {                                                                                              \
        load;                                                                                      \
        int result = __VA_ARGS__;                                                                  \
        tally(result, length, (size_t)result);                                                     \
    }
#define FAST_BLOCK LZ4_compress_fast_continue(&fast_state, TEXT, ROOM, 1)
#define HIGH_BLOCK LZ4_compress_HC_continue(&high_state, TEXT, ROOM)

PACKS_WITH(LZ4_loadDict, 1, LZ4_loadDict(fast(), WITH_DICTIONARY), FAST_BLOCK)
PACKS_WITH(LZ4_loadDictHC, HIGH, LZ4_loadDictHC(high(), WITH_DICTIONARY), HIGH_BLOCK)
#if LZ4_VERSION_NUMBER >= 11000
PACKS_WITH(LZ4_loadDictSlow, 1, LZ4_loadDictSlow(fast(), WITH_DICTIONARY), FAST_BLOCK)
#endif
#if LZ4_VERSION_NUMBER >= 11000 || defined(STATIC_CODEC)
static LZ4_stream_t loaded_fast;
static LZ4_streamHC_t loaded_high;

PACKS_WITH(LZ4_attach_dictionary, 1,
           (LZ4_loadDict(&loaded_fast, WITH_DICTIONARY),
            LZ4_attach_dictionary(fast(), &loaded_fast)),
           FAST_BLOCK)
PACKS_WITH(LZ4_attach_HC_dictionary, HIGH,
           (LZ4_loadDictHC(&loaded_high, WITH_DICTIONARY),
            LZ4_attach_HC_dictionary(high(), &loaded_high)),
           HIGH_BLOCK)
#endif

COMPRESSES(linked_blocks, 1, 16, STREAMED | UNIFORM | ONLY_SMALL)
{
    int half = (int)length / 2,
        first = LZ4_compress_fast_continue(fast(), text, out, half, ROOM, 1);
    tally(first, (size_t)half, (size_t)first);
    int second = LZ4_compress_fast_continue(&fast_state, text + half, out + first, half, LARGE, 1);
    tally(second, (size_t)half, (size_t)second);
}

static void *old_stream(void)
{
    LZ4_resetStreamStateHC(&high_state, text);
    return &high_state;
}

PACKS_BLOCK(LZ4_compressHC2_continue, HIGH, STREAMED, old_stream(), TEXT, HIGH)
PACKS_BLOCK(LZ4_compressHC2_limitedOutput_continue, HIGH, STREAMED, old_stream(), TEXT, ROOM, HIGH)

COMPRESSES(no_room, 1, 16, FAILS)
{
    tally_failure(LZ4_compress_default(TEXT, 10), length);
}

#define FROM(kind) packed[kind].bytes, out, (int)packed[kind].size
#define UNPACKS_BLOCK(name, traits, kind, ...)                                                     \
    DECOMPRESSES(name, traits)                                                                     \
    {                                                                                              \
        tally(name(__VA_ARGS__), packed[kind].size, length);                                       \
    }

UNPACKS_BLOCK(LZ4_decompress_safe, PLAIN, BLOCK, FROM(BLOCK), (int)length)
UNPACKS_BLOCK(LZ4_decompress_safe_partial, PLAIN, BLOCK, FROM(BLOCK), (int)length, (int)length)
UNPACKS_BLOCK(LZ4_decompress_safe_usingDict, DICTIONARY, BLOCK_WITH_DICTIONARY,
              FROM(BLOCK_WITH_DICTIONARY), (int)length, WITH_DICTIONARY)
UNPACKS_BLOCK(LZ4_decompress_safe_continue, STREAMED, BLOCK, decoder(), FROM(BLOCK), (int)length)
UNPACKS_BLOCK(LZ4_decompress_safe_withPrefix64k, STREAMED, BLOCK, FROM(BLOCK), (int)length)
UNPACKS_BLOCK(LZ4_decompress_fast, PLAIN, BLOCK, packed->bytes, out, (int)length)
UNPACKS_BLOCK(LZ4_decompress_fast_usingDict, DICTIONARY, BLOCK_WITH_DICTIONARY,
              packed[BLOCK_WITH_DICTIONARY].bytes, out, (int)length, WITH_DICTIONARY)
UNPACKS_BLOCK(LZ4_decompress_fast_continue, STREAMED, BLOCK, decoder(), packed->bytes, out,
              (int)length)
UNPACKS_BLOCK(LZ4_decompress_fast_withPrefix64k, STREAMED, BLOCK, packed->bytes, out, (int)length)
UNPACKS_BLOCK(LZ4_uncompress, PLAIN, BLOCK, packed->bytes, out, (int)length)
UNPACKS_BLOCK(LZ4_uncompress_unknownOutputSize, PLAIN, BLOCK, FROM(BLOCK), (int)length)

DECOMPRESSES(LZ4_setStreamDecode, STREAMED | DICTIONARY | UNIFORM)
{
    LZ4_setStreamDecode(&decode_state, WITH_DICTIONARY);
    tally(LZ4_decompress_safe_continue(&decode_state, FROM(BLOCK_WITH_DICTIONARY), (int)length),
          packed[BLOCK_WITH_DICTIONARY].size, length);
}

#if LZ4_VERSION_NUMBER >= 10904
UNPACKS_BLOCK(LZ4_decompress_safe_partial_usingDict, DICTIONARY, BLOCK_WITH_DICTIONARY,
              FROM(BLOCK_WITH_DICTIONARY), (int)length, (int)length, WITH_DICTIONARY)
#endif

DECOMPRESSES(too_little_room, FAILS)
{
    tally_failure(LZ4_decompress_safe(FROM(BLOCK), 10), packed[BLOCK].size);
}

static size_t wrote(size_t result, size_t input)
{
    CHECK(!LZ4F_isError(result));
    tally((long long)result, input, result);
    return result;
}

COMPRESSES(LZ4F_compressFrame, HIGH, 16, PLAIN)
{
    wrote(LZ4F_compressFrame(out, ROOM, text, length, &high_preferences), length);
}

COMPRESSES(LZ4F_compressFrame_usingCDict, 1, 16, DICTIONARY)
{
    wrote(LZ4F_compressFrame_usingCDict(writer, out, ROOM, text, length, prepared, NULL), length);
}

static void write_frame(size_t header, __typeof__(LZ4F_compressUpdate) *update)
{
    size_t used = wrote(header, 0);
    for (size_t done = 0; done < length; done += PIECE) {
        size_t piece = piece_of(length - done);
        used += wrote(update(writer, out + used, ROOM - used, text + done, piece, NULL), piece);
        if (done == 0)
            used += wrote(LZ4F_flush(writer, out + used, ROOM - used, NULL), 0);
    }
    wrote(LZ4F_compressEnd(writer, out + used, ROOM - used, NULL), 0);
}

COMPRESSES(LZ4F_compressUpdate, HIGH, 16, STREAMED)
{
    write_frame(LZ4F_compressBegin(writer, out, ROOM, &high_preferences), LZ4F_compressUpdate);
}

COMPRESSES(LZ4F_compressBegin_usingCDict, 1, 16, STREAMED | DICTIONARY)
{
    write_frame(LZ4F_compressBegin_usingCDict(writer, out, ROOM, prepared, NULL),
                LZ4F_compressUpdate);
}

#if LZ4_VERSION_NUMBER >= 11000
COMPRESSES(LZ4F_compressBegin_usingDict, HIGH, 16, STREAMED | DICTIONARY | UNIFORM)
{
    write_frame(LZ4F_compressBegin_usingDict(writer, out, ROOM, WITH_DICTIONARY, &high_preferences),
                LZ4F_compressUpdate);
}
#endif

/* conda-forge's library does not export it. */
#if LZ4_VERSION_NUMBER >= 10904 && !defined(NEWEST_CODEC)
COMPRESSES(LZ4F_uncompressedUpdate, 1, 16, STREAMED)
{
    const LZ4F_preferences_t independent = { .frameInfo.blockMode = LZ4F_blockIndependent };
    write_frame(LZ4F_compressBegin(writer, out, ROOM, &independent), LZ4F_uncompressedUpdate);
}
#endif

static void read_frame(const struct packed *frame, size_t read, bool with_dictionary)
{
    for (size_t written = 0, wanted = 1; wanted;) {
        size_t input = piece_of(frame->size - read), output = PIECE;
        wanted = with_dictionary
                     ? LZ4F_decompress_usingDict(reader, out + written, &output,
                                                 frame->bytes + read, &input, WITH_DICTIONARY, NULL)
                     : LZ4F_decompress(reader, out + written, &output, frame->bytes + read, &input,
                                       NULL);
        CHECK(!LZ4F_isError(wanted));
        tally((long long)wanted, input, output);
        read += input;
        written += output;
    }
}

DECOMPRESSES(LZ4F_decompress, STREAMED)
{
    size_t header = packed[FRAME].size;
    size_t wanted =
        LZ4F_getFrameInfo(reader, &(LZ4F_frameInfo_t){ 0 }, packed[FRAME].bytes, &header);
    tally((long long)wanted, header, 0);
    read_frame(&packed[FRAME], header, false);
}

DECOMPRESSES(with_new_contexts, STREAMED)
{
    CHECK(!LZ4F_freeCompressionContext(writer) && !LZ4F_freeDecompressionContext(reader));
    CHECK(!LZ4F_createCompressionContext(&writer, LZ4F_VERSION) &&
          !LZ4F_createDecompressionContext(&reader, LZ4F_VERSION));
    read_frame(&packed[FRAME], 0, false);
}

DECOMPRESSES(LZ4F_decompress_usingDict, STREAMED | DICTIONARY)
{
    read_frame(&packed[FRAME_WITH_DICTIONARY], 0, true);
}
