#include <string.h>
#include <zlib.h>

#include "scenarios.h"

enum { ZLIB, RAW, GZIP, WITH_DICTIONARY, GZIP_BITS = 31 };

const char codec_name[] = "zlib";

static int step(int (*function)(z_streamp, int), z_stream *stream, int flush)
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

void pack_inputs(void)
{
    static const int bits[] = { 15, -15, GZIP_BITS, 15 };
    for (int kind = 0; kind <= WITH_DICTIONARY; kind++) {
        z_stream stream;
        deflater(&stream, 6, bits[kind]);
        if (kind == WITH_DICTIONARY)
            deflateSetDictionary(&stream, (Bytef *)dictionary, DICTIONARY_SIZE);
        packed[kind].size = finish(&stream);
        memcpy(packed[kind].bytes, out, packed[kind].size);
        deflateEnd(&stream);
    }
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

COMPRESSES(raw_with_dictionary, 1, 12, STREAMED | DICTIONARY)
{
    z_stream stream;
    deflateSetDictionary(deflater(&stream, 1, -12), (Bytef *)dictionary, DICTIONARY_SIZE);
    finish(&stream);
    deflateEnd(&stream);
}

COMPRESSES(copied, 3, 15, STREAMED)
{
    z_stream stream, copy;
    feed_half(deflater(&stream, 3, GZIP_BITS));
    CHECK(deflateCopy(&copy, &stream) == Z_OK);
    deflateEnd(&stream);
    finish(&copy);
    deflateEnd(&copy);
}

COMPRESSES(reset, 3, 10, STREAMED)
{
    z_stream stream;
    deflateSetDictionary(deflater(&stream, 3, 10), (Bytef *)dictionary, DICTIONARY_SIZE);
    feed_half(&stream);
    deflateReset(&stream);
    stream.next_in = (Bytef *)text;
    finish(&stream);
    deflateEnd(&stream);
}

COMPRESSES(level_changed, 9, 15, STREAMED | MIXED)
{
    z_stream stream;
    feed_half(deflater(&stream, 1, 15));
    uInt room = stream.avail_out;
    int result = deflateParams(&stream, 9, Z_DEFAULT_STRATEGY);
    tally(result, 0, room - stream.avail_out);
    finish(&stream);
    deflateEnd(&stream);
}

COMPRESSES(gzwrite, 4, 15, STREAMED | FILE_LAYER | NEEDS_INNER_CALLS)
{
    gzFile file = gzopen(scratch_file(), "wb4");
    int result = gzwrite(file, text, (unsigned)length - 1) + gzputc(file, text[length - 1]);
    result += gzclose(file);
    tally(result, length, read_scratch_file(out));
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

static void inflate_all(const char *bytes, size_t count, int bits)
{
    z_stream stream = { .next_in = (Bytef *)bytes, .next_out = (Bytef *)out };
    inflateInit2(&stream, bits);
    for (int result = Z_OK; result != Z_STREAM_END && result != Z_DATA_ERROR;) {
        stream.avail_in = (uInt)piece_of((size_t)(bytes + count - (char *)stream.next_in));
        stream.avail_out = PIECE;
        result = step(inflate, &stream, Z_NO_FLUSH);
        if (result == Z_NEED_DICT)
            inflateSetDictionary(&stream, (Bytef *)dictionary, DICTIONARY_SIZE);
    }
    inflateEnd(&stream);
}

DECOMPRESSES(inflate, STREAMED)
{
    inflate_all(packed[GZIP].bytes, packed[GZIP].size, GZIP_BITS);
}

DECOMPRESSES(inflate_with_dictionary, STREAMED | DICTIONARY)
{
    inflate_all(packed[WITH_DICTIONARY].bytes, packed[WITH_DICTIONARY].size, 15);
}

DECOMPRESSES(not_zlib, STREAMED | FAILS)
{
    inflate_all(text, length, 15);
}

static unsigned give(void *position, unsigned char **bytes)
{
    size_t *given = position, count = piece_of(packed[RAW].size + 9 - *given);
    *bytes = (unsigned char *)packed[RAW].bytes + *given;
    *given += count;
    return (unsigned)count;
}

static int take(void *position, unsigned char *bytes, unsigned count)
{
    memcpy(out + *(size_t *)position, bytes, count);
    *(size_t *)position += count;
    return 0;
}

DECOMPRESSES(inflateBack, STREAMED)
{
    static unsigned char window[1 << 15];
    z_stream stream = { 0 };
    size_t given = 0, taken = 0;
    inflateBackInit(&stream, 15, window);
    int result = inflateBack(&stream, give, &given, take, &taken);
    tally(result, packed[RAW].size, taken);
    inflateBackEnd(&stream);
}

DECOMPRESSES(gzread, STREAMED | FILE_LAYER | NEEDS_INNER_CALLS)
{
    write_scratch_file(&packed[GZIP]);
    gzFile file = gzopen(scratch_file(), "rb");
    int count = gzread(file, out, ROOM);
    tally(count + gzclose(file), packed[GZIP].size, (size_t)count);
}
