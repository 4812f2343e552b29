/*
 * Wrappers for the functions that prepare or load zstd's dictionaries. They time the digesting, and
 * note which decompressors have one. A compressor's context tells that itself.
 */
#include "call/stream_dictionary.h"
#include "catalog/abi/zstd.h"
#include "codec/wrap.h"

#define GENERIC_ERROR ((size_t)-ZSTD_error_GENERIC)
#define SUCCEEDED (result <= (size_t)-ZSTD_error_maxCode)
#define BYTES const void *bytes, size_t size

/* zstd's own archive calls those of zstd.c too. */
CT_DOOR_NEEDS(ZSTD_freeCCtx);

/* ---- Preparing ---- */

#define PREPARER(type, name, direction, more, pass_more)                                           \
    CT_DIGESTING(CT_ZSTD, direction, CT_DIGESTED_AT_ONCE, type *, NULL, name,                      \
                 (BYTES CT_LIST more), (bytes, size CT_LIST pass_more))

PREPARER(ZSTD_CDict, ZSTD_createCDict, COMPTRACE_COMPRESS, (, int level), (, level))
PREPARER(ZSTD_CDict, ZSTD_createCDict_byReference, COMPTRACE_COMPRESS, (, int level), (, level))
PREPARER(ZSTD_DDict, ZSTD_createDDict, COMPTRACE_DECOMPRESS, (), ())
PREPARER(ZSTD_DDict, ZSTD_createDDict_byReference, COMPTRACE_DECOMPRESS, (), ())

#define HOW ZSTD_dictLoadMethod_e method, ZSTD_dictContentType_e type
PREPARER(ZSTD_CDict, ZSTD_createCDict_advanced, COMPTRACE_COMPRESS,
         (, HOW, ZSTD_compressionParameters parameters, ZSTD_customMem allocator),
         (, method, type, parameters, allocator))
PREPARER(ZSTD_DDict, ZSTD_createDDict_advanced, COMPTRACE_DECOMPRESS,
         (, HOW, ZSTD_customMem allocator), (, method, type, allocator))

CT_FREEING(CT_ZSTD, COMPTRACE_COMPRESS, ZSTD_freeCDict, ZSTD_CDict)

/* ---- Compressors ---- */

#define LOADER(name, more, pass_more)                                                              \
    CT_DIGESTING(CT_ZSTD, COMPTRACE_COMPRESS, CT_DIGESTED_IN_CALL, size_t, GENERIC_ERROR, name,    \
                 (ZSTD_CCtx * context, BYTES CT_LIST more),                                        \
                 (context, bytes, size CT_LIST pass_more))

LOADER(ZSTD_CCtx_loadDictionary, (), ())
LOADER(ZSTD_CCtx_loadDictionary_byReference, (), ())
LOADER(ZSTD_CCtx_loadDictionary_advanced, (, HOW), (, method, type))
LOADER(ZSTD_CCtx_refPrefix, (), ())
LOADER(ZSTD_initCStream_usingDict, (, int level), (, level))

/* ---- Decompressors ---- */

#define SETTER(name, parameters, arguments, is_given, use)                                         \
    CT_TRACKER(NULL, size_t, GENERIC_ERROR, name, (ZSTD_DCtx * context CT_LIST parameters),        \
               (context CT_LIST arguments))                                                        \
    {                                                                                              \
        size_t result = real(context CT_LIST arguments);                                           \
        if (SUCCEEDED)                                                                             \
            ct_dictionary_set(CT_ZSTD, context, (is_given) ? (use) : CT_NO_DICTIONARY);            \
        return result;                                                                             \
    }

#define FROM_BYTES(name, more, pass_more, use)                                                     \
    CT_TRACKER(NULL, size_t, GENERIC_ERROR, name, (ZSTD_DCtx * context, BYTES CT_LIST more),       \
               (context, bytes, size CT_LIST pass_more))                                           \
    {                                                                                              \
        struct ct_setup setup = ct_setup_begin_dictionary(CT_ZSTD, call->origin.stack_pointer,     \
                                                          (struct ct_bytes){ bytes, size });       \
        size_t result = real(context, bytes, size CT_LIST pass_more);                              \
        ct_setup_end_dictionary(&setup, COMPTRACE_DECOMPRESS, CT_DIGESTED_AT_ONCE);                \
        if (SUCCEEDED)                                                                             \
            ct_dictionary_set(CT_ZSTD, context, bytes &&size ? (use) : CT_NO_DICTIONARY);          \
        return result;                                                                             \
    }
#define PREPARED(name, use)                                                                        \
    SETTER(name, (, const ZSTD_DDict *prepared), (, prepared), prepared, use)

FROM_BYTES(ZSTD_DCtx_loadDictionary, (), (), CT_DICTIONARY_KEPT)
FROM_BYTES(ZSTD_DCtx_loadDictionary_byReference, (), (), CT_DICTIONARY_KEPT)
FROM_BYTES(ZSTD_DCtx_loadDictionary_advanced, (, HOW), (, method, type), CT_DICTIONARY_KEPT)
FROM_BYTES(ZSTD_initDStream_usingDict, (), (), CT_DICTIONARY_KEPT)
PREPARED(ZSTD_DCtx_refDDict, CT_DICTIONARY_KEPT)
PREPARED(ZSTD_initDStream_usingDDict, CT_DICTIONARY_KEPT)

FROM_BYTES(ZSTD_DCtx_refPrefix, (), (), CT_DICTIONARY_ONCE)
FROM_BYTES(ZSTD_DCtx_refPrefix_advanced, (, ZSTD_dictContentType_e type), (, type),
           CT_DICTIONARY_ONCE)

SETTER(ZSTD_initDStream, (), (), false, CT_NO_DICTIONARY)
SETTER(ZSTD_DCtx_reset, (, ZSTD_ResetDirective what), (, what), what == ZSTD_reset_session_only,
       ct_dictionary_of(CT_ZSTD, context))

/* A new context may have an old one's address. zstd.c has the other functions that make one. */
#define CREATOR(name)                                                                              \
    CT_TRACKER(NULL, ZSTD_DCtx *, NULL, name, (ZSTD_customMem allocator), (allocator))             \
    {                                                                                              \
        ZSTD_DCtx *context = real(allocator);                                                      \
        ct_dictionary_set(CT_ZSTD, context, CT_NO_DICTIONARY);                                     \
        return context;                                                                            \
    }

CREATOR(ZSTD_createDCtx_advanced)
CREATOR(ZSTD_createDStream_advanced)
