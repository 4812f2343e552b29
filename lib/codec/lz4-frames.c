/* Wrappers for lz4's frames. */
#include "codec/lz4_calls.h"

/* Releases add error codes. No size comes within this many of the largest. */
enum { ERROR_CODES = 1000 };

#define FRAME_WRAPPER(name, parameters, arguments, direction, context, layer)                      \
    CT_WRAPPER(ct_lz4_version, size_t, (size_t)-LZ4F_ERROR_GENERIC, name, parameters, arguments,   \
               ct_enter(entry, (struct ct_call_facts){ CT_LZ4, direction, context,                 \
                                                       (layer) == CT_OUTERMOST ? dst : NULL,       \
                                                       layer, true }))

static bool is_error(size_t result)
{
    return result > (size_t)-ERROR_CODES;
}

static struct ct_settings frame_settings(const LZ4F_preferences_t *preferences, bool dictionary)
{
    int level = preferences ? preferences->compressionLevel : 0;
    struct ct_settings settings =
        ct_level(level ? CT_MIN(level, LZ4HC_CLEVEL_MAX) : CT_LZ4_FAST, CT_LZ4_WINDOW_LOG);
    settings.flags = dictionary ? COMPTRACE_DICTIONARY : 0;
    return settings;
}

#define OUTPUT void *dst, size_t capacity
#define INPUT const void *src, size_t size
#define PREFERENCES const LZ4F_preferences_t *preferences
#define OPTIONS const LZ4F_compressOptions_t *options

/* What a frame starts with. */
struct start {
    const LZ4F_preferences_t *preferences;
    const LZ4F_CDict *prepared;
    struct ct_bytes dictionary;
};

static CT_INLINE struct ct_settings settings_of(struct start start)
{
    return frame_settings(start.preferences,
                          start.prepared || (start.dictionary.start && start.dictionary.size));
}

static CT_INLINE void sample_start(struct ct_call *call, struct start start)
{
    if (ct_is_being_recorded() && !call->figures.failed) {
        if (start.preferences && start.preferences->favorDecSpeed)
            ct_record_parameters(call, CT_PARAMETERS({ CT_KEY_LZ4_FAVORS_DECODING, true }));
        ct_record_dictionary(call, ct_lz4_usable(start.dictionary.start, start.dictionary.size));
        if (start.prepared)
            ct_record_remembered(call, start.prepared);
    }
    ct_sample(call);
}

static CT_INLINE size_t framed(struct ct_call *call, size_t result, struct ct_bytes input,
                               const void *dst, struct start start)
{
    if (ct_leave_frame(call, (struct ct_outcome){ input, { dst, result }, is_error(result) })) {
        call->settings = settings_of(start);
        sample_start(call, start);
    }
    return result;
}

FRAME_WRAPPER(LZ4F_compressFrame, (OUTPUT, INPUT, PREFERENCES),
              (dst, capacity, src, size, preferences), COMPTRACE_COMPRESS, NULL, CT_OUTERMOST)
{
    return framed(call, real(dst, capacity, src, size, preferences), (struct ct_bytes){ src, size },
                  dst, (struct start){ preferences });
}

CT_OPTIONAL(LZ4F_compressFrame_usingCDict);
FRAME_WRAPPER(LZ4F_compressFrame_usingCDict,
              (LZ4F_cctx * context, OUTPUT, INPUT, const LZ4F_CDict *dictionary, PREFERENCES),
              (context, dst, capacity, src, size, dictionary, preferences), COMPTRACE_COMPRESS,
              context, CT_OUTERMOST)
{
    return framed(call, real(context, dst, capacity, src, size, dictionary, preferences),
                  (struct ct_bytes){ src, size }, dst, (struct start){ preferences, dictionary });
}

#define CONTEXT(type, direction, create, destroy)                                                  \
    CT_SETUP(size_t, (size_t)-LZ4F_ERROR_GENERIC, create, (type * *made, unsigned version),        \
             (made, version), ct_setup_begin(CT_LZ4, CT_STACK_POINTER()),                          \
             ct_setup_end(&setup, direction, is_error(result) ? NULL : *made))                     \
    CT_FREEING(CT_LZ4, direction, destroy, type)

CONTEXT(LZ4F_cctx, COMPTRACE_COMPRESS, LZ4F_createCompressionContext, LZ4F_freeCompressionContext)
CONTEXT(LZ4F_dctx, COMPTRACE_DECOMPRESS, LZ4F_createDecompressionContext,
        LZ4F_freeDecompressionContext)

static size_t written(struct ct_call *call, size_t result, const LZ4F_cctx *context,
                      struct ct_step step)
{
    step.failed = is_error(result);
    step.output = step.failed ? 0 : result;
    ct_stream_finish(call, context, &step);
    return result;
}

static CT_INLINE size_t begun(struct ct_call *call, size_t result, const LZ4F_cctx *context,
                              const void *dst, struct start start)
{
    call->evidence.sets_up |= call->evidence.new_context;
    struct ct_duration time = ct_call_time(call);
    ct_stream_forget(CT_LZ4, context);
    struct ct_stream *stream = ct_stream_open(CT_LZ4, context);
    ct_stream_set(stream, settings_of(start));
    CT_STORE(stream->detail, start.preferences && start.preferences->autoFlush);
    const struct ct_step step = { .output_start = dst,
                                  .output = is_error(result) ? 0 : result,
                                  .failed = is_error(result) };
    if (ct_stream_leave(call, stream, &step, time))
        sample_start(call, start);
    return result;
}

