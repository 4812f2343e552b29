/* Wrappers for lz4's blocks, streams of blocks, and frames. Levels are numbered as for frames. */
#define LZ4_DISABLE_DEPRECATE_WARNINGS
#define LZ4_STATIC_LINKING_ONLY
#define LZ4_HC_STATIC_LINKING_ONLY
#define LZ4F_STATIC_LINKING_ONLY
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

#include "codec/wrap.h"

enum { WINDOW_LOG = 16, FAST = 1, FASTEST_ACCELERATION = 65537 };

CT_DECLARE_HELPER(LZ4_versionNumber);

static unsigned ask_version(uintptr_t function)
{
    __typeof__(&LZ4_versionNumber) ask = CT_HELPER(LZ4_versionNumber, function);
    return ask ? (unsigned)ask() : 0;
}

/* ---- Blocks ---- */

/* How a block is made or read. */
enum block_kind { ALONE, WITH_DICTIONARY, IN_STREAM, WITH_NEW_STATE };

static CT_INLINE int fast_level(int acceleration)
{
    return acceleration > 1 ? 1 - CT_MIN(acceleration, FASTEST_ACCELERATION) : FAST;
}

static CT_INLINE int hc_level(int level)
{
    return level < 1 ? LZ4HC_CLEVEL_DEFAULT : CT_MIN(level, LZ4HC_CLEVEL_MAX);
}

