/* Debian 12 has no zlib-ng, so this is run only with conda-forge's. */
#if __has_include(<zlib-ng.h>)
#define WITH_GZFILEOP
#include <zlib-ng.h>

/* The library still has these two, which only the header of 2.0 declares. */
int zng_deflateInit_(zng_stream *stream, int level, const char *version, int size);
int zng_deflateInit2_(zng_stream *stream, int level, int method, int bits, int memory, int strategy,
                      const char *version, int size);

#define z_stream zng_stream
#define compress zng_compress
#define compress2 zng_compress2
#define uncompress zng_uncompress
#define uncompress2 zng_uncompress2
#define deflate zng_deflate
#define deflateInit zng_deflateInit
#define deflateInit2 zng_deflateInit2
#define deflateParams zng_deflateParams
#define deflateSetDictionary zng_deflateSetDictionary
#define deflateCopy zng_deflateCopy
#define deflateReset zng_deflateReset
#define deflateEnd zng_deflateEnd
#define inflate zng_inflate
#define inflateInit2 zng_inflateInit2
#define inflateSetDictionary zng_inflateSetDictionary
#define inflateEnd zng_inflateEnd
#define inflateBack zng_inflateBack
#define inflateBackInit zng_inflateBackInit
#define inflateBackEnd zng_inflateBackEnd
#define gzopen zng_gzopen
#define gzread zng_gzread
#define gzwrite zng_gzwrite
#define gzputc zng_gzputc
#define gzclose zng_gzclose

#include "zlib_scenarios.h"

const char codec_name[] = "zlib-ng";

COMPRESSES(built_for_2_0, 2, 15, STREAMED)
{
    z_stream stream = { .next_in = (Bytef *)text, .next_out = (Bytef *)out };
    CHECK(zng_deflateInit_(&stream, 2, ZLIBNG_VERSION, sizeof stream) == Z_OK);
    finish(&stream);
    deflateEnd(&stream);
}

COMPRESSES(built_for_2_0_with_a_window, 2, 11, STREAMED)
{
    z_stream stream = { .next_in = (Bytef *)text, .next_out = (Bytef *)out };
    CHECK(zng_deflateInit2_(&stream, 2, Z_DEFLATED, 11, 8, 0, ZLIBNG_VERSION, sizeof stream) ==
          Z_OK);
    finish(&stream);
    deflateEnd(&stream);
}

COMPRESSES(zng_deflateSetParams, 7, 15, STREAMED | MIXED)
{
    z_stream stream;
    feed_half(deflater(&stream, 2, 15));
    uInt room = stream.avail_out;
    int result = zng_deflateSetParams(
        &stream, &(zng_deflate_param_value){ Z_DEFLATE_LEVEL, &(int){ 7 }, sizeof(int), 0 }, 1);
    tally(result, 0, room - stream.avail_out);
    finish(&stream);
    deflateEnd(&stream);
}
#endif
