/* Wrappers for lz4's blocks and streams of blocks. */
#include "call/stream_dictionary.h"
#include "codec/lz4_calls.h"

enum { FASTEST_ACCELERATION = 65537 };

CT_DECLARE_HELPER(LZ4_versionNumber);

unsigned ct_lz4_version(uintptr_t function)
{
    __typeof__(&LZ4_versionNumber) ask = CT_HELPER(LZ4_versionNumber, function);
    return ask ? (unsigned)ask() : 0;
}

/* ---- Blocks ---- */

/* How a block is made or read. */
enum block_kind {
    ALONE = 0,
    WITH_DICTIONARY = COMPTRACE_DICTIONARY,
    IN_STREAM = COMPTRACE_STREAMED,
    FIRST_WITH_DICTIONARY = IN_STREAM | WITH_DICTIONARY,
    WITH_NEW_STATE = 1 << 8
};

/* What a block refers to, besides itself. */
struct source {
    enum block_kind kind;
    const void *stream;
    bool is_high; /* the stream is an LZ4_streamHC_t */
    const char *dictionary;
    int dictionary_size;
};

#define OF_KIND(kind) ((struct source){ kind })

/* A stream's first block takes the dictionary's place as its history. */
static CT_INLINE struct source next_in(const void *stream, bool is_high)
{
    return (struct source){ ct_dictionary_take(CT_LZ4, stream) ? FIRST_WITH_DICTIONARY : IN_STREAM,
                            stream, is_high };
}

static CT_INLINE struct source with_dictionary(const char *dictionary, int size)
{
    return (struct source){ size ? WITH_DICTIONARY : ALONE, .dictionary = dictionary,
                            .dictionary_size = size };
}

/* The earlier output lies just before this block's, and is most likely this thread's. */
static CT_INLINE struct source with_prefix(void)
{
    return (struct source){ IN_STREAM, ct_thread() };
}

static CT_INLINE int fast_level(int acceleration)
{
    return acceleration > 1 ? 1 - CT_MIN(acceleration, FASTEST_ACCELERATION) : CT_LZ4_FAST;
}

static CT_INLINE int hc_level(int level)
{
    return level < 1 ? LZ4HC_CLEVEL_DEFAULT : CT_MIN(level, LZ4HC_CLEVEL_MAX);
}

/* The field has not moved since 1.8.3, and no function tells it. */
static CT_INLINE int level_in(const void *stream)
{
    return hc_level(((const LZ4HC_CCtx_internal *)stream)->compressionLevel);
}

static CT_INLINE uint64_t size_of(int size)
{
    return size < 0 ? 0 : (uint64_t)size;
}

static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               enum ct_layer layer, const void *output, bool is_small, int size)
{
    return ct_enter(
        entry, (struct ct_call_facts){ CT_LZ4, direction, NULL, output, layer, .is_small = is_small,
                                       .expected_ns = direction == COMPTRACE_COMPRESS
                                                          ? 100 + UINT64_C(2) * (unsigned)size
                                                          : UINT64_C(40) + (unsigned)size });
}

/* The call itself wipes out what this needs to know. */
static CT_INLINE bool note_history(struct ct_call *call, const void *stream, const char *src,
                                   int size)
{
    if (call && stream && ct_is_being_recorded())
        ct_lz4_record_fast_link(call, ct_lz4_version(call->origin.real), stream,
                                (struct ct_bytes){ src, size_of(size) });
    return true;
}

static CT_INLINE void record_source(struct ct_call *call, struct source source)
{
    if (source.is_high)
        ct_lz4_record_high_link(call, source.stream, call->evidence.input.start);
    else if (source.stream && call->measurement.direction == COMPTRACE_DECOMPRESS)
        ct_lz4_record_decoder_link(call, source.stream);
    if (source.stream)
        ct_record_remembered(call, source.stream);
    else
        ct_record_dictionary(call,
                             ct_lz4_usable(source.dictionary, size_of(source.dictionary_size)));
}

