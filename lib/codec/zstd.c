/* Wrappers for every zstd call that compresses or decompresses. */
#define ZSTD_STATIC_LINKING_ONLY
#define ZSTD_DISABLE_DEPRECATE_WARNINGS
#include <zstd.h>
#include <zstd_errors.h>

#include "base/clock.h"
#include "codec/wrap.h"
#include "codec/zstd_context.h"
#include "core/stream.h"

#define WRAPPER(name, parameters, arguments, enter)                                                \
    CT_WRAPPER(ct_zstd_library, size_t, (size_t)-ZSTD_error_GENERIC, name, parameters, arguments,  \
               enter)

CT_DECLARE_HELPER(ct_zstd_library, ZSTD_versionNumber);
CT_DECLARE_HELPER(ct_zstd_library, ZSTD_CCtx_getParameter);
CT_DECLARE_HELPER(ct_zstd_library, ZSTD_getFrameProgression);
CT_DECLARE_HELPER(ct_zstd_library, ZSTD_nextSrcSizeToDecompress);

/* For a call whose level is in its context, and for one that has raw parameters and no level. */
enum { LEVEL_IN_CONTEXT = INT32_MIN + 1, NO_LEVEL = COMPTRACE_LEVEL_UNKNOWN };
enum { DEFAULT_LEVEL = 3, HIGHEST_LEVEL = 22 };

static bool is_error(size_t result)
{
    return result > (size_t)-ZSTD_error_maxCode;
}

static size_t size_of(size_t result)
{
    return is_error(result) ? 0 : result;
}

static uint8_t dictionary_flag(bool used)
{
    return used ? COMPTRACE_DICTIONARY : 0;
}

static bool compressing(struct ct_call *call, const void *context, const void *output)
{
    return ct_enter(call,
                    (struct ct_entry_facts){ CT_ZSTD, COMPTRACE_COMPRESS, context, output, false });
}

static bool decompressing(struct ct_call *call, const void *context, const void *output)
{
    return ct_enter(
        call, (struct ct_entry_facts){ CT_ZSTD, COMPTRACE_DECOMPRESS, context, output, false });
}

static unsigned record_version(const struct ct_call *call)
{
    __typeof__(&ZSTD_versionNumber) ask = CT_HELPER(ZSTD_versionNumber, call->real);
    unsigned version = ask ? ask() : 0;
    ct_profile_add_version(call->measure.profile, CT_ZSTD, version);
    return version;
}

static bool leave(struct ct_call *call)
{
    bool sampled = ct_leave(call);
    ct_thread()->zstd.is_host_thread = true;
    if (sampled ||
        CT_UNLIKELY(!CT_LOAD(call->measure.profile->header->codecs[CT_ZSTD].versions[0])))
        call->codec_version = record_version(call);
    return sampled;
}

/* For a version whose contexts we cannot read: what was asked for, if not what was applied. */
static void ask_for_settings(struct ct_call *call, const ZSTD_CCtx *context)
{
    __typeof__(&ZSTD_CCtx_getParameter) ask = CT_HELPER(ZSTD_CCtx_getParameter, call->real);
    int level, window_log, workers;
    if (ask && !is_error(ask(context, ZSTD_c_compressionLevel, &level)) &&
        !is_error(ask(context, ZSTD_c_windowLog, &window_log)) &&
        !is_error(ask(context, ZSTD_c_nbWorkers, &workers)))
        call->settings = (struct ct_settings){ level, (uint8_t)window_log, call->settings.flags,
                                               (uint16_t)workers };
}

/* What a compress call's arguments say. `sticky` if it obeys ZSTD_CCtx_setParameter. */
struct arguments {
    const ZSTD_CCtx *context;
    int level;
    uint8_t flags;
    bool sticky;
};

static void sample_compression(struct ct_call *call, struct arguments arguments)
{
    struct ct_settings *settings = &call->settings;
    bool known = arguments.context &&
                 ct_zstd_applied_settings(arguments.context, call->codec_version, settings);
    if (!known && arguments.sticky)
        ask_for_settings(call, arguments.context);
    if (arguments.level != LEVEL_IN_CONTEXT)
        settings->level = arguments.level ? arguments.level : DEFAULT_LEVEL;
    settings->level = CT_MIN(settings->level, HIGHEST_LEVEL);
    settings->flags |= arguments.flags;
    ct_sample(call);
}

