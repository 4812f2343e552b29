/* The scenarios that zlib and zlib-ng have beyond the basics. */
#ifndef ZLIB_SCENARIOS_H
#define ZLIB_SCENARIOS_H

#include "zlib_basics.h"

enum { GZIP = RAW + 1, WITH_DICTIONARY, RAW_WITH_DICTIONARY, GZIP_BITS = 31 };

void pack_inputs(void)
{
    static const int bits[] = { 15, -15, GZIP_BITS, 15, -15 };
    for (int kind = 0; kind <= RAW_WITH_DICTIONARY; kind++) {
        z_stream stream;
        deflater(&stream, 6, bits[kind]);
        if (kind >= WITH_DICTIONARY)
            deflateSetDictionary(&stream, (Bytef *)dictionary, DICTIONARY_SIZE);
        packed[kind].size = finish(&stream);
        memcpy(packed[kind].bytes, out, packed[kind].size);
        deflateEnd(&stream);
    }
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

static void set_dictionary(z_stream *stream)
{
    CHECK(inflateSetDictionary(stream, (Bytef *)dictionary, DICTIONARY_SIZE) == Z_OK);
}

DECOMPRESSES(inflate_gzip, STREAMED)
{
    inflate_all(packed[GZIP].bytes, packed[GZIP].size, GZIP_BITS, NULL);
}

DECOMPRESSES(inflate_with_dictionary, STREAMED | DICTIONARY | UNIFORM)
{
    inflate_all(packed[WITH_DICTIONARY].bytes, packed[WITH_DICTIONARY].size, 15, set_dictionary);
}

DECOMPRESSES(inflate_raw_with_dictionary, STREAMED | DICTIONARY | UNIFORM)
{
    inflate_all(packed[RAW_WITH_DICTIONARY].bytes, packed[RAW_WITH_DICTIONARY].size, -15,
                set_dictionary);
}

static unsigned give(void *position, z_const unsigned char **bytes)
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

#endif
