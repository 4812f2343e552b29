/* What we use of zstd.h and zstd_errors.h. */
#ifndef CT_CATALOG_ABI_ZSTD_H
#define CT_CATALOG_ABI_ZSTD_H

#include <stddef.h>

enum { ZSTD_BLOCKSIZE_MAX = 1 << 17, ZSTD_error_GENERIC = 1, ZSTD_error_maxCode = 120 };

typedef struct ZSTD_CCtx_s ZSTD_CCtx;
typedef struct ZSTD_CCtx_s ZSTD_CStream;
typedef struct ZSTD_DCtx_s ZSTD_DCtx;
typedef struct ZSTD_DCtx_s ZSTD_DStream;
typedef struct ZSTD_CDict_s ZSTD_CDict;
typedef struct ZSTD_DDict_s ZSTD_DDict;
typedef struct opaque_sequence ZSTD_Sequence;

typedef enum { ZSTD_e_continue = 0, ZSTD_e_flush = 1, ZSTD_e_end = 2 } ZSTD_EndDirective;
typedef enum { ZSTD_reset_session_only = 1 } ZSTD_ResetDirective;
typedef enum { ZSTD_dlm_byCopy = 0 } ZSTD_dictLoadMethod_e;
typedef enum { ZSTD_dct_auto = 0, ZSTD_dct_rawContent = 1 } ZSTD_dictContentType_e;
typedef enum {
    ZSTD_c_compressionLevel = 100,
    ZSTD_c_windowLog = 101,
    ZSTD_c_hashLog = 102,
    ZSTD_c_chainLog = 103,
    ZSTD_c_searchLog = 104,
    ZSTD_c_minMatch = 105,
    ZSTD_c_targetLength = 106,
    ZSTD_c_strategy = 107,
    ZSTD_c_contentSizeFlag = 200,
    ZSTD_c_dictIDFlag = 202,
    ZSTD_c_nbWorkers = 400
} ZSTD_cParameter;

typedef struct {
    const void *src;
    size_t size, pos;
} ZSTD_inBuffer;

typedef struct {
    void *dst;
    size_t size, pos;
} ZSTD_outBuffer;

typedef struct {
    unsigned long long ingested, consumed, produced, flushed;
    unsigned unused[2];
} ZSTD_frameProgression;

typedef struct {
    unsigned windowLog, chainLog, hashLog, searchLog, minMatch, targetLength, strategy;
} ZSTD_compressionParameters;

typedef struct {
    int unused[3];
} ZSTD_frameParameters;

typedef struct {
    ZSTD_compressionParameters cParams;
    int unused[3];
} ZSTD_parameters;

typedef struct {
    void *unused[3];
} ZSTD_customMem;

unsigned ZSTD_versionNumber(void);
size_t ZSTD_CCtx_getParameter(const ZSTD_CCtx *context, ZSTD_cParameter parameter, int *value);
ZSTD_frameProgression ZSTD_getFrameProgression(const ZSTD_CCtx *context);
size_t ZSTD_nextSrcSizeToDecompress(ZSTD_DCtx *context);

#endif