/* The field has not moved since 1.9, and no function tells it. */
static CT_INLINE int level_in(const void *stream)
{
    return hc_level(((const LZ4_streamHC_t *)stream)->internal_donotuse.compressionLevel);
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

static CT_INLINE void finish_block(struct ct_wrapper_entry *entry, struct ct_outcome outcome,
                                   struct ct_settings settings, enum block_kind kind)
{
    if (entry->call && kind == WITH_NEW_STATE)
        entry->call->evidence.new_context = entry->call->evidence.sets_up = true;
    if (!ct_leave(entry, outcome))
        return;
    entry->call->settings = settings;
    entry->call->settings.flags = kind == WITH_DICTIONARY ? COMPTRACE_DICTIONARY
                                  : kind == IN_STREAM     ? COMPTRACE_STREAMED
                                                          : 0;
    /* A block that can refer to earlier ones is no frame of its own. */
    entry->call->figures.frame_ended = kind != IN_STREAM;
    ct_sample(entry->call);
}

/* `size` is read after the call, for the functions that say how much they took. */
#define COMPRESSOR(name, parameters, arguments, size, level, kind)                                 \
    CT_WRAPPER(ask_version, int, 0, name, parameters, arguments,                                   \
               entering(entry, COMPTRACE_COMPRESS, CT_PLAIN, dst,                                  \
                        (level) <= FAST && ct_is_small((unsigned)(size), 0), size))                \
    {                                                                                              \
        int result = real arguments;                                                               \
        finish_block(                                                                              \
            entry,                                                                                 \
            (struct ct_outcome){ { src, size_of(size) }, { dst, size_of(result) }, result <= 0 },  \
            ct_level(level, WINDOW_LOG), kind);                                                    \
        return result;                                                                             \
    }

#define DECOMPRESSOR(name, parameters, arguments, layer, kind)                                     \
    CT_WRAPPER(ask_version, int, -1, name, parameters, arguments,                                  \
               entering(entry, COMPTRACE_DECOMPRESS, layer, dst,                                   \
                        ct_is_small((unsigned)size, (unsigned)capacity), size))                    \
    {                                                                                              \
        int result = real arguments;                                                               \
        /* Only a small size reaches the fast path, and no negative one is small. */               \
        uint64_t input = !call ? (unsigned)size : size_of(size);                                   \
        finish_block(entry,                                                                        \
                     (struct ct_outcome){ { src, input }, { dst, (unsigned)result }, result < 0 }, \
                     CT_UNKNOWN_SETTINGS, kind);                                                   \
        return result;                                                                             \
    }

/* These are told the output's size, and return the input's. */
#define UNSAFE_DECOMPRESSOR(name, parameters, arguments, kind)                                     \
    CT_WRAPPER(ask_version, int, -1, name, parameters, arguments,                                  \
               entering(entry, COMPTRACE_DECOMPRESS, CT_PLAIN, dst,                                \
                        ct_is_small((unsigned)size, 0), size))                                     \
    {                                                                                              \
        int result = real arguments;                                                               \
        finish_block(                                                                              \
            entry,                                                                                 \
            (struct ct_outcome){ { src, size_of(result) }, { dst, size_of(size) }, result < 0 },   \
            CT_UNKNOWN_SETTINGS, kind);                                                            \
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
#define IF_DICTIONARY (dictionary_size ? WITH_DICTIONARY : ALONE)

COMPRESSOR(LZ4_compress_default, (BUFFERS), (PASS_BUFFERS), size, FAST, ALONE)
COMPRESSOR(LZ4_compress_fast, (BUFFERS, int speed), (PASS_BUFFERS, speed), size, fast_level(speed),
           ALONE)
COMPRESSOR(LZ4_compress_fast_extState, (void *state, BUFFERS, int speed),
           (state, PASS_BUFFERS, speed), size, fast_level(speed), ALONE)
COMPRESSOR(LZ4_compress_destSize, (FILLING), (PASS_FILLING), *taken, FAST, ALONE)
COMPRESSOR(LZ4_compress_fast_continue, (LZ4_stream_t * stream, BUFFERS, int speed),
           (stream, PASS_BUFFERS, speed), size, fast_level(speed), IN_STREAM)

COMPRESSOR(LZ4_compress_HC, (BUFFERS, int level), (PASS_BUFFERS, level), size, hc_level(level),
           WITH_NEW_STATE)
COMPRESSOR(LZ4_compress_HC_extStateHC, (void *state, BUFFERS, int level),
           (state, PASS_BUFFERS, level), size, hc_level(level), ALONE)
COMPRESSOR(LZ4_compress_HC_destSize, (void *state, FILLING, int level),
           (state, PASS_FILLING, level), *taken, hc_level(level), ALONE)
COMPRESSOR(LZ4_compress_HC_continue, (LZ4_streamHC_t * stream, BUFFERS), (stream, PASS_BUFFERS),
           size, level_in(stream), IN_STREAM)
COMPRESSOR(LZ4_compress_HC_continue_destSize, (LZ4_streamHC_t * stream, FILLING),
           (stream, PASS_FILLING), *taken, level_in(stream), IN_STREAM)

/* Its shared library does not export these two. */
CT_OPTIONAL(LZ4_compress_fast_extState_fastReset);
COMPRESSOR(LZ4_compress_fast_extState_fastReset, (void *state, BUFFERS, int speed),
           (state, PASS_BUFFERS, speed), size, fast_level(speed), ALONE)
CT_OPTIONAL(LZ4_compress_HC_extStateHC_fastReset);
COMPRESSOR(LZ4_compress_HC_extStateHC_fastReset, (void *state, BUFFERS, int level),
           (state, PASS_BUFFERS, level), size, hc_level(level), ALONE)

DECOMPRESSOR(LZ4_decompress_safe, (BUFFERS), (PASS_BUFFERS), CT_LEAF, ALONE)
DECOMPRESSOR(LZ4_decompress_safe_partial, (UNBOUNDED, int target, int capacity),
             (PASS_UNBOUNDED, target, capacity), CT_LEAF, ALONE)
DECOMPRESSOR(LZ4_decompress_safe_usingDict, (BUFFERS, DICTIONARY), (PASS_BUFFERS, PASS_DICTIONARY),
             CT_PLAIN, IF_DICTIONARY)
DECOMPRESSOR(LZ4_decompress_safe_continue, (LZ4_streamDecode_t * stream, BUFFERS),
             (stream, PASS_BUFFERS), CT_PLAIN, IN_STREAM)
#if LZ4_VERSION_NUMBER >= 10904
CT_OPTIONAL(LZ4_decompress_safe_partial_usingDict);
DECOMPRESSOR(LZ4_decompress_safe_partial_usingDict,
             (UNBOUNDED, int target, int capacity, DICTIONARY),
             (PASS_UNBOUNDED, target, capacity, PASS_DICTIONARY), CT_PLAIN, IF_DICTIONARY)
#endif

/* Deprecated, and still in use. */
COMPRESSOR(LZ4_compress, (UNBOUNDED), (PASS_UNBOUNDED), size, FAST, ALONE)
COMPRESSOR(LZ4_compress_limitedOutput, (BUFFERS), (PASS_BUFFERS), size, FAST, ALONE)
COMPRESSOR(LZ4_compressHC2_continue, (void *stream, UNBOUNDED, int level),
           (stream, PASS_UNBOUNDED, level), size, hc_level(level), IN_STREAM)
COMPRESSOR(LZ4_compressHC2_limitedOutput_continue, (void *stream, BUFFERS, int level),
           (stream, PASS_BUFFERS, level), size, hc_level(level), IN_STREAM)
DECOMPRESSOR(LZ4_decompress_safe_withPrefix64k, (BUFFERS), (PASS_BUFFERS), CT_LEAF, IN_STREAM)
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast, (UNBOUNDED), (PASS_UNBOUNDED), ALONE)
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast_usingDict, (UNBOUNDED, DICTIONARY),
                    (PASS_UNBOUNDED, PASS_DICTIONARY), IF_DICTIONARY)
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast_continue, (LZ4_streamDecode_t * stream, UNBOUNDED),
                    (stream, PASS_UNBOUNDED), IN_STREAM)
