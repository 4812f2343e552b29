/* What we use of zlib.h. zlib-ng and miniz have the same constants and the same stream. */
#ifndef CT_CATALOG_ABI_ZLIB_H
#define CT_CATALOG_ABI_ZLIB_H

enum {
    Z_OK = 0,
    Z_STREAM_END = 1,
    Z_NEED_DICT = 2,
    Z_STREAM_ERROR = -2,
    Z_BUF_ERROR = -5,
    Z_NO_FLUSH = 0,
    Z_PARTIAL_FLUSH = 1,
    Z_SYNC_FLUSH = 2,
    Z_FULL_FLUSH = 3,
    Z_FINISH = 4,
    Z_BLOCK = 5,
    Z_DEFAULT_COMPRESSION = -1,
    Z_DEFAULT_STRATEGY = 0,
    Z_FILTERED = 1,
    Z_HUFFMAN_ONLY = 2,
    Z_RLE = 3,
    Z_FIXED = 4,
    Z_DEFLATED = 8
};

/* zlib-ng's is a word shorter, and nothing past the totals is ever touched in a host. */
typedef struct z_stream_s {
    const unsigned char *next_in;
    unsigned avail_in;
    unsigned long total_in;
    unsigned char *next_out;
    unsigned avail_out;
    unsigned long total_out;
    void *unused_at_most[8];
} z_stream;

typedef unsigned (*in_func)(void *reader, unsigned char **bytes);
typedef int (*out_func)(void *writer, unsigned char *bytes, unsigned size);

const char *zlibVersion(void);

#endif