static CT_INLINE void finish_block(struct ct_wrapper_entry *entry, struct ct_outcome outcome,
                                   struct ct_settings settings, struct source source)
{
    enum block_kind kind = source.kind;
    if (entry->call && kind == WITH_NEW_STATE)
        entry->call->evidence.new_context = entry->call->evidence.sets_up = true;
    if (!ct_leave(entry, outcome) || !entry->call)
        return;
    entry->call->settings = settings;
    entry->call->settings.flags = (uint8_t)(kind & FIRST_WITH_DICTIONARY);
    /* A block that can refer to earlier ones is no frame of its own. */
    entry->call->figures.frame_ended = !(kind & IN_STREAM);
    if (kind & FIRST_WITH_DICTIONARY && ct_is_being_recorded() && !outcome.failed)
        record_source(entry->call, source);
    ct_sample(entry->call);
}

/* `size` is read after the call, for the functions that say how much they took. */
#define COMPRESSOR(...) COMPRESSOR_IN(NULL, __VA_ARGS__)
#define COMPRESSOR_IN(fast_stream, name, parameters, arguments, size, level, source)               \
    CT_WRAPPER(ct_lz4_version, int, 0, name, parameters, arguments,                                \
               note_history(entry->call, fast_stream, src, size) &&                                \
                   entering(entry, COMPTRACE_COMPRESS, CT_PLAIN, dst,                              \
                            (level) <= CT_LZ4_FAST && ct_is_small((unsigned)(size), 0), size))     \
    {                                                                                              \
        int result = real arguments;                                                               \
        finish_block(                                                                              \
            entry,                                                                                 \
            (struct ct_outcome){ { src, size_of(size) }, { dst, size_of(result) }, result <= 0 },  \
            ct_level(level, CT_LZ4_WINDOW_LOG), source);                                           \
        return result;                                                                             \
    }

#define DECOMPRESSOR(name, parameters, arguments, layer, source)                                   \
    CT_WRAPPER(ct_lz4_version, int, -1, name, parameters, arguments,                               \
               entering(entry, COMPTRACE_DECOMPRESS, layer, dst,                                   \
                        ct_is_small((unsigned)size, (unsigned)capacity), size))                    \
    {                                                                                              \
        int result = real arguments;                                                               \
        /* Only a small size reaches the fast path, and no negative one is small. */               \
        uint64_t input = !call ? (unsigned)size : size_of(size);                                   \
        finish_block(entry,                                                                        \
                     (struct ct_outcome){ { src, input }, { dst, (unsigned)result }, result < 0 }, \
                     CT_UNKNOWN_SETTINGS, source);                                                 \
        return result;                                                                             \
    }

/* These are told the output's size, and return the input's. */
#define UNSAFE_DECOMPRESSOR(name, parameters, arguments, source)                                   \
    CT_WRAPPER(ct_lz4_version, int, -1, name, parameters, arguments,                               \
               entering(entry, COMPTRACE_DECOMPRESS, CT_PLAIN, dst,                                \
                        ct_is_small((unsigned)size, 0), size))                                     \
    {                                                                                              \
        int result = real arguments;                                                               \
        finish_block(                                                                              \
            entry,                                                                                 \
            (struct ct_outcome){ { src, size_of(result) }, { dst, size_of(size) }, result < 0 },   \
            CT_UNKNOWN_SETTINGS, source);                                                          \
        return result;                                                                             \
    }

#define UNBOUNDED const char *src, char *dst, int size
#define PASS_UNBOUNDED src, dst, size
#define BUFFERS UNBOUNDED, int capacity
#define PASS_BUFFERS PASS_UNBOUNDED, capacity
#define FILLING const char *src, char *dst, int *taken, int capacity
#define PASS_FILLING src, dst, taken, capacity
#define DICTIONARY const char *dictionary, int dictionary_size
#define PASS_DICTIONARY dictionary, dictionary_size
#define IF_DICTIONARY with_dictionary(dictionary, dictionary_size)

COMPRESSOR(LZ4_compress_default, (BUFFERS), (PASS_BUFFERS), size, CT_LZ4_FAST, OF_KIND(ALONE))
COMPRESSOR(LZ4_compress_fast, (BUFFERS, int speed), (PASS_BUFFERS, speed), size, fast_level(speed),
           OF_KIND(ALONE))
COMPRESSOR(LZ4_compress_fast_extState, (void *state, BUFFERS, int speed),
           (state, PASS_BUFFERS, speed), size, fast_level(speed), OF_KIND(ALONE))
