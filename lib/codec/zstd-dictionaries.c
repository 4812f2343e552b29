/*
 * Wrappers for the functions that prepare or load zstd's dictionaries. They time the digesting, and
 * note which decompressors have one. A compressor's context tells that itself.
 */
#include "call/stream_dictionary.h"
#include "catalog/abi/zstd.h"
#include "codec/wrap.h"
#include "codec/zstd_parameters.h"

#define GENERIC_ERROR ((size_t)-ZSTD_error_GENERIC)
#define SUCCEEDED (result <= (size_t)-ZSTD_error_maxCode)
#define BYTES const void *bytes, size_t size

/* zstd's own archive calls those of zstd.c too. */
CT_DOOR_NEEDS(ZSTD_freeCCtx);

/* How a dictionary was given, for a recording. A level of 0 is none. */
struct how {
    enum ct_dictionary_way way;
    ZSTD_dictContentType_e type;
    int level;
    const ZSTD_compressionParameters *tuning;
};

static CT_NOINLINE void remember(const void *owner, BYTES, struct how how)
{
    struct ct_parameter_list list = { 0 };
    if (!owner)
        return;
    ct_add_parameter(&list, CT_KEY_DICTIONARY_WAY, how.way);
    ct_add_parameter(&list, CT_KEY_DICTIONARY_TYPE, how.type);
    if (how.level)
        ct_add_parameter(&list, CT_KEY_DICTIONARY_LEVEL, (uint64_t)how.level);
    if (how.tuning)
        ct_zstd_add_tuning(&list, how.tuning);
    ct_remember_dictionary(CT_ZSTD, owner, (struct ct_bytes){ bytes, size },
                           ct_parameters_in(&list));
}

#define REMEMBER(...) remember(SUCCEEDED ? context : NULL, bytes, size, (struct how){ __VA_ARGS__ })

/* ---- Preparing ---- */

#define PREPARER(prepared, name, direction, more, pass_more, ...)                                  \
    CT_DIGESTING(CT_ZSTD, direction, CT_DIGESTED_AT_ONCE, prepared *, NULL, name,                  \
                 (BYTES CT_LIST more), (bytes, size CT_LIST pass_more),                            \
                 remember(result, bytes, size, (struct how){ CT_WAY_PREPARED, __VA_ARGS__ }))

PREPARER(ZSTD_CDict, ZSTD_createCDict, COMPTRACE_COMPRESS, (, int level), (, level), ZSTD_dct_auto,
         level)
PREPARER(ZSTD_CDict, ZSTD_createCDict_byReference, COMPTRACE_COMPRESS, (, int level), (, level),
         ZSTD_dct_auto, level)
PREPARER(ZSTD_DDict, ZSTD_createDDict, COMPTRACE_DECOMPRESS, (), (), ZSTD_dct_auto)
PREPARER(ZSTD_DDict, ZSTD_createDDict_byReference, COMPTRACE_DECOMPRESS, (), (), ZSTD_dct_auto)

#define HOW ZSTD_dictLoadMethod_e method, ZSTD_dictContentType_e type
PREPARER(ZSTD_CDict, ZSTD_createCDict_advanced, COMPTRACE_COMPRESS,
         (, HOW, ZSTD_compressionParameters parameters, ZSTD_customMem allocator),
         (, method, type, parameters, allocator), type, 0, &parameters)
PREPARER(ZSTD_DDict, ZSTD_createDDict_advanced, COMPTRACE_DECOMPRESS,
         (, HOW, ZSTD_customMem allocator), (, method, type, allocator), type)

CT_FREEING(CT_ZSTD, COMPTRACE_COMPRESS, ZSTD_freeCDict, ZSTD_CDict)

/* ---- Compressors ---- */

#define LOADER(name, more, pass_more, way, content)                                                \
    CT_DIGESTING(CT_ZSTD, COMPTRACE_COMPRESS, CT_DIGESTED_IN_CALL, size_t, GENERIC_ERROR, name,    \
                 (ZSTD_CCtx * context, BYTES CT_LIST more),                                        \
                 (context, bytes, size CT_LIST pass_more), REMEMBER(way, content))

LOADER(ZSTD_CCtx_loadDictionary, (), (), CT_WAY_LOADED, ZSTD_dct_auto)
LOADER(ZSTD_CCtx_loadDictionary_byReference, (), (), CT_WAY_LOADED, ZSTD_dct_auto)
LOADER(ZSTD_CCtx_loadDictionary_advanced, (, HOW), (, method, type), CT_WAY_LOADED, type)
LOADER(ZSTD_CCtx_refPrefix, (), (), CT_WAY_PREFIX, ZSTD_dct_rawContent)
LOADER(ZSTD_initCStream_usingDict, (, int level), (, level), CT_WAY_LOADED, ZSTD_dct_auto)

