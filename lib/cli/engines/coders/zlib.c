#include <zlib.h>

#include "cli/engines/coders/zlib_like.h"

/* zlib's own are macros. */
static int init_deflater(z_stream *stream, int level, int method, int bits, int memory,
                         int strategy)
{
    return deflateInit2(stream, level, method, bits, memory, strategy);
}

static int init_inflater(z_stream *stream, int bits)
{
    return inflateInit2(stream, bits);
}

static const struct ct_zlib_functions functions = { .deflate_init = init_deflater,
                                                    .deflate_reset = deflateReset,
                                                    .deflate = deflate,
                                                    .deflate_end = deflateEnd,
                                                    .inflate_init = init_inflater,
                                                    .inflate_reset = inflateReset,
                                                    .inflate = inflate,
                                                    .inflate_end = inflateEnd,
                                                    .deflate_params = deflateParams,
                                                    .deflate_dictionary = deflateSetDictionary,
                                                    .inflate_dictionary = inflateSetDictionary };

const struct ct_coder CT_CODER(CT_ZLIB) = { CT_ZLIB_LIKE(functions), .highest_level = 9,
                                            .levels_to_try = { 1, 3, 4, 6, 9 } };