COMPRESSOR(LZ4_compress_destSize, (FILLING), (PASS_FILLING), *taken, CT_LZ4_FAST, OF_KIND(ALONE))
COMPRESSOR_IN(stream, LZ4_compress_fast_continue, (LZ4_stream_t * stream, BUFFERS, int speed),
              (stream, PASS_BUFFERS, speed), size, fast_level(speed), next_in(stream, false))

COMPRESSOR(LZ4_compress_HC, (BUFFERS, int level), (PASS_BUFFERS, level), size, hc_level(level),
           OF_KIND(WITH_NEW_STATE))
COMPRESSOR(LZ4_compress_HC_extStateHC, (void *state, BUFFERS, int level),
           (state, PASS_BUFFERS, level), size, hc_level(level), OF_KIND(ALONE))
CT_OPTIONAL(LZ4_compress_HC_destSize);
COMPRESSOR(LZ4_compress_HC_destSize, (void *state, FILLING, int level),
           (state, PASS_FILLING, level), *taken, hc_level(level), OF_KIND(ALONE))
COMPRESSOR(LZ4_compress_HC_continue, (LZ4_streamHC_t * stream, BUFFERS), (stream, PASS_BUFFERS),
           size, level_in(stream), next_in(stream, true))
CT_OPTIONAL(LZ4_compress_HC_continue_destSize);
COMPRESSOR(LZ4_compress_HC_continue_destSize, (LZ4_streamHC_t * stream, FILLING),
           (stream, PASS_FILLING), *taken, level_in(stream), next_in(stream, true))

/* Its shared library does not export these three. */
CT_OPTIONAL(LZ4_compress_destSize_extState);
COMPRESSOR(LZ4_compress_destSize_extState, (void *state, FILLING, int speed),
           (state, PASS_FILLING, speed), *taken, fast_level(speed), OF_KIND(ALONE))
CT_OPTIONAL(LZ4_compress_fast_extState_fastReset);
COMPRESSOR(LZ4_compress_fast_extState_fastReset, (void *state, BUFFERS, int speed),
           (state, PASS_BUFFERS, speed), size, fast_level(speed), OF_KIND(ALONE))
CT_OPTIONAL(LZ4_compress_HC_extStateHC_fastReset);
COMPRESSOR(LZ4_compress_HC_extStateHC_fastReset, (void *state, BUFFERS, int level),
           (state, PASS_BUFFERS, level), size, hc_level(level), OF_KIND(ALONE))

DECOMPRESSOR(LZ4_decompress_safe, (BUFFERS), (PASS_BUFFERS), CT_LEAF, OF_KIND(ALONE))
DECOMPRESSOR(LZ4_decompress_safe_partial, (UNBOUNDED, int target, int capacity),
             (PASS_UNBOUNDED, target, capacity), CT_LEAF, OF_KIND(ALONE))
DECOMPRESSOR(LZ4_decompress_safe_usingDict, (BUFFERS, DICTIONARY), (PASS_BUFFERS, PASS_DICTIONARY),
             CT_PLAIN, IF_DICTIONARY)
DECOMPRESSOR(LZ4_decompress_safe_continue, (LZ4_streamDecode_t * stream, BUFFERS),
             (stream, PASS_BUFFERS), CT_PLAIN, next_in(stream, false))
CT_OPTIONAL(LZ4_decompress_safe_partial_usingDict);
DECOMPRESSOR(LZ4_decompress_safe_partial_usingDict,
             (UNBOUNDED, int target, int capacity, DICTIONARY),
             (PASS_UNBOUNDED, target, capacity, PASS_DICTIONARY), CT_PLAIN, IF_DICTIONARY)

/* Deprecated, and still in use. */
COMPRESSOR(LZ4_compress, (UNBOUNDED), (PASS_UNBOUNDED), size, CT_LZ4_FAST, OF_KIND(ALONE))
COMPRESSOR(LZ4_compress_limitedOutput, (BUFFERS), (PASS_BUFFERS), size, CT_LZ4_FAST, OF_KIND(ALONE))
DECOMPRESSOR(LZ4_decompress_safe_withPrefix64k, (BUFFERS), (PASS_BUFFERS), CT_LEAF, with_prefix())
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast, (UNBOUNDED), (PASS_UNBOUNDED), OF_KIND(ALONE))
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast_usingDict, (UNBOUNDED, DICTIONARY),
                    (PASS_UNBOUNDED, PASS_DICTIONARY), IF_DICTIONARY)
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast_continue, (LZ4_streamDecode_t * stream, UNBOUNDED),
                    (stream, PASS_UNBOUNDED), next_in(stream, false))
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast_withPrefix64k, (UNBOUNDED), (PASS_UNBOUNDED), with_prefix())