/* ---- One frame in one call ---- */

static size_t compressed(struct ct_call *call, size_t result, const void *frame, size_t size,
                         struct arguments arguments)
{
    call->figures = ct_whole_frame(size, size_of(result), is_error(result));
    if (leave(call)) {
        if (!call->settings.window_log)
            ct_zstd_read_frame_header(frame, size_of(result), &call->settings);
        sample_compression(call, arguments);
    }
    return result;
}

static size_t decompressed(struct ct_call *call, size_t result, size_t size, bool dictionary)
{
    call->figures = ct_whole_frame(size_of(result), size, is_error(result));
    if (leave(call)) {
        call->settings.flags |= dictionary_flag(dictionary);
        ct_sample(call);
    }
    return result;
}

#define BUFFERS void *dst, size_t capacity, const void *src, size_t size
#define PASS_BUFFERS dst, capacity, src, size

WRAPPER(ZSTD_compress, (BUFFERS, int level), (PASS_BUFFERS, level), compressing(call, NULL, dst))
{
    return compressed(call, real(PASS_BUFFERS, level), dst, size,
                      (struct arguments){ .level = level });
}

WRAPPER(ZSTD_compressCCtx, (ZSTD_CCtx * context, BUFFERS, int level),
        (context, PASS_BUFFERS, level), compressing(call, context, dst))
{
    return compressed(call, real(context, PASS_BUFFERS, level), dst, size,
                      (struct arguments){ .context = context, .level = level });
}

WRAPPER(ZSTD_compress2, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        compressing(call, context, dst))
{
    return compressed(
        call, real(context, PASS_BUFFERS), dst, size,
        (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT, .sticky = true });
}

WRAPPER(ZSTD_compress_usingDict,
        (ZSTD_CCtx * context, BUFFERS, const void *dictionary, size_t dictionary_size, int level),
        (context, PASS_BUFFERS, dictionary, dictionary_size, level),
        compressing(call, context, dst))
{
    return compressed(
        call, real(context, PASS_BUFFERS, dictionary, dictionary_size, level), dst, size,
        (struct arguments){ .context = context,
                            .level = level,
                            .flags = dictionary_flag(dictionary && dictionary_size) });
}

WRAPPER(ZSTD_compress_usingCDict, (ZSTD_CCtx * context, BUFFERS, const ZSTD_CDict *dictionary),
        (context, PASS_BUFFERS, dictionary), compressing(call, context, dst))
{
    return compressed(call, real(context, PASS_BUFFERS, dictionary), dst, size,
                      (struct arguments){ .context = context,
                                          .level = LEVEL_IN_CONTEXT,
                                          .flags = COMPTRACE_DICTIONARY });
}

WRAPPER(ZSTD_compress_usingCDict_advanced,
        (ZSTD_CCtx * context, BUFFERS, const ZSTD_CDict *dictionary, ZSTD_frameParameters frame),
        (context, PASS_BUFFERS, dictionary, frame), compressing(call, context, dst))
{
    return compressed(call, real(context, PASS_BUFFERS, dictionary, frame), dst, size,
                      (struct arguments){ .context = context,
                                          .level = LEVEL_IN_CONTEXT,
                                          .flags = COMPTRACE_DICTIONARY });
}

WRAPPER(ZSTD_compress_advanced,
        (ZSTD_CCtx * context, BUFFERS, const void *dictionary, size_t dictionary_size,
         ZSTD_parameters parameters),
        (context, PASS_BUFFERS, dictionary, dictionary_size, parameters),
        compressing(call, context, dst))
{
    return compressed(
        call, real(context, PASS_BUFFERS, dictionary, dictionary_size, parameters), dst, size,
        (struct arguments){ .context = context,
                            .level = NO_LEVEL,
                            .flags = dictionary_flag(dictionary && dictionary_size) });
}

WRAPPER(ZSTD_compressSequences,
        (ZSTD_CCtx * context, void *dst, size_t capacity, const ZSTD_Sequence *sequences,
         size_t count, const void *src, size_t size),
        (context, dst, capacity, sequences, count, src, size), compressing(call, context, dst))
{
    return compressed(
        call, real(context, dst, capacity, sequences, count, src, size), dst, size,
        (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT, .sticky = true });
}