FRAME_WRAPPER(LZ4F_compressBegin, (LZ4F_cctx * context, OUTPUT, PREFERENCES),
              (context, dst, capacity, preferences), COMPTRACE_COMPRESS, context, CT_OUTER)
{
    return begun(call, real(context, dst, capacity, preferences), context, dst,
                 (struct start){ preferences });
}

CT_OPTIONAL(LZ4F_compressBegin_usingCDict);
FRAME_WRAPPER(LZ4F_compressBegin_usingCDict,
              (LZ4F_cctx * context, OUTPUT, const LZ4F_CDict *dictionary, PREFERENCES),
              (context, dst, capacity, dictionary, preferences), COMPTRACE_COMPRESS, context,
              CT_OUTER)
{
    return begun(call, real(context, dst, capacity, dictionary, preferences), context, dst,
                 (struct start){ preferences, dictionary });
}

CT_OPTIONAL(LZ4F_compressBegin_usingDict);
FRAME_WRAPPER(LZ4F_compressBegin_usingDict,
              (LZ4F_cctx * context, OUTPUT, const void *dictionary, size_t dictionary_size,
               PREFERENCES),
              (context, dst, capacity, dictionary, dictionary_size, preferences),
              COMPTRACE_COMPRESS, context, CT_OUTER)
{
    size_t result = real(context, dst, capacity, dictionary, dictionary_size, preferences);
    if (call && !is_error(result))
        ct_note_raw_dictionary(call, (struct ct_bytes){ dictionary, dictionary_size });
    return begun(call, result, context, dst,
                 (struct start){ preferences, NULL, { dictionary, dictionary_size } });
}

static size_t updated(struct ct_call *call, size_t result, const LZ4F_cctx *context, INPUT,
                      const void *dst)
{
    const struct ct_stream *stream = ct_stream_find(CT_LZ4, context);
    bool auto_flushes = stream && CT_LOAD(stream->detail);
    return written(call, result, context,
                   (struct ct_step){ src, dst, (int64_t)size, .flushed = auto_flushes,
                                     .flush = auto_flushes ? CT_SYNC_FLUSH : CT_NO_FLUSH });
}

CT_OPTIONAL(LZ4F_createCDict);
CT_DIGESTING(CT_LZ4, COMPTRACE_COMPRESS, CT_DIGESTED_AT_ONCE, LZ4F_CDict *, NULL, LZ4F_createCDict,
             (const void *bytes, size_t size), (bytes, size),
             ct_remember_dictionary(CT_LZ4, result, ct_lz4_usable(result ? bytes : NULL, size),
                                    CT_NO_PARAMETERS))

#define UPDATER(name)                                                                              \
    FRAME_WRAPPER(name, (LZ4F_cctx * context, OUTPUT, INPUT, OPTIONS),                             \
                  (context, dst, capacity, src, size, options), COMPTRACE_COMPRESS, context,       \
                  CT_OUTER)                                                                        \
    {                                                                                              \
        return updated(call, real(context, dst, capacity, src, size, options), context, src, size, \
                       dst);                                                                       \
    }

UPDATER(LZ4F_compressUpdate)
CT_OPTIONAL(LZ4F_uncompressedUpdate);
UPDATER(LZ4F_uncompressedUpdate)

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

static CT_INLINE size_t drained(struct ct_call *call, size_t result, const LZ4F_dctx *context,
                                const void *src, const size_t *input, const void *dst,
                                const size_t *output, struct ct_bytes dictionary)
{
    struct ct_duration time = ct_call_time(call);
    bool failed = is_error(result);
    call->evidence.sets_up = true; /* a new context gets its buffers here */
    const struct ct_step step = { .input_start = src,
                                  .output_start = dst,
                                  .input = failed ? 0 : (int64_t)*input,
                                  .output = failed || !output ? 0 : *output,
                                  .ended = output && !result,
                                  .failed = failed };
    if (ct_stream_leave(call, ct_stream_open(CT_LZ4, context), &step, time))
        sample_start(call, (struct start){ .dictionary = dictionary });
    return result;
}

#define CURSORS void *dst, size_t *capacity, const void *src, size_t *size
#define READ_OPTIONS const LZ4F_decompressOptions_t *options

FRAME_WRAPPER(LZ4F_decompress, (LZ4F_dctx * context, CURSORS, READ_OPTIONS),
              (context, dst, capacity, src, size, options), COMPTRACE_DECOMPRESS, context, CT_OUTER)
{
    return drained(call, real(context, dst, capacity, src, size, options), context, src, size, dst,
                   capacity, (struct ct_bytes){ 0 });
}

CT_OPTIONAL(LZ4F_decompress_usingDict);
FRAME_WRAPPER(LZ4F_decompress_usingDict,
              (LZ4F_dctx * context, CURSORS, const void *dictionary, size_t dictionary_size,
               READ_OPTIONS),
              (context, dst, capacity, src, size, dictionary, dictionary_size, options),
              COMPTRACE_DECOMPRESS, context, CT_OUTER)
{
    if (dictionary_size)
        ct_stream_note_dictionary(ct_stream_open(CT_LZ4, context));
    return drained(
        call, real(context, dst, capacity, src, size, dictionary, dictionary_size, options),
        context, src, size, dst, capacity, (struct ct_bytes){ dictionary, dictionary_size });
}

/* It consumes the frame's header. */
FRAME_WRAPPER(LZ4F_getFrameInfo,
              (LZ4F_dctx * context, LZ4F_frameInfo_t *dst, const void *src, size_t *size),
              (context, dst, src, size), COMPTRACE_DECOMPRESS, context, CT_OUTER)
{
    return drained(call, real(context, dst, src, size), context, src, size, NULL, NULL,
                   (struct ct_bytes){ 0 });
}
