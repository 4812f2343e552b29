#include <libdeflate.h>

#include "scenarios.h"

enum { DEFLATE, ZLIB, GZIP };

const char codec_name[] = "libdeflate";

static struct libdeflate_decompressor *decompressor;

static size_t pack(__typeof__(libdeflate_gzip_compress) *function, int level, char *to, size_t room)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    size_t written = function(compressor, text, length, to, room);
    libdeflate_free_compressor(compressor);
    return written;
}

void pack_inputs(void)
{
    if (!decompressor)
        decompressor = libdeflate_alloc_decompressor();
    packed[DEFLATE].size = pack(libdeflate_deflate_compress, 1, packed[DEFLATE].bytes, ROOM);
    packed[ZLIB].size = pack(libdeflate_zlib_compress, 1, packed[ZLIB].bytes, ROOM);
    packed[GZIP].size = pack(libdeflate_gzip_compress, 1, packed[GZIP].bytes, ROOM);
}

#define FORMAT(format, kind, level)                                                                \
    COMPRESSES(format##_compress, level, 15, PLAIN)                                                \
    {                                                                                              \
        tally(0, length, pack(libdeflate_##format##_compress, level, out, ROOM));                  \
    }                                                                                              \
    DECOMPRESSES(format##_decompress, PLAIN)                                                       \
    {                                                                                              \
        tally(libdeflate_##format##_decompress(decompressor, packed[kind].bytes,                   \
                                               packed[kind].size, out, length, NULL),              \
              packed[kind].size, length);                                                          \
    }                                                                                              \
    DECOMPRESSES(format##_decompress_ex, PLAIN)                                                    \
    {                                                                                              \
        size_t read, written;                                                                      \
        CHECK(!libdeflate_##format##_decompress_ex(decompressor, packed[kind].bytes,               \
                                                   packed[kind].size + 9, out, 2 * length, &read,  \
                                                   &written));                                     \
        tally(0, read, written);                                                                   \
    }

FORMAT(deflate, DEFLATE, 1)
FORMAT(zlib, ZLIB, 4)
FORMAT(gzip, GZIP, 7)

COMPRESSES(no_room, 1, 15, FAILS)
{
    tally_failure((long long)pack(libdeflate_gzip_compress, 1, out, 20), length);
}

DECOMPRESSES(not_gzip, FAILS)
{
    tally_failure(libdeflate_gzip_decompress(decompressor, text, length, out, length, NULL),
                  length);
}

#if LIBDEFLATE_VERSION_MAJOR * 100 + LIBDEFLATE_VERSION_MINOR >= 119
COMPRESSES(libdeflate_alloc_compressor_ex, 3, 15, PLAIN)
{
    const struct libdeflate_options options = { .sizeof_options = sizeof options };
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor_ex(3, &options);
    tally(0, length, libdeflate_gzip_compress(compressor, text, length, out, ROOM));
    libdeflate_free_compressor(compressor);
}
#endif