UNSAFE_DECOMPRESSOR(LZ4_decompress_fast_withPrefix64k, (UNBOUNDED), (PASS_UNBOUNDED), IN_STREAM)

/* ---- Frames ---- */

#define FRAME_WRAPPER(name, parameters, arguments, direction, context, layer)                      \
    CT_WRAPPER(ask_version, size_t, (size_t)-LZ4F_ERROR_GENERIC, name, parameters, arguments,      \
               ct_enter(entry, (struct ct_call_facts){ CT_LZ4, direction, context,                 \
                                                       (layer) == CT_OUTERMOST ? dst : NULL,       \
                                                       layer, true }))

static bool is_error(size_t result)
{
    return result > (size_t)-LZ4F_ERROR_maxCode;
}

static struct ct_settings frame_settings(const LZ4F_preferences_t *preferences, bool dictionary)
{
    int level = preferences ? preferences->compressionLevel : 0;
    struct ct_settings settings =
        ct_level(level ? CT_MIN(level, LZ4HC_CLEVEL_MAX) : FAST, WINDOW_LOG);
    settings.flags = dictionary ? COMPTRACE_DICTIONARY : 0;
    return settings;
}

#define OUTPUT void *dst, size_t capacity
#define INPUT const void *src, size_t size
#define PREFERENCES const LZ4F_preferences_t *preferences
#define OPTIONS const LZ4F_compressOptions_t *options

static size_t framed(struct ct_call *call, size_t result, struct ct_bytes input, const void *dst,
                     struct ct_settings settings)
{
    ct_finish_frame(call, (struct ct_outcome){ input, { dst, result }, is_error(result) },
                    settings);
    return result;
}

FRAME_WRAPPER(LZ4F_compressFrame, (OUTPUT, INPUT, PREFERENCES),
              (dst, capacity, src, size, preferences), COMPTRACE_COMPRESS, NULL, CT_OUTERMOST)
{
    return framed(call, real(dst, capacity, src, size, preferences), (struct ct_bytes){ src, size },
                  dst, frame_settings(preferences, false));
}

CT_OPTIONAL(LZ4F_compressFrame_usingCDict);
FRAME_WRAPPER(LZ4F_compressFrame_usingCDict,
              (LZ4F_cctx * context, OUTPUT, INPUT, const LZ4F_CDict *dictionary, PREFERENCES),
              (context, dst, capacity, src, size, dictionary, preferences), COMPTRACE_COMPRESS,
              context, CT_OUTERMOST)
{
    return framed(call, real(context, dst, capacity, src, size, dictionary, preferences),
                  (struct ct_bytes){ src, size }, dst, frame_settings(preferences, dictionary));
}

static size_t written(struct ct_call *call, size_t result, const LZ4F_cctx *context,
                      struct ct_step step)
{
    step.failed = is_error(result);
    step.output = step.failed ? 0 : result;
    ct_stream_finish(call, context, &step);
    return result;
}

static size_t begun(struct ct_call *call, size_t result, const LZ4F_cctx *context, const void *dst,
                    struct ct_settings settings)
{
    ct_stream_forget(CT_LZ4, context);
    ct_stream_set(ct_stream_open(CT_LZ4, context), settings);
    return written(call, result, context, (struct ct_step){ .output_start = dst });
}

