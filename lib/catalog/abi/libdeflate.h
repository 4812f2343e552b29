/* What we use of libdeflate.h. */
#ifndef CT_CATALOG_ABI_LIBDEFLATE_H
#define CT_CATALOG_ABI_LIBDEFLATE_H

struct libdeflate_compressor;
struct libdeflate_decompressor;
struct libdeflate_options;

enum libdeflate_result { LIBDEFLATE_SUCCESS = 0, LIBDEFLATE_BAD_DATA = 1 };

#endif
