/* Wrappers for zlib. The gz* files are counted at the deflate and inflate calls under them. */
#include "codec/zlib_like.h"

#define CODEC CT_ZLIB

CT_DECLARE_HELPER(zlibVersion);

CT_VERSION_FROM_TEXT(ask_version, zlibVersion)

CT_ZLIB_COMPRESS(compress, CT_OUTERMOST)
CT_ZLIB_COMPRESS2(compress2, CT_OUTERMOST)
CT_ZLIB_UNCOMPRESS(uncompress, CT_OUTERMOST)
CT_OPTIONAL(uncompress2);
CT_ZLIB_UNCOMPRESS2(uncompress2, CT_OUTERMOST)

/* From 1.3.2, the four above call these. */
CT_OPTIONAL(compress_z);
CT_ZLIB_COMPRESS(compress_z, CT_OUTER)
CT_OPTIONAL(compress2_z);
CT_ZLIB_COMPRESS2(compress2_z, CT_OUTER)
CT_OPTIONAL(uncompress_z);
CT_ZLIB_UNCOMPRESS(uncompress_z, CT_OUTER)
CT_OPTIONAL(uncompress2_z);
CT_ZLIB_UNCOMPRESS2(uncompress2_z, CT_OUTER)

CT_ZLIB_DEFLATE(deflate, CT_PLAIN)
CT_ZLIB_INIT(deflateInit_, (, const char *version, int size), (, version, size))
CT_ZLIB_INIT2(deflateInit2_, (, const char *version, int size), (, version, size))
CT_ZLIB_PARAMS(deflateParams)
CT_ZLIB_DEFLATE_DICTIONARY(deflateSetDictionary)
CT_ZLIB_COPY(deflateCopy)
CT_ZLIB_RESET(deflateReset)
CT_ZLIB_END(deflateEnd)

CT_ZLIB_INFLATE(inflate, CT_PLAIN)
CT_ZLIB_INFLATE_BACK(inflateBack)
CT_ZLIB_INFLATE_DICTIONARY(inflateSetDictionary)
