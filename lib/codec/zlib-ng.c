/* Wrappers for zlib-ng's own interface. Built to stand in for zlib, it is counted as zlib. */
#include "catalog/abi/zlib-ng.h"
#include "codec/zlib_like.h"

#define CODEC CT_ZLIB_NG

CT_DECLARE_HELPER(zlibng_version);

CT_VERSION_FROM_TEXT(ask_version, zlibng_version)

CT_ZLIB_COMPRESS(zng_compress, CT_OUTER)
CT_ZLIB_COMPRESS2(zng_compress2, CT_OUTER)
CT_ZLIB_UNCOMPRESS(zng_uncompress, CT_OUTER)
CT_ZLIB_UNCOMPRESS2(zng_uncompress2, CT_OUTER)

CT_ZLIB_DEFLATE(zng_deflate, CT_PLAIN)
CT_ZLIB_PARAMS(zng_deflateParams)
CT_ZLIB_DEFLATE_DICTIONARY(zng_deflateSetDictionary)
CT_ZLIB_COPY(zng_deflateCopy)
CT_ZLIB_RESET(zng_deflateReset)
CT_ZLIB_END(zng_deflateEnd)

/* Programs built for 2.0 call the first two, and later ones the others. */
CT_OPTIONAL(zng_deflateInit_);
CT_ZLIB_INIT(zng_deflateInit_, (, const char *version, int size), (, version, size))
CT_OPTIONAL(zng_deflateInit2_);
CT_ZLIB_INIT2(zng_deflateInit2_, (, const char *version, int size), (, version, size))
CT_OPTIONAL(zng_deflateInit);
CT_ZLIB_INIT(zng_deflateInit, (), ())
CT_OPTIONAL(zng_deflateInit2);
CT_ZLIB_INIT2(zng_deflateInit2, (), ())

CT_ZLIB_INFLATE(zng_inflate, CT_PLAIN)
CT_ZLIB_INFLATE_BACK(zng_inflateBack)
CT_ZLIB_INFLATE_DICTIONARY(zng_inflateSetDictionary)

static const int *accepted(const zng_deflate_param_value *values, size_t count,
                           zng_deflate_param which)
{
    for (size_t i = 0; i < count; i++)
        if (values[i].param == which && values[i].status == Z_OK)
            return values[i].buf;
    return NULL;
}

CT_ZLIB_TRACKER(zng_deflateSetParams,
                (z_stream * stream, zng_deflate_param_value *values, size_t count),
                (stream, values, count))
{
    bool counts = ct_zlib_enter_change(call, CODEC, stream);
    struct ct_cursors before = counts ? CT_CURSORS(stream) : (struct ct_cursors){ 0 };
    int result = real(stream, values, count);
    if (counts)
        ct_zlib_stepped(call, result, stream, before, Z_BLOCK);
    /* A parameter that this version does not know leaves the others in force. */
    if (result != Z_BUF_ERROR && result != Z_STREAM_ERROR)
        ct_zlib_changed(CODEC, stream, accepted(values, count, Z_DEFLATE_LEVEL),
                        accepted(values, count, Z_DEFLATE_STRATEGY));
    return result;
}
