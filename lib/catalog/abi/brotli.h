/* What we use of brotli/encode.h and brotli/decode.h. */
#ifndef CT_CATALOG_ABI_BROTLI_H
#define CT_CATALOG_ABI_BROTLI_H

#include <stddef.h>
#include <stdint.h>

enum {
    BROTLI_MIN_QUALITY = 0,
    BROTLI_MAX_QUALITY = 11,
    BROTLI_DEFAULT_QUALITY = 11,
    BROTLI_MIN_WINDOW_BITS = 10,
    BROTLI_LARGE_MAX_WINDOW_BITS = 30,
    BROTLI_DEFAULT_WINDOW = 22
};

typedef struct BrotliEncoderStateStruct BrotliEncoderState;
typedef struct BrotliDecoderStateStruct BrotliDecoderState;
typedef enum { BROTLI_SHARED_DICTIONARY_RAW = 0 } BrotliSharedDictionaryType;
typedef struct BrotliEncoderPreparedDictionaryStruct BrotliEncoderPreparedDictionary;

typedef enum { BROTLI_MODE_GENERIC = 0 } BrotliEncoderMode;
typedef enum { BROTLI_OPERATION_FLUSH = 1, BROTLI_OPERATION_FINISH = 2 } BrotliEncoderOperation;
typedef enum {
    BROTLI_PARAM_MODE = 0,
    BROTLI_PARAM_QUALITY = 1,
    BROTLI_PARAM_LGWIN = 2
} BrotliEncoderParameter;
typedef enum {
    BROTLI_DECODER_RESULT_ERROR = 0,
    BROTLI_DECODER_RESULT_SUCCESS = 1
} BrotliDecoderResult;

typedef void *(*brotli_alloc_func)(void *opaque, size_t size);
typedef void (*brotli_free_func)(void *opaque, void *memory);

uint32_t BrotliEncoderVersion(void);
int BrotliEncoderIsFinished(BrotliEncoderState *state);
int BrotliEncoderHasMoreOutput(BrotliEncoderState *state);
uint32_t BrotliDecoderVersion(void);
int BrotliDecoderIsFinished(const BrotliDecoderState *state);

#endif