WRAPPER(ZSTD_decompress, (BUFFERS), (PASS_BUFFERS), decompressing(call, NULL, dst))
{
    return decompressed(call, real(PASS_BUFFERS), size, false);
}

WRAPPER(ZSTD_decompressDCtx, (ZSTD_DCtx * context, BUFFERS), (context, PASS_BUFFERS),
        decompressing(call, context, dst))
{
    return decompressed(call, real(context, PASS_BUFFERS), size, false);
}

WRAPPER(ZSTD_decompress_usingDict,
        (ZSTD_DCtx * context, BUFFERS, const void *dictionary, size_t dictionary_size),
        (context, PASS_BUFFERS, dictionary, dictionary_size), decompressing(call, context, dst))
{
    return decompressed(call, real(context, PASS_BUFFERS, dictionary, dictionary_size), size,
                        dictionary && dictionary_size);
}

WRAPPER(ZSTD_decompress_usingDDict, (ZSTD_DCtx * context, BUFFERS, const ZSTD_DDict *dictionary),
        (context, PASS_BUFFERS, dictionary), decompressing(call, context, dst))
{
    return decompressed(call, real(context, PASS_BUFFERS, dictionary), size, dictionary);
}

/* ---- Streams ---- */

static size_t fed(struct ct_call *call, size_t result, const ZSTD_CCtx *context,
                  struct ct_step step)
{
    step.failed = is_error(result);
    /* zstd may hold megabytes of input that its output does not yet stand for. */
    __typeof__(&ZSTD_getFrameProgression) ask;
    if (step.output && !step.ended && !step.failed &&
        (ask = CT_HELPER(ZSTD_getFrameProgression, call->real))) {
        ZSTD_frameProgression progress = ask(context);
        step.consumed = progress.consumed;
        step.produced = progress.produced;
    }
    ct_stream_step(ct_stream_open(context), call, step);
    if (leave(call))
        sample_compression(
            call, (struct arguments){ context, LEVEL_IN_CONTEXT, COMPTRACE_STREAMED, true });
    return result;
}

static struct ct_step moved(size_t input, size_t output, bool ended)
{
    return (struct ct_step){ .input = (int64_t)input, .output = output, .ended = ended };
}

WRAPPER(ZSTD_compressStream2,
        (ZSTD_CCtx * context, ZSTD_outBuffer *out, ZSTD_inBuffer *in, ZSTD_EndDirective end),
        (context, out, in, end), compressing(call, context, NULL))
{
    size_t read = in->pos, written = out->pos;
    size_t result = real(context, out, in, end);
    return fed(call, result, context,
               moved(in->pos - read, out->pos - written, end == ZSTD_e_end && !result));
}

WRAPPER(ZSTD_compressStream2_simpleArgs,
        (ZSTD_CCtx * context, void *dst, size_t capacity, size_t *dst_pos, const void *src,
         size_t size, size_t *src_pos, ZSTD_EndDirective end),
        (context, dst, capacity, dst_pos, src, size, src_pos, end),
        compressing(call, context, NULL))
{
    size_t read = *src_pos, written = *dst_pos;
    size_t result = real(context, dst, capacity, dst_pos, src, size, src_pos, end);
    return fed(call, result, context,
               moved(*src_pos - read, *dst_pos - written, end == ZSTD_e_end && !result));
}

WRAPPER(ZSTD_compressStream, (ZSTD_CStream * context, ZSTD_outBuffer *out, ZSTD_inBuffer *in),
        (context, out, in), compressing(call, context, NULL))
{
    size_t read = in->pos, written = out->pos;
    size_t result = real(context, out, in);
    return fed(call, result, context, moved(in->pos - read, out->pos - written, false));
}

WRAPPER(ZSTD_flushStream, (ZSTD_CStream * context, ZSTD_outBuffer *out), (context, out),
        compressing(call, context, NULL))
{
    size_t written = out->pos;
    size_t result = real(context, out);
    return fed(call, result, context, moved(0, out->pos - written, false));
}

