/* A use of each wrapped zstd function, which keeps its own count of calls and bytes. */
#ifndef ZSTD_SCENARIOS_H
#define ZSTD_SCENARIOS_H

#include "api.h"

#include <zdict.h>

enum { SIZE = 300000, BIG = 5 << 20, DICTIONARY_SIZE = 4096, PIECE = 7000, LEVEL = 5 };
enum {
    NO_LEVEL = COMPTRACE_LEVEL_UNKNOWN,
    DICTIONARY = COMPTRACE_DICTIONARY,
    STREAMED = COMPTRACE_STREAMED
};

static char text[BIG], dictionary[DICTIONARY_SIZE], out[ZSTD_COMPRESSBOUND(BIG)];
static char plain_frame[SIZE], dictionary_frame[SIZE], block[SIZE];
static size_t dictionary_size, plain_size, dictionary_frame_size, block_size;
static ZSTD_CCtx *cctx;
static ZSTD_DCtx *dctx;
static ZSTD_CDict *cdict;
static ZSTD_DDict *ddict;

/* What the test itself passed and got. The output is at the start of `out`. */
static struct truth {
    uint64_t calls, errors, input, output;
} truth;

static size_t tally(size_t result, size_t input, size_t output)
{
    truth.calls++;
    truth.errors += ZSTD_isError(result) != 0;
    truth.input += input;
    truth.output += output;
    return result;
}

static size_t one_shot(size_t result, size_t input)
{
    return tally(result, input, ZSTD_isError(result) ? 0 : result);
}

static void set(ZSTD_cParameter parameter, int value)
{
    assert_false(ZSTD_isError(ZSTD_CCtx_setParameter(cctx, parameter, value)));
}

static ZSTD_parameters raw_parameters(void)
{
    return ZSTD_getParams(LEVEL, SIZE, 0);
}

#define WHOLE_TEXT out, sizeof out, text, SIZE

static void simple(void)
{
    one_shot(ZSTD_compress(WHOLE_TEXT, LEVEL), SIZE);
}

static void default_level(void)
{
    one_shot(ZSTD_compress(WHOLE_TEXT, 0), SIZE);
}

static void negative_level(void)
{
    one_shot(ZSTD_compressCCtx(cctx, WHOLE_TEXT, -3), SIZE);
}

static void no_room(void)
{
    one_shot(ZSTD_compressCCtx(cctx, out, 100, text, SIZE, LEVEL), SIZE);
}

static void advanced(void)
{
    set(ZSTD_c_compressionLevel, LEVEL);
    one_shot(ZSTD_compress2(cctx, WHOLE_TEXT), SIZE);
}

static void with_reference(void)
{
    ZSTD_CCtx_refCDict(cctx, cdict);
    one_shot(ZSTD_compress2(cctx, WHOLE_TEXT), SIZE);
}

static void with_dictionary(void)
{
    one_shot(ZSTD_compress_usingDict(cctx, WHOLE_TEXT, dictionary, dictionary_size, LEVEL), SIZE);
}

static void with_cdict(void)
{
    one_shot(ZSTD_compress_usingCDict(cctx, WHOLE_TEXT, cdict), SIZE);
}

static void with_cdict_advanced(void)
{
    one_shot(ZSTD_compress_usingCDict_advanced(cctx, WHOLE_TEXT, cdict, raw_parameters().fParams),
             SIZE);
}

static void with_raw_parameters(void)
{
    one_shot(ZSTD_compress_advanced(cctx, WHOLE_TEXT, NULL, 0, raw_parameters()), SIZE);
}

static void with_sequences(void)
{
    const ZSTD_Sequence literals_then_copy[] = {
        { .litLength = 500, .offset = 500, .matchLength = 500 }
    };
    char twice[1000];
    memcpy(twice, text, 500);
    memcpy(twice + 500, text, 500);
    set(ZSTD_c_compressionLevel, LEVEL);
    one_shot(
        ZSTD_compressSequences(cctx, out, sizeof out, literals_then_copy, 1, twice, sizeof twice),
        sizeof twice);
}

