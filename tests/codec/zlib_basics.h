/* The scenarios that zlib, zlib-ng and miniz all have, under zlib's names. */
#ifndef ZLIB_BASICS_H
#define ZLIB_BASICS_H

#include <string.h>

#include "scenarios.h"

enum { ZLIB, RAW };

static int step(int (*function)(z_stream *, int), z_stream *stream, int flush)
{
    uInt input = stream->avail_in, output = stream->avail_out;
    int result = function(stream, flush);
    if (result == Z_DATA_ERROR)
        tally_failure(result, input - stream->avail_in);
    else
        tally(result, input - stream->avail_in, output - stream->avail_out);
    return result;
}

static z_stream *deflater(z_stream *stream, int level, int bits)
{
    *stream = (z_stream){ .next_in = (Bytef *)text, .next_out = (Bytef *)out };
    CHECK(deflateInit2(stream, level, Z_DEFLATED, bits, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    return stream;
}

/* Input and room come in pieces, so that calls take only a part of what they are offered. */
static size_t finish(z_stream *stream)
{
    for (int result = Z_OK; result != Z_STREAM_END;) {
        size_t left = (size_t)(text + length - (char *)stream->next_in);
        stream->avail_in = (uInt)piece_of(left);
        stream->avail_out = PIECE / 8;
        result = step(deflate, stream, left <= PIECE ? Z_FINISH : Z_NO_FLUSH);
    }
    return stream->total_out;
}

static void feed_half(z_stream *stream)
{
    stream->avail_in = (uInt)length / 2;
    stream->avail_out = LARGE;
    CHECK(step(deflate, stream, Z_NO_FLUSH) == Z_OK);
}

COMPRESSES(compress, 6, 15, PLAIN)
{
    uLongf written = ROOM;
    int result = compress((Bytef *)out, &written, (Bytef *)text, length);
    tally(result, length, written);
}

COMPRESSES(compress2, 2, 15, PLAIN)
{
    uLongf written = ROOM;
    int result = compress2((Bytef *)out, &written, (Bytef *)text, length, 2);
    tally(result, length, written);
}

COMPRESSES(no_room, 2, 15, FAILS)
{
    tally_failure(compress2((Bytef *)out, &(uLongf){ 10 }, (Bytef *)text, length, 2), length);
}

COMPRESSES(deflate, 6, 15, STREAMED)
{
    z_stream stream = { .next_in = (Bytef *)text, .next_out = (Bytef *)out };
    deflateInit(&stream, Z_DEFAULT_COMPRESSION);
    finish(&stream);
    deflateEnd(&stream);
}

DECOMPRESSES(uncompress, PLAIN)
{
    uLongf written = ROOM;
    int result = uncompress((Bytef *)out, &written, (Bytef *)packed->bytes, packed->size);
    tally(result, packed->size, written);
}

DECOMPRESSES(uncompress2, PLAIN)
{
    uLongf written = ROOM, read = packed->size + 9;
    int result = uncompress2((Bytef *)out, &written, (Bytef *)packed->bytes, &read);
    tally(result, read, written);
}

COMPRESSES(reset_in_a_frame, 3, 15, STREAMED | ONLY_SMALL)
{
    z_stream stream;
    feed_half(deflater(&stream, 3, 15));
    deflateReset(&stream);
    stream.next_in = (Bytef *)text;
    finish(&stream);
    deflateEnd(&stream);
}

static void inflate_all(const char *bytes, size_t count, int bits,
                        void (*give_dictionary)(z_stream *))
{
    z_stream stream = { .next_in = (Bytef *)bytes, .next_out = (Bytef *)out };
    inflateInit2(&stream, bits);
    if (give_dictionary && bits < 0)
        give_dictionary(&stream);
    for (int result = Z_OK; result != Z_STREAM_END && result != Z_DATA_ERROR;) {
        stream.avail_in = (uInt)piece_of((size_t)(bytes + count - (char *)stream.next_in));
        stream.avail_out = PIECE;
        result = step(inflate, &stream, Z_NO_FLUSH);
        if (result == Z_NEED_DICT && give_dictionary)
            give_dictionary(&stream);
    }
    inflateEnd(&stream);
}

DECOMPRESSES(inflate, STREAMED | UNIFORM)
{
    inflate_all(packed[RAW].bytes, packed[RAW].size, -15, NULL);
}

DECOMPRESSES(not_zlib, STREAMED | FAILS)
{
    inflate_all(text, length, 15, NULL);
}

#endif