WRAPPER(ZSTD_endStream, (ZSTD_CStream * context, ZSTD_outBuffer *out), (context, out),
        compressing(call, context, NULL))
{
    size_t written = out->pos;
    size_t result = real(context, out);
    return fed(call, result, context, moved(0, out->pos - written, !result));
}

/* `input` is where the call began to read, or NULL. A frame's header tells of a dictionary. */
static size_t drained(struct ct_call *call, size_t result, const ZSTD_DCtx *context,
                      const uint8_t *input, struct ct_step step)
{
    struct ct_settings header = { 0 };
    if (input && step.input > 0 && !is_error(result) &&
        ct_zstd_read_frame_header(input, (size_t)step.input, &header))
        ct_stream_forget(context); /* the last frame may have been abandoned */
    struct ct_stream *stream = ct_stream_open(context);
    if (header.flags)
        CT_STORE(stream->flags, header.flags);
    uint8_t flags = CT_LOAD(stream->flags);
    step.failed = is_error(result);
    ct_stream_step(stream, call, step);
    if (leave(call)) {
        call->settings.flags |= flags | COMPTRACE_STREAMED;
        ct_sample(call);
    }
    return result;
}

static const uint8_t *at(const void *buffer, size_t position)
{
    return (const uint8_t *)((uintptr_t)buffer + position); /* the buffer may be NULL */
}

WRAPPER(ZSTD_decompressStream, (ZSTD_DStream * context, ZSTD_outBuffer *out, ZSTD_inBuffer *in),
        (context, out, in), decompressing(call, context, NULL))
{
    size_t read = in->pos, written = out->pos;
    size_t result = real(context, out, in);
    return drained(call, result, context, at(in->src, read),
                   moved(in->pos - read, out->pos - written, !result));
}

WRAPPER(ZSTD_decompressStream_simpleArgs,
        (ZSTD_DCtx * context, void *dst, size_t capacity, size_t *dst_pos, const void *src,
         size_t size, size_t *src_pos),
        (context, dst, capacity, dst_pos, src, size, src_pos), decompressing(call, context, NULL))
{
    size_t read = *src_pos, written = *dst_pos;
    size_t result = real(context, dst, capacity, dst_pos, src, size, src_pos);
    return drained(call, result, context, at(src, read),
                   moved(*src_pos - read, *dst_pos - written, !result));
}

/* ---- Bufferless streams and blocks ---- */

/* Beginning moves no bytes, but clears tables and loads dictionaries, which takes time. */
static size_t begun(struct ct_call *call, size_t result, const ZSTD_CCtx *context, int level)
{
    ct_stream_forget(context);
    ct_stream_step(ct_stream_open(context), call, (struct ct_step){ .failed = is_error(result) });
    if (leave(call))
        sample_compression(call, (struct arguments){ context, level, COMPTRACE_STREAMED, false });
    return result;
}

WRAPPER(ZSTD_compressBegin, (ZSTD_CCtx * context, int level), (context, level),
        compressing(call, context, NULL))
{
    return begun(call, real(context, level), context, level);
}

WRAPPER(ZSTD_compressBegin_usingDict,
        (ZSTD_CCtx * context, const void *dictionary, size_t dictionary_size, int level),
        (context, dictionary, dictionary_size, level), compressing(call, context, NULL))
{
    return begun(call, real(context, dictionary, dictionary_size, level), context, level);
}

WRAPPER(ZSTD_compressBegin_usingCDict, (ZSTD_CCtx * context, const ZSTD_CDict *dictionary),
        (context, dictionary), compressing(call, context, NULL))
{
    return begun(call, real(context, dictionary), context, LEVEL_IN_CONTEXT);
}

WRAPPER(ZSTD_compressBegin_advanced,
        (ZSTD_CCtx * context, const void *dictionary, size_t dictionary_size,
         ZSTD_parameters parameters, unsigned long long pledged),
        (context, dictionary, dictionary_size, parameters, pledged),
        compressing(call, context, NULL))
{
    return begun(call, real(context, dictionary, dictionary_size, parameters, pledged), context,
                 NO_LEVEL);
}

