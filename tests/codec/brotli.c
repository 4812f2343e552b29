#include <brotli/decode.h>
#include <brotli/encode.h>
#include <string.h>

#include "scenarios.h"

const char codec_name[] = "brotli";

static bool encode(int quality, size_t count, size_t *room, char *to)
{
    return BrotliEncoderCompress(quality, 18, BROTLI_MODE_TEXT, count, (uint8_t *)text, room,
                                 (uint8_t *)to);
}

void pack_inputs(void)
{
    packed->size = ROOM;
    CHECK(encode(2, length, &packed->size, packed->bytes));
    /* Quality 1 leaves out the built-in words, whose distances an attached dictionary would move.
     */
    packed[1].size = ROOM;
    CHECK(encode(1, length, &packed[1].size, packed[1].bytes));
}

static void encode_whole(int quality, size_t count)
{
    size_t written = ROOM;
    bool done = encode(quality, count, &written, out);
    tally(done, count, written);
}

COMPRESSES(BrotliEncoderCompress, 4, 18, PLAIN)
{
    encode_whole(4, length);
}

COMPRESSES(quality_10_has_a_path_of_its_own, 10, 18, PLAIN)
{
    encode_whole(10, piece_of(length));
}

COMPRESSES(no_room, 1, 18, FAILS)
{
    tally_failure(encode(1, length, &(size_t){ 10 }, out), length);
}

/* With no room, all the output has to be taken. */
static void encode_stream(BrotliEncoderState *state, size_t room)
{
    BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, 3);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_LGWIN, 16);
    const uint8_t *from = (uint8_t *)text;
    uint8_t *to = (uint8_t *)out;
    while (!BrotliEncoderIsFinished(state)) {
        size_t left = (size_t)(text + length - (const char *)from), input = piece_of(left),
               output = room;
        BROTLI_BOOL done = BrotliEncoderCompressStream(
            state, left <= PIECE ? BROTLI_OPERATION_FINISH : BROTLI_OPERATION_PROCESS, &input,
            &from, &output, room ? &to : NULL, NULL);
        tally(done, piece_of(left) - input, room - output);
        while (!room && BrotliEncoderHasMoreOutput(state)) {
            size_t taken = PIECE;
            const uint8_t *bytes = BrotliEncoderTakeOutput(state, &taken);
            tally(0, 0, taken);
            to = mempcpy(to, bytes, taken);
        }
    }
    BrotliEncoderDestroyInstance(state);
}

COMPRESSES(BrotliEncoderCompressStream, 3, 16, STREAMED)
{
    encode_stream(BrotliEncoderCreateInstance(NULL, NULL, NULL), PIECE / 8);
}

COMPRESSES(BrotliEncoderTakeOutput, 3, 16, STREAMED)
{
    encode_stream(BrotliEncoderCreateInstance(NULL, NULL, NULL), 0);
}

DECOMPRESSES(BrotliDecoderDecompress, PLAIN)
{
    tally(BrotliDecoderDecompress(packed->size, (uint8_t *)packed->bytes, &(size_t){ ROOM },
                                  (uint8_t *)out),
          packed->size, length);
}

DECOMPRESSES(cut_short, FAILS)
{
    tally_failure(
        BrotliDecoderDecompress(9, (uint8_t *)packed->bytes, &(size_t){ ROOM }, (uint8_t *)out), 9);
}

static void decode_stream(BrotliDecoderState *state, size_t room)
{
    const uint8_t *from = (uint8_t *)packed->bytes;
    uint8_t *to = (uint8_t *)out;
    while (!BrotliDecoderIsFinished(state)) {
        size_t offered = piece_of((size_t)(packed->bytes + packed->size - (const char *)from));
        size_t input = offered, output = room;
        BrotliDecoderResult result =
            BrotliDecoderDecompressStream(state, &input, &from, &output, room ? &to : NULL, NULL);
        CHECK(result != BROTLI_DECODER_RESULT_ERROR);
        tally(result, offered - input, room - output);
        while (!room && BrotliDecoderHasMoreOutput(state)) {
            size_t taken = PIECE;
            const uint8_t *bytes = BrotliDecoderTakeOutput(state, &taken);
            tally(0, 0, taken);
            to = mempcpy(to, bytes, taken);
        }
    }
    BrotliDecoderDestroyInstance(state);
}

DECOMPRESSES(BrotliDecoderDecompressStream, STREAMED)
{
    decode_stream(BrotliDecoderCreateInstance(NULL, NULL, NULL), PIECE);
}

DECOMPRESSES(BrotliDecoderTakeOutput, STREAMED)
{
    decode_stream(BrotliDecoderCreateInstance(NULL, NULL, NULL), 0);
}

#if __has_include(<brotli/shared_dictionary.h>)
/* It is attached first, so the parameters that follow must not hide it. */
COMPRESSES(BrotliEncoderAttachPreparedDictionary, 3, 16, STREAMED | DICTIONARY | UNIFORM)
{
    BrotliEncoderPreparedDictionary *prepared = BrotliEncoderPrepareDictionary(
        BROTLI_SHARED_DICTIONARY_RAW, DICTIONARY_SIZE, (uint8_t *)dictionary, 3, NULL, NULL, NULL);
    BrotliEncoderState *state = BrotliEncoderCreateInstance(NULL, NULL, NULL);
    CHECK(BrotliEncoderAttachPreparedDictionary(state, prepared));
    encode_stream(state, PIECE);
    BrotliEncoderDestroyPreparedDictionary(prepared);
}

DECOMPRESSES(BrotliDecoderAttachDictionary, STREAMED | DICTIONARY | UNIFORM)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    CHECK(BrotliDecoderAttachDictionary(state, BROTLI_SHARED_DICTIONARY_RAW, DICTIONARY_SIZE,
                                        (uint8_t *)dictionary));
    size_t input = packed[1].size, room = ROOM;
    BrotliDecoderResult result = BrotliDecoderDecompressStream(
        state, &input, &(const uint8_t *){ (uint8_t *)packed[1].bytes }, &room,
        &(uint8_t *){ (uint8_t *)out }, NULL);
    CHECK(result == BROTLI_DECODER_RESULT_SUCCESS);
    tally(result, packed[1].size, ROOM - room);
    BrotliDecoderDestroyInstance(state);
}
#endif
