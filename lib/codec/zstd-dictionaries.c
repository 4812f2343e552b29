/* Wrappers that note which of zstd's decompressors have a dictionary. A compressor's context tells.
 */
#include "call/stream_dictionary.h"
#include "catalog/abi/zstd.h"
#include "codec/wrap.h"

#define SETTER(name, parameters, arguments, is_given, use)                                         \
    CT_TRACKER(NULL, size_t, (size_t)-ZSTD_error_GENERIC, name,                                    \
               (ZSTD_DCtx * context CT_LIST parameters), (context CT_LIST arguments))              \
    {                                                                                              \
        size_t result = real(context CT_LIST arguments);                                           \
        if (result <= (size_t)-ZSTD_error_maxCode)                                                 \
            ct_dictionary_set(CT_ZSTD, context, (is_given) ? (use) : CT_NO_DICTIONARY);            \
        return result;                                                                             \
    }

#define FROM_BYTES(name, more, pass_more, use)                                                     \
    SETTER(name, (, const void *bytes, size_t size CT_LIST more),                                  \
           (, bytes, size CT_LIST pass_more), bytes &&size, use)
#define PREPARED(name, use)                                                                        \
    SETTER(name, (, const ZSTD_DDict *prepared), (, prepared), prepared, use)

FROM_BYTES(ZSTD_DCtx_loadDictionary, (), (), CT_DICTIONARY_KEPT)
FROM_BYTES(ZSTD_DCtx_loadDictionary_byReference, (), (), CT_DICTIONARY_KEPT)
FROM_BYTES(ZSTD_DCtx_loadDictionary_advanced,
           (, ZSTD_dictLoadMethod_e method, ZSTD_dictContentType_e type), (, method, type),
           CT_DICTIONARY_KEPT)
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