typedef size_t stream_call(ZSTD_outBuffer *to, ZSTD_inBuffer *from, bool last);

/* Offers input and room in small pieces, so that calls take only part of what they are offered. */
static void pump(stream_call *call, const char *input, size_t size, size_t room)
{
    ZSTD_inBuffer from = { input, 0, 0 };
    ZSTD_outBuffer to = { out, 0, truth.output };
    for (size_t left = 1; left || from.pos < size;) {
        size_t read = from.pos, written = to.pos;
        from.size = read + PIECE < size ? read + PIECE : size;
        to.size = written + room;
        left = call(&to, &from, read == size);
        tally(left, from.pos - read, to.pos - written);
        if (ZSTD_isError(left))
            return;
        left |= read < size && input == text; /* a compressor has yet to be told of the end */
    }
}

static size_t call_stream2(ZSTD_outBuffer *to, ZSTD_inBuffer *from, bool last)
{
    return ZSTD_compressStream2(cctx, to, from, last ? ZSTD_e_end : ZSTD_e_continue);
}

static size_t call_simple_args(ZSTD_outBuffer *to, ZSTD_inBuffer *from, bool last)
{
    return ZSTD_compressStream2_simpleArgs(cctx, to->dst, to->size, &to->pos, from->src, from->size,
                                           &from->pos, last ? ZSTD_e_end : ZSTD_e_continue);
}

static size_t call_old_stream(ZSTD_outBuffer *to, ZSTD_inBuffer *from, bool last)
{
    if (last)
        return ZSTD_endStream(cctx, to);
    return truth.calls % 10 == 9 ? ZSTD_flushStream(cctx, to) : ZSTD_compressStream(cctx, to, from);
}

static size_t call_decompress(ZSTD_outBuffer *to, ZSTD_inBuffer *from, bool last)
{
    (void)last;
    return ZSTD_decompressStream(dctx, to, from);
}

static size_t call_decompress_simple_args(ZSTD_outBuffer *to, ZSTD_inBuffer *from, bool last)
{
    (void)last;
    return ZSTD_decompressStream_simpleArgs(dctx, to->dst, to->size, &to->pos, from->src,
                                            from->size, &from->pos);
}

static void stream(stream_call *call, size_t size, int workers)
{
    set(ZSTD_c_compressionLevel, LEVEL);
    set(ZSTD_c_nbWorkers, workers);
    set(ZSTD_c_jobSize, workers ? 1 << 20 : 0);
    pump(call, text, size, 3000);
}

static void streamed(void)
{
    stream(call_stream2, SIZE, 0);
}

static void streamed_simple_args(void)
{
    stream(call_simple_args, SIZE, 0);
}

static void streamed_the_old_way(void)
{
    stream(call_old_stream, SIZE, 0);
}

static void streamed_with_dictionary(void)
{
    ZSTD_CCtx_loadDictionary(cctx, dictionary, dictionary_size);
    streamed();
}

/* zstd pretends to take small pieces, and later moves the position back to compress them. */
static void streamed_from_stable_input(void)
{
    set(ZSTD_c_stableInBuffer, 1);
    stream(call_stream2, SIZE, 0);
}

static void streamed_with_workers(void)
{
    stream(call_stream2, BIG, 2);
}

static void streamed_as_one_job(void)
{
    stream(call_stream2, SIZE, 2);
}

static void whole_with_workers(void)
{
    set(ZSTD_c_compressionLevel, LEVEL);
    set(ZSTD_c_nbWorkers, 2);
    one_shot(ZSTD_compress2(cctx, out, sizeof out, text, BIG), BIG);
}

static void bufferless(size_t begun)
{
    tally(begun, 0, 0);
    one_shot(ZSTD_compressContinue(cctx, out, sizeof out, text, SIZE / 2), SIZE / 2);
    one_shot(ZSTD_compressEnd(cctx, out + truth.output, SIZE, text + SIZE / 2, SIZE / 2), SIZE / 2);
}

