/* What we use of lz4.h, lz4hc.h and lz4frame.h. */
#ifndef CT_CATALOG_ABI_LZ4_H
#define CT_CATALOG_ABI_LZ4_H

#include <stddef.h>
#include <stdint.h>

enum { LZ4HC_CLEVEL_DEFAULT = 9, LZ4HC_CLEVEL_MAX = 12, LZ4F_ERROR_GENERIC = 1 };

typedef union LZ4_stream_u LZ4_stream_t;
typedef union LZ4_streamHC_u LZ4_streamHC_t;
typedef union LZ4_streamDecode_u LZ4_streamDecode_t;
typedef struct LZ4F_cctx_s LZ4F_cctx;
typedef struct LZ4F_dctx_s LZ4F_dctx;
typedef struct LZ4F_CDict_s LZ4F_CDict;
typedef struct opaque_frame_info LZ4F_frameInfo_t;
typedef struct opaque_compress_options LZ4F_compressOptions_t;
typedef struct opaque_decompress_options LZ4F_decompressOptions_t;

/* An LZ4_stream_t, if it was built with the usual size of table. */
typedef struct {
    uint32_t unused_hashes[1 << 12];
    const uint8_t *dictionary;
    const uint8_t *dictCtx; /* before 1.9.4, `dictionary` was here */
    uint32_t currentOffset; /* and this was first */
    uint32_t tableType, dictSize;
} LZ4_stream_t_internal;

/* What an LZ4_streamHC_t starts with. */
typedef struct {
    uint32_t unused_hashes[1 << 15];
    uint16_t unused_chains[1 << 16];
    const void *unused_end;
    const uint8_t *prefixStart; /* before 1.9.4, it is less by `dictLimit` */
    const void *unused_pointer;
    uint32_t dictLimit, lowLimit, nextToUpdate;
    short compressionLevel;
    int8_t favorDecSpeed;
    /* and more */
} LZ4HC_CCtx_internal;

typedef struct {
    uint64_t unused_frame_info[4];
    int compressionLevel;
    unsigned autoFlush, favorDecSpeed;
    /* and more */
} LZ4F_preferences_t;

int LZ4_versionNumber(void);

#endif