/* ---- Obsolete functions, which do without the fast path to keep the code small ---- */

static CT_NOINLINE bool entering_obsolete(struct ct_call *call, enum comptrace_direction direction,
                                          const void *output, bool is_small, int size)
{
    return entering(&(struct ct_wrapper_entry){ .call = call }, direction, CT_PLAIN, output,
                    is_small && ct_is_small((unsigned)size, 0), size);
}

static CT_NOINLINE void finish_obsolete(struct ct_call *call, const char *src, int input,
                                        const char *dst, int output, int level,
                                        struct source source)
{
    bool compresses = call->measurement.direction == COMPTRACE_COMPRESS;
    finish_block(&(struct ct_wrapper_entry){ .call = call },
                 (struct ct_outcome){ { src, size_of(input) },
                                      { dst, size_of(output) },
                                      compresses ? output <= 0 : input < 0 || output < 0 },
                 compresses ? ct_level(level, CT_LZ4_WINDOW_LOG) : CT_UNKNOWN_SETTINGS, source);
}

#define OBSOLETE(fast_stream, name, parameters, arguments, direction, input, output, level,        \
                 source)                                                                           \
    CT_WRAPPER(                                                                                    \
        ct_lz4_version, int, (direction) == COMPTRACE_COMPRESS ? 0 : -1, name, parameters,         \
        arguments,                                                                                 \
        entry->call && note_history(entry->call, fast_stream, src, size) &&                        \
            entering_obsolete(entry->call, direction, dst, (int)(level) <= CT_LZ4_FAST, size))     \
    {                                                                                              \
        int result = real arguments;                                                               \
        finish_obsolete(call, src, input, dst, output, level, source);                             \
        return result;                                                                             \
    }

/* Most come in pairs, of which the second is told the room in its output. */
#define OBSOLETE_PAIR(...) OBSOLETE_PAIR_IN(NULL, __VA_ARGS__)
#define OBSOLETE_PAIR_IN(fast_stream, name, limited, first, pass_first, last, pass_last, level,    \
                         source)                                                                   \
    OBSOLETE(fast_stream, name, (CT_LIST first UNBOUNDED CT_LIST last),                            \
             (CT_LIST pass_first PASS_UNBOUNDED CT_LIST pass_last), COMPTRACE_COMPRESS, size,      \
             result, level, source)                                                                \
    OBSOLETE(fast_stream, limited, (CT_LIST first BUFFERS CT_LIST last),                           \
             (CT_LIST pass_first PASS_BUFFERS CT_LIST pass_last), COMPTRACE_COMPRESS, size,        \
             result, level, source)

OBSOLETE_PAIR(LZ4_compress_withState, LZ4_compress_limitedOutput_withState, (void *state, ),
              (state, ), (), (), CT_LZ4_FAST, OF_KIND(ALONE))
OBSOLETE_PAIR_IN(stream, LZ4_compress_continue, LZ4_compress_limitedOutput_continue,
                 (LZ4_stream_t * stream, ), (stream, ), (), (), CT_LZ4_FAST, next_in(stream, false))
OBSOLETE_PAIR(LZ4_compressHC, LZ4_compressHC_limitedOutput, (), (), (), (), LZ4HC_CLEVEL_DEFAULT,
              OF_KIND(WITH_NEW_STATE))
OBSOLETE_PAIR(LZ4_compressHC2, LZ4_compressHC2_limitedOutput, (), (), (, int level), (, level),
              hc_level(level), OF_KIND(WITH_NEW_STATE))
OBSOLETE_PAIR(LZ4_compressHC_withStateHC, LZ4_compressHC_limitedOutput_withStateHC, (void *state, ),
              (state, ), (), (), LZ4HC_CLEVEL_DEFAULT, OF_KIND(ALONE))
OBSOLETE_PAIR(LZ4_compressHC2_withStateHC, LZ4_compressHC2_limitedOutput_withStateHC,
              (void *state, ), (state, ), (, int level), (, level), hc_level(level), OF_KIND(ALONE))