static void begun(void)
{
    bufferless(ZSTD_compressBegin(cctx, LEVEL));
}

static void begun_with_dictionary(void)
{
    bufferless(ZSTD_compressBegin_usingDict(cctx, dictionary, dictionary_size, LEVEL));
}

static void begun_with_cdict(void)
{
    bufferless(ZSTD_compressBegin_usingCDict(cctx, cdict));
}

static void begun_with_cdict_advanced(void)
{
    bufferless(ZSTD_compressBegin_usingCDict_advanced(cctx, cdict, raw_parameters().fParams, SIZE));
}

static void begun_with_raw_parameters(void)
{
    bufferless(ZSTD_compressBegin_advanced(cctx, NULL, 0, raw_parameters(), SIZE));
}

static void one_block(void)
{
    tally(ZSTD_compressBegin(cctx, LEVEL), 0, 0);
    one_shot(ZSTD_compressBlock(cctx, out, sizeof out, text, PIECE), PIECE);
}

#define PLAIN out, sizeof out, plain_frame, plain_size
#define WITH_DICTIONARY out, sizeof out, dictionary_frame, dictionary_frame_size

static void unpacked(void)
{
    one_shot(ZSTD_decompress(PLAIN), plain_size);
}

static void unpacked_with_context(void)
{
    one_shot(ZSTD_decompressDCtx(dctx, PLAIN), plain_size);
}

static void unpacked_cut_short(void)
{
    one_shot(ZSTD_decompress(PLAIN - 9), plain_size - 9);
}

static void unpacked_with_dictionary(void)
{
    one_shot(ZSTD_decompress_usingDict(dctx, WITH_DICTIONARY, dictionary, dictionary_size),
             dictionary_frame_size);
}

static void unpacked_with_ddict(void)
{
    one_shot(ZSTD_decompress_usingDDict(dctx, WITH_DICTIONARY, ddict), dictionary_frame_size);
}

static void unpacked_with_reference(void)
{
    ZSTD_DCtx_refDDict(dctx, ddict);
    one_shot(ZSTD_decompressDCtx(dctx, WITH_DICTIONARY), dictionary_frame_size);
}

static void drained(void)
{
    pump(call_decompress, plain_frame, plain_size, 3000);
}

static void drained_simple_args(void)
{
    pump(call_decompress_simple_args, plain_frame, plain_size, 3000);
}

static void drained_twice(void)
{
    drained();
    drained();
}

static void drained_with_dictionary(void)
{
    ZSTD_DCtx_refDDict(dctx, ddict);
    pump(call_decompress, dictionary_frame, dictionary_frame_size, 3000);
}

static void drained_of_rubbish(void)
{
    pump(call_decompress, text + 1, SIZE, 3000);
}

static void unpacked_block(void)
{
    ZSTD_decompressBegin(dctx);
    one_shot(ZSTD_decompressBlock(dctx, out, sizeof out, block, block_size), block_size);
}

static void unpacked_bufferless(void)
{
    ZSTD_decompressBegin(dctx);
    for (size_t wanted; (wanted = ZSTD_nextSrcSizeToDecompress(dctx));)
        one_shot(ZSTD_decompressContinue(dctx, out + truth.output, SIZE, plain_frame + truth.input,
                                         wanted),
                 wanted);
}

struct scenario {
    const char *name;
    void (*run)(void);
    enum comptrace_direction direction;
    int32_t level;
    uint32_t flags, workers;
    bool fails;
};

#define COMPRESSES(scenario, ...)                                                                  \
    {                                                                                              \
        .name = #scenario, scenario, COMPTRACE_COMPRESS, .level = __VA_ARGS__                      \
    }
#define DECOMPRESSES(scenario, ...)                                                                \
    {                                                                                              \
        .name = #scenario, scenario, COMPTRACE_DECOMPRESS, NO_LEVEL, .flags = __VA_ARGS__          \
    }