CT_REMEMBERING(size_t, GENERIC_ERROR, ZSTD_CCtx_refPrefix_advanced,
               (ZSTD_CCtx * context, BYTES, ZSTD_dictContentType_e type),
               (context, bytes, size, type), REMEMBER(CT_WAY_PREFIX, type))

#define REFERRER(name)                                                                             \
    CT_REMEMBERING(size_t, GENERIC_ERROR, name, (ZSTD_CCtx * context, const ZSTD_CDict *prepared), \
                   (context, prepared),                                                            \
                   SUCCEEDED ? ct_share_dictionary(CT_ZSTD, context, prepared) : (void)0)

REFERRER(ZSTD_CCtx_refCDict)
REFERRER(ZSTD_initCStream_usingCDict)

/* ---- Decompressors ---- */

#define SETTER(name, parameters, arguments, is_given, use, shared)                                 \
    CT_TRACKER(NULL, size_t, GENERIC_ERROR, name, (ZSTD_DCtx * context CT_LIST parameters),        \
               (context CT_LIST arguments))                                                        \
    {                                                                                              \
        size_t result = real(context CT_LIST arguments);                                           \
        if (SUCCEEDED)                                                                             \
            ct_dictionary_set(CT_ZSTD, context, (is_given) ? (use) : CT_NO_DICTIONARY);            \
        if (ct_is_being_recorded() && SUCCEEDED)                                                   \
            ct_share_dictionary(CT_ZSTD, context, shared);                                         \
        return result;                                                                             \
    }

#define FROM_BYTES(name, more, pass_more, use, content)                                            \
    CT_TRACKER(NULL, size_t, GENERIC_ERROR, name, (ZSTD_DCtx * context, BYTES CT_LIST more),       \
               (context, bytes, size CT_LIST pass_more))                                           \
    {                                                                                              \
        struct ct_setup setup = ct_setup_begin_dictionary(CT_ZSTD, call->origin.stack_pointer,     \
                                                          (struct ct_bytes){ bytes, size });       \
        size_t result = real(context, bytes, size CT_LIST pass_more);                              \
        ct_setup_end_dictionary(&setup, COMPTRACE_DECOMPRESS, CT_DIGESTED_AT_ONCE);                \
        if (SUCCEEDED)                                                                             \
            ct_dictionary_set(CT_ZSTD, context, bytes &&size ? (use) : CT_NO_DICTIONARY);          \
        if (ct_is_being_recorded())                                                                \
            REMEMBER(CT_WAY_LOADED, content);                                                      \
        return result;                                                                             \
    }
#define PREPARED(name, use)                                                                        \
    SETTER(name, (, const ZSTD_DDict *prepared), (, prepared), prepared, use, prepared)

FROM_BYTES(ZSTD_DCtx_loadDictionary, (), (), CT_DICTIONARY_KEPT, ZSTD_dct_auto)
FROM_BYTES(ZSTD_DCtx_loadDictionary_byReference, (), (), CT_DICTIONARY_KEPT, ZSTD_dct_auto)
FROM_BYTES(ZSTD_DCtx_loadDictionary_advanced, (, HOW), (, method, type), CT_DICTIONARY_KEPT, type)
FROM_BYTES(ZSTD_initDStream_usingDict, (), (), CT_DICTIONARY_KEPT, ZSTD_dct_auto)
PREPARED(ZSTD_DCtx_refDDict, CT_DICTIONARY_KEPT)
PREPARED(ZSTD_initDStream_usingDDict, CT_DICTIONARY_KEPT)

FROM_BYTES(ZSTD_DCtx_refPrefix, (), (), CT_DICTIONARY_ONCE, ZSTD_dct_rawContent)
FROM_BYTES(ZSTD_DCtx_refPrefix_advanced, (, ZSTD_dictContentType_e type), (, type),
           CT_DICTIONARY_ONCE, type)

SETTER(ZSTD_initDStream, (), (), false, CT_NO_DICTIONARY, NULL)
SETTER(ZSTD_DCtx_reset, (, ZSTD_ResetDirective what), (, what), what == ZSTD_reset_session_only,
       ct_dictionary_of(CT_ZSTD, context), context)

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