WRAPPER(ZSTD_compressBegin_usingCDict_advanced,
        (ZSTD_CCtx * context, const ZSTD_CDict *dictionary, ZSTD_frameParameters frame,
         unsigned long long pledged),
        (context, dictionary, frame, pledged), compressing(call, context, NULL))
{
    return begun(call, real(context, dictionary, frame, pledged), context, LEVEL_IN_CONTEXT);
}

/*
 * Up to 1.5.4, zstd's workers compress their jobs with the next two functions, and no outer call
 * is on their stacks. They are told by who calls: the codec, on a thread that has made no call of
 * its own, with a context that no wrapper began.
 */
static bool is_worker_step(const struct ct_call *call, const ZSTD_CCtx *context)
{
    struct ct_object caller;
    const struct ct_thread *thread = ct_thread();
    return !thread->zstd.is_host_thread && !thread->active.frame && !ct_stream_find(context) &&
           ct_object_at(call->caller, &caller) && ct_range_holds(caller.range, call->real);
}

/* Leaves the measure's profile NULL for a worker's step, which is timed and not counted. */
static bool stepping(struct ct_call *call, const ZSTD_CCtx *context, const void *output)
{
    if (!ct_watching(CT_ZSTD, call->frame) || ct_thread()->zstd.context == context)
        return false; /* in the second case, the hooks will report the frame or the job */
    call->measure.profile = NULL;
    return is_worker_step(call, context) ||
           ct_enter(call,
                    (struct ct_entry_facts){ CT_ZSTD, COMPTRACE_COMPRESS, context, output, true });
}

static size_t step_frame(struct ct_call *call, __typeof__(ZSTD_compressEnd) *real,
                         ZSTD_CCtx *context, BUFFERS, bool ends)
{
    uint64_t start_ns = call->measure.profile ? 0 : ct_now_ns();
    size_t result = real(context, PASS_BUFFERS);
    if (call->measure.profile) {
        struct ct_step step = moved(size, size_of(result), ends);
        step.failed = is_error(result);
        ct_stream_step(ct_stream_open(context), call, step);
        if (leave(call))
            sample_compression(
                call, (struct arguments){ context, LEVEL_IN_CONTEXT, COMPTRACE_STREAMED, false });
    } else if ((call->measure.profile = ct_watching(CT_ZSTD, call->frame))) {
        call->figures = (struct ct_figures){ .time_ns = ct_now_ns() - start_ns };
        call->settings = CT_UNKNOWN_SETTINGS;
        ct_zstd_applied_settings(context, record_version(call), &call->settings);
        call->settings.flags = 0;
        ct_sample_worker(call, call->measure.profile, CT_ZSTD);
    }
    return result;
}

WRAPPER(ZSTD_compressContinue, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        stepping(call, context, dst))
{
    return step_frame(call, real, context, PASS_BUFFERS, false);
}

WRAPPER(ZSTD_compressEnd, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        stepping(call, context, dst))
{
    return step_frame(call, real, context, PASS_BUFFERS, true);
}

WRAPPER(ZSTD_compressBlock, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        compressing(call, context, dst))
{
    size_t result = real(context, PASS_BUFFERS);
    call->figures = ct_whole_frame(size, size_of(result), is_error(result));
    if (result == 0) /* it did not shrink, and the caller stores it as it is */
        call->figures.ratio_compressed = size;
    if (leave(call))
        sample_compression(call,
                           (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT });
    return result;
}

WRAPPER(ZSTD_decompressContinue, (ZSTD_DCtx * context, BUFFERS), (context, PASS_BUFFERS),
        ct_enter(call,
                 (struct ct_entry_facts){ CT_ZSTD, COMPTRACE_DECOMPRESS, context, dst, true }))
{
    size_t result = real(context, PASS_BUFFERS);
    __typeof__(&ZSTD_nextSrcSizeToDecompress) wanted =
        CT_HELPER(ZSTD_nextSrcSizeToDecompress, call->real);
    return drained(call, result, context, src,
                   moved(size, size_of(result), wanted && !wanted(context)));
}

WRAPPER(ZSTD_decompressBlock, (ZSTD_DCtx * context, BUFFERS), (context, PASS_BUFFERS),
        decompressing(call, context, dst))
{
    return decompressed(call, real(context, PASS_BUFFERS), size, false);
}
