/* What we use of bzlib.h. */
#ifndef CT_CATALOG_ABI_BZIP2_H
#define CT_CATALOG_ABI_BZIP2_H

enum {
    BZ_RUN = 0,
    BZ_FLUSH = 1,
    BZ_OK = 0,
    BZ_STREAM_END = 4,
    BZ_PARAM_ERROR = -2,
    BZ_CONFIG_ERROR = -9,
    BZ_MAX_UNUSED = 5000
};

typedef void BZFILE;

typedef struct {
    char *next_in;
    unsigned avail_in, total_in_lo32, total_in_hi32;
    char *next_out;
    unsigned avail_out, total_out_lo32, total_out_hi32;
    void *unused[2];
    void (*bzfree)(void *, void *);
    void *opaque;
} bz_stream;

const char *BZ2_bzlibVersion(void);

#endif