static const struct scenario scenarios[] = {
    COMPRESSES(simple, LEVEL),
    COMPRESSES(default_level, 3),
    COMPRESSES(negative_level, -3),
    COMPRESSES(no_room, LEVEL, .fails = true),
    COMPRESSES(advanced, LEVEL),
    COMPRESSES(with_reference, LEVEL, DICTIONARY),
    COMPRESSES(with_dictionary, LEVEL, DICTIONARY),
    COMPRESSES(with_cdict, LEVEL, DICTIONARY),
    COMPRESSES(with_cdict_advanced, LEVEL, DICTIONARY),
    COMPRESSES(with_raw_parameters, NO_LEVEL),
    COMPRESSES(with_sequences, LEVEL),
    COMPRESSES(streamed, LEVEL, STREAMED),
    COMPRESSES(streamed_simple_args, LEVEL, STREAMED),
    COMPRESSES(streamed_the_old_way, LEVEL, STREAMED),
    COMPRESSES(streamed_with_dictionary, LEVEL, STREAMED | DICTIONARY),
    COMPRESSES(streamed_from_stable_input, LEVEL, STREAMED),
    COMPRESSES(streamed_with_workers, LEVEL, STREAMED, 2),
    COMPRESSES(streamed_as_one_job, LEVEL, STREAMED, 2),
    COMPRESSES(whole_with_workers, LEVEL, 0, 2),
    COMPRESSES(begun, LEVEL, STREAMED),
    COMPRESSES(begun_with_dictionary, LEVEL, STREAMED | DICTIONARY),
    COMPRESSES(begun_with_cdict, LEVEL, STREAMED | DICTIONARY),
    COMPRESSES(begun_with_cdict_advanced, LEVEL, STREAMED | DICTIONARY),
    COMPRESSES(begun_with_raw_parameters, NO_LEVEL, STREAMED),
    COMPRESSES(one_block, LEVEL),
    DECOMPRESSES(unpacked, 0),
    DECOMPRESSES(unpacked_with_context, 0),
    DECOMPRESSES(unpacked_cut_short, 0, .fails = true),
    DECOMPRESSES(unpacked_with_dictionary, DICTIONARY),
    DECOMPRESSES(unpacked_with_ddict, DICTIONARY),
    DECOMPRESSES(unpacked_with_reference, DICTIONARY),
    DECOMPRESSES(drained, STREAMED),
    DECOMPRESSES(drained_simple_args, STREAMED),
    DECOMPRESSES(drained_twice, STREAMED),
    DECOMPRESSES(drained_with_dictionary, STREAMED | DICTIONARY),
    DECOMPRESSES(drained_of_rubbish, STREAMED, .fails = true),
    DECOMPRESSES(unpacked_block, 0),
    DECOMPRESSES(unpacked_bufferless, STREAMED),
};

static int prepare(void **state)
{
    (void)state;
    size_t sizes[200];
    for (size_t i = 0; i < COUNT(sizes); i++)
        sizes[i] = 1000;
    fill_with_text(text, sizeof text, 1);
    dictionary_size =
        ZDICT_trainFromBuffer(dictionary, sizeof dictionary, text, sizes, COUNT(sizes));
    cdict = ZSTD_createCDict(dictionary, dictionary_size, LEVEL);
    ddict = ZSTD_createDDict(dictionary, dictionary_size);
    cctx = ZSTD_createCCtx();
    plain_size = ZSTD_compress(plain_frame, SIZE, text, SIZE, LEVEL);
    dictionary_frame_size =
        ZSTD_compress_usingCDict(cctx, dictionary_frame, SIZE, text, SIZE, cdict);
    ZSTD_compressBegin(cctx, LEVEL);
    block_size = ZSTD_compressBlock(cctx, block, SIZE, text, PIECE);
    ZSTD_freeCCtx(cctx);
    return ZDICT_isError(dictionary_size) || ZSTD_isError(plain_size) || ZSTD_isError(block_size);
}

#endif