OBSOLETE_PAIR(LZ4_compressHC_continue, LZ4_compressHC_limitedOutput_continue,
              (LZ4_streamHC_t * stream, ), (stream, ), (), (), level_in(stream),
              next_in(stream, true))
OBSOLETE_PAIR(LZ4_compressHC2_continue, LZ4_compressHC2_limitedOutput_continue, (void *stream, ),
              (stream, ), (, int level), (, level), hc_level(level), next_in(stream, true))
OBSOLETE(NULL, LZ4_uncompress, (UNBOUNDED), (PASS_UNBOUNDED), COMPTRACE_DECOMPRESS, result, size,
         CT_LZ4_FAST, OF_KIND(ALONE))
OBSOLETE(NULL, LZ4_uncompress_unknownOutputSize, (BUFFERS), (PASS_BUFFERS), COMPTRACE_DECOMPRESS,
         size, result, CT_LZ4_FAST, OF_KIND(ALONE))

/* ---- Dictionaries for streams of blocks ---- */

/* The frame functions load them too, into streams whose blocks are not counted. */
static bool note_dictionary(const struct ct_call *call, const void *stream, bool is_given)
{
    bool is_from_host = call->origin.stack_pointer >= ct_thread()->active.stack_pointer;
    if (is_from_host)
        ct_dictionary_set(CT_LZ4, stream, is_given ? CT_DICTIONARY_ONCE : CT_NO_DICTIONARY);
    return is_from_host && is_given;
}

static CT_INLINE void note_loaded(const struct ct_call *call, const void *stream, int result,
                                  DICTIONARY, enum ct_dictionary_way way)
{
    if (note_dictionary(call, stream, result > 0 && dictionary_size > 0) && ct_is_being_recorded())
        ct_remember_dictionary(CT_LZ4, stream, ct_lz4_usable(dictionary, size_of(dictionary_size)),
                               CT_PARAMETERS({ CT_KEY_DICTIONARY_WAY, way }));
}

#define LOADER(name, type, way)                                                                    \
    CT_TRACKER(NULL, int, 0, name, (type * stream, DICTIONARY), (stream, PASS_DICTIONARY))         \
    {                                                                                              \
        struct ct_setup setup =                                                                    \
            ct_setup_begin_dictionary(CT_LZ4, call->origin.stack_pointer,                          \
                                      (struct ct_bytes){ dictionary, size_of(dictionary_size) });  \
        int result = real(stream, PASS_DICTIONARY);                                                \
        ct_setup_end_dictionary(&setup, COMPTRACE_COMPRESS, CT_DIGESTED_AT_ONCE);                  \
        note_loaded(call, stream, result, PASS_DICTIONARY, way);                                   \
        return result;                                                                             \
    }

#define ATTACHER(name, type)                                                                       \
    CT_TRACKER(NULL, void, (void)0, name, (type * stream, const type *dictionary),                 \
               (stream, dictionary))                                                               \
    {                                                                                              \
        real(stream, dictionary);                                                                  \
        if (note_dictionary(call, stream, dictionary) && ct_is_being_recorded())                   \
            ct_share_dictionary(CT_LZ4, stream, dictionary);                                       \
    }

LOADER(LZ4_loadDict, LZ4_stream_t, CT_WAY_LOADED)
LOADER(LZ4_loadDictHC, LZ4_streamHC_t, CT_WAY_LOADED)
CT_OPTIONAL(LZ4_loadDictSlow);
LOADER(LZ4_loadDictSlow, LZ4_stream_t, CT_WAY_LOADED_SLOWLY)

CT_TRACKER(NULL, int, 0, LZ4_setStreamDecode, (LZ4_streamDecode_t * stream, DICTIONARY),
           (stream, PASS_DICTIONARY))
{
    int result = real(stream, PASS_DICTIONARY);
    note_loaded(call, stream, result, PASS_DICTIONARY, CT_WAY_LOADED);
    return result;
}

CT_OPTIONAL(LZ4_attach_dictionary);
ATTACHER(LZ4_attach_dictionary, LZ4_stream_t)
CT_OPTIONAL(LZ4_attach_HC_dictionary);
ATTACHER(LZ4_attach_HC_dictionary, LZ4_streamHC_t)