FRAME_WRAPPER(LZ4F_compressBegin, (LZ4F_cctx * context, OUTPUT, PREFERENCES),
              (context, dst, capacity, preferences), COMPTRACE_COMPRESS, context, CT_OUTER)
{
    return begun(call, real(context, dst, capacity, preferences), context, dst,
                 frame_settings(preferences, false));
}

CT_OPTIONAL(LZ4F_compressBegin_usingCDict);
FRAME_WRAPPER(LZ4F_compressBegin_usingCDict,
              (LZ4F_cctx * context, OUTPUT, const LZ4F_CDict *dictionary, PREFERENCES),
              (context, dst, capacity, dictionary, preferences), COMPTRACE_COMPRESS, context,
              CT_OUTER)
{
    return begun(call, real(context, dst, capacity, dictionary, preferences), context, dst,
                 frame_settings(preferences, dictionary));
}

#define UPDATER(name)                                                                              \
    FRAME_WRAPPER(name, (LZ4F_cctx * context, OUTPUT, INPUT, OPTIONS),                             \
                  (context, dst, capacity, src, size, options), COMPTRACE_COMPRESS, context,       \
                  CT_OUTER)                                                                        \
    {                                                                                              \
        return written(call, real(context, dst, capacity, src, size, options), context,            \
                       (struct ct_step){ src, dst, (int64_t)size });                               \
    }

UPDATER(LZ4F_compressUpdate)
#if LZ4_VERSION_NUMBER >= 10904
CT_OPTIONAL(LZ4F_uncompressedUpdate);
UPDATER(LZ4F_uncompressedUpdate)
#endif

FRAME_WRAPPER(LZ4F_flush, (LZ4F_cctx * context, OUTPUT, OPTIONS), (context, dst, capacity, options),
              COMPTRACE_COMPRESS, context, CT_OUTER)
{
    return written(
        call, real(context, dst, capacity, options), context,
        (struct ct_step){ .output_start = dst, .flushed = true, .flush = CT_SYNC_FLUSH });
}

FRAME_WRAPPER(LZ4F_compressEnd, (LZ4F_cctx * context, OUTPUT, OPTIONS),
              (context, dst, capacity, options), COMPTRACE_COMPRESS, context, CT_OUTER)
{
    return written(call, real(context, dst, capacity, options), context,
                   (struct ct_step){ .output_start = dst, .ended = true, .flush = CT_FINISH });
}

static size_t drained(struct ct_call *call, size_t result, const LZ4F_dctx *context,
                      const void *src, const size_t *input, const void *dst, const size_t *output)
{
    bool failed = is_error(result);
    ct_stream_finish(call, context,
                     &(struct ct_step){ .input_start = src,
                                        .output_start = dst,
                                        .input = failed ? 0 : (int64_t)*input,
                                        .output = failed || !output ? 0 : *output,
                                        .ended = output && !result,
                                        .failed = failed });
    return result;
}

#define CURSORS void *dst, size_t *capacity, const void *src, size_t *size
#define READ_OPTIONS const LZ4F_decompressOptions_t *options

FRAME_WRAPPER(LZ4F_decompress, (LZ4F_dctx * context, CURSORS, READ_OPTIONS),
              (context, dst, capacity, src, size, options), COMPTRACE_DECOMPRESS, context, CT_OUTER)
{
    return drained(call, real(context, dst, capacity, src, size, options), context, src, size, dst,
                   capacity);
}

CT_OPTIONAL(LZ4F_decompress_usingDict);
FRAME_WRAPPER(LZ4F_decompress_usingDict,
              (LZ4F_dctx * context, CURSORS, const void *dictionary, size_t dictionary_size,
               READ_OPTIONS),
              (context, dst, capacity, src, size, PASS_DICTIONARY, options), COMPTRACE_DECOMPRESS,
              context, CT_OUTER)
{
    if (dictionary_size)
        ct_stream_note_dictionary(ct_stream_open(CT_LZ4, context));
    return drained(call, real(context, dst, capacity, src, size, PASS_DICTIONARY, options), context,
                   src, size, dst, capacity);
}

/* It consumes the frame's header. */
FRAME_WRAPPER(LZ4F_getFrameInfo,
              (LZ4F_dctx * context, LZ4F_frameInfo_t *dst, const void *src, size_t *size),
              (context, dst, src, size), COMPTRACE_DECOMPRESS, context, CT_OUTER)
{
    return drained(call, real(context, dst, src, size), context, src, size, NULL, NULL);
}
