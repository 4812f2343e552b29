/* Wrappers for every zstd call that compresses or decompresses. */
#include <string.h>

#include "call/earlier_call.h"
#include "call/stream_dictionary.h"
#include "call/stream_room.h"
#include "catalog/abi/zstd.h"
#include "codec/wrap.h"
#include "codec/zstd_context.h"
#include "codec/zstd_parameters.h"

#define WRAPPER(...) CT_WRAPPER(ask_version, size_t, (size_t)-ZSTD_error_GENERIC, __VA_ARGS__)

CT_DECLARE_HELPER(ZSTD_versionNumber);
CT_DECLARE_HELPER(ZSTD_CCtx_getParameter);
CT_DECLARE_HELPER(ZSTD_getFrameProgression);
CT_DECLARE_HELPER(ZSTD_nextSrcSizeToDecompress);

static void *create_context(uintptr_t real, enum comptrace_direction direction)
{
    struct ct_setup setup = ct_setup_begin(CT_ZSTD, CT_STACK_POINTER());
    void *context = real ? ((void *(*)(void))real)() : NULL;
    ct_setup_end(&setup, direction, context);
    ct_dictionary_set(CT_ZSTD, context, CT_NO_DICTIONARY);
    return context;
}

/* CT_TRACKER cannot wrap a function that has no parameters. */
#define CREATOR(type, name, direction)                                                             \
    CT_DECLARE_WRAPPER(name, CT_TRACKED, type *, (CT_DOOR_ONLY_PARAMETER));                        \
    CT_NOINLINE type *ct_wrap_##name(CT_DOOR_ONLY_PARAMETER)                                       \
    {                                                                                              \
        return create_context(CT_DOOR_REAL(name), direction);                                      \
    }

CREATOR(ZSTD_CCtx, ZSTD_createCCtx, COMPTRACE_COMPRESS)
CREATOR(ZSTD_CStream, ZSTD_createCStream, COMPTRACE_COMPRESS)
CREATOR(ZSTD_DCtx, ZSTD_createDCtx, COMPTRACE_DECOMPRESS)
CREATOR(ZSTD_DStream, ZSTD_createDStream, COMPTRACE_DECOMPRESS)

CT_FREEING(CT_ZSTD, COMPTRACE_COMPRESS, ZSTD_freeCCtx, ZSTD_CCtx)
CT_FREEING(CT_ZSTD, COMPTRACE_DECOMPRESS, ZSTD_freeDCtx, ZSTD_DCtx)

/* zstd's own archive calls those of zstd-dictionaries.c too. */
CT_DOOR_NEEDS(ZSTD_freeCDict);

/* For a call whose level is in its context, and for one that has raw parameters and no level. */
enum { LEVEL_IN_CONTEXT = INT32_MIN + 1, NO_LEVEL = COMPTRACE_LEVEL_UNKNOWN };
enum { DEFAULT_LEVEL = 3, HIGHEST_CHEAP_LEVEL = 6, HIGHEST_LEVEL = 22 };

static unsigned ask_version(uintptr_t function)
{
    __typeof__(&ZSTD_versionNumber) ask = CT_HELPER(ZSTD_versionNumber, function);
    return ask ? ask() : 0;
}

static CT_INLINE bool is_error(size_t result)
{
    return result > (size_t)-ZSTD_error_maxCode;
}

static size_t size_of(size_t result)
{
    return is_error(result) ? 0 : result;
}

static CT_INLINE uint8_t dictionary_flag(bool used)
{
    return used ? COMPTRACE_DICTIONARY : 0;
}

/* Only a known version's context may be looked into, or that of a copy which cannot be asked. */
static CT_NOINLINE bool wants_workers(const struct ct_call *call, const void *context)
{
    if (!context || ct_is_off())
        return false;
    unsigned version = ask_version(call->origin.real);
    return (!version || ct_zstd_trace_is_known(version)) && ct_zstd_wants_workers(context);
}

static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               const void *context, const void *output, bool is_small,
                               uint64_t expected_ns, bool may_have_workers)
{
    bool has_workers = entry->call && may_have_workers && wants_workers(entry->call, context);
    if (!ct_enter(entry, (struct ct_call_facts){
                             CT_ZSTD, direction, context, output, .has_workers = has_workers,
                             .is_small = is_small && !has_workers, .expected_ns = expected_ns }))
        return false;
    if (entry->call) {
        ct_thread()->zstd.is_host_thread = true;
        entry->call->evidence.new_context |= !context;
        entry->call->evidence.sets_up |= !context || direction == COMPTRACE_COMPRESS;
    }
    return true;
}

static CT_INLINE bool compressing(struct ct_wrapper_entry *entry, const void *context,
                                  const void *output)
{
    return entering(entry, COMPTRACE_COMPRESS, context, output, false, 0, true);
}

static CT_INLINE bool decompressing(struct ct_wrapper_entry *entry, const void *context,
                                    const void *output)
{
    return entering(entry, COMPTRACE_DECOMPRESS, context, output, false, 0, false);
}

/* For a version whose contexts we cannot read: what was asked for, if not what was applied. */
static void ask_for_settings(struct ct_call *call, const ZSTD_CCtx *context)
{
    __typeof__(&ZSTD_CCtx_getParameter) ask = CT_HELPER(ZSTD_CCtx_getParameter, call->origin.real);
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

/* What only a recording needs of a one-shot call's arguments. */
struct extras {
    const void *owner; /* of the dictionary: a prepared one, or the context */
    struct ct_bytes dictionary;
    const ZSTD_compressionParameters *tuning;
};

static CT_INLINE void record_extras(struct ct_call *call, struct extras extras)
{
    if (!ct_is_being_recorded())
        return;
    if (extras.tuning)
        ct_zstd_record_tuning(call, extras.tuning);
    if (extras.owner)
        ct_record_remembered(call, extras.owner);
    else if (!call->figures.failed)
        ct_record_dictionary(call, extras.dictionary);
}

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
    if (arguments.sticky && ct_is_being_recorded()) {
        ct_zstd_record_requested(call, arguments.context,
                                 CT_HELPER(ZSTD_CCtx_getParameter, call->origin.real));
        ct_record_remembered(call, arguments.context);
    }
    ct_sample(call);
}

/* ---- One frame in one call ---- */

static CT_INLINE bool compressing_at(struct ct_wrapper_entry *entry, const void *context,
                                     const void *output, size_t size, bool is_cheap)
{
    return entering(entry, COMPTRACE_COMPRESS, context, output, is_cheap && ct_is_small(size, 0),
                    1500 + 8 * size, true);
}

static CT_INLINE bool decompressing_into(struct ct_wrapper_entry *entry, const void *context,
                                         const void *output, size_t capacity, size_t size)
{
    return entering(entry, COMPTRACE_DECOMPRESS, context, output, ct_is_small(size, capacity),
                    300 + 4 * size, false);
}

static CT_INLINE size_t compressed_with(struct ct_wrapper_entry *entry, size_t result,
                                        const void *frame, const void *src, size_t size,
                                        struct arguments arguments, const struct extras *extras)
{
    if (ct_leave(entry,
                 (struct ct_outcome){ { src, size }, { frame, result }, is_error(result) })) {
        if (!entry->call->settings.window_log)
            ct_zstd_read_frame_header(frame, size_of(result), &entry->call->settings);
        if (extras)
            record_extras(entry->call, *extras);
        sample_compression(entry->call, arguments);
    }
    return result;
}

static CT_INLINE size_t compressed(struct ct_wrapper_entry *entry, size_t result, const void *frame,
                                   const void *src, size_t size, struct arguments arguments)
{
    return compressed_with(entry, result, frame, src, size, arguments, NULL);
}

static CT_INLINE size_t decompressed(struct ct_wrapper_entry *entry, size_t result, const void *dst,
                                     const void *src, size_t size, bool dictionary,
                                     struct extras extras)
{
    if (ct_leave(entry, (struct ct_outcome){ { src, size }, { dst, result }, is_error(result) })) {
        entry->call->settings.flags |= dictionary_flag(dictionary);
        if (dictionary)
            record_extras(entry->call, extras);
        ct_sample(entry->call);
    }
    return result;
}

/* Decompressing has nothing to digest unless the dictionary was trained, and so has tables. */
static size_t with_raw(struct ct_call *call, size_t result, const void *dictionary, size_t size)
{
    static const char trained[] = "\x37\xa4\x30\xec";
    if (call && !is_error(result) && dictionary && size >= sizeof trained &&
        (call->measurement.direction == COMPTRACE_COMPRESS ||
         memcmp(dictionary, trained, strlen(trained)) == 0))
        ct_note_raw_dictionary(call, (struct ct_bytes){ dictionary, size });
    return result;
}

#define WITH_RAW(result) with_raw(call, result, dictionary, dictionary_size)
#define BUFFERS void *dst, size_t capacity, const void *src, size_t size
#define PASS_BUFFERS dst, capacity, src, size

WRAPPER(ZSTD_compress, (BUFFERS, int level), (PASS_BUFFERS, level),
        compressing_at(entry, NULL, dst, size, level <= HIGHEST_CHEAP_LEVEL))
{
    return compressed(entry, real(PASS_BUFFERS, level), dst, src, size,
                      (struct arguments){ .level = level });
}

WRAPPER(ZSTD_compressCCtx, (ZSTD_CCtx * context, BUFFERS, int level),
        (context, PASS_BUFFERS, level),
        compressing_at(entry, context, dst, size, level <= HIGHEST_CHEAP_LEVEL))
{
    return compressed(entry, real(context, PASS_BUFFERS, level), dst, src, size,
                      (struct arguments){ .context = context, .level = level });
}

/* Its level and dictionary are in the context, so it goes by the last frame that was looked at. */
WRAPPER(ZSTD_compress2, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        compressing_at(entry, context, dst, size, context == ct_thread()->zstd.cheap_context))
{
    size_t result = compressed(
        entry, real(context, PASS_BUFFERS), dst, src, size,
        (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT, .sticky = true });
    if (call) {
        struct ct_settings used = call->settings;
        bool is_cheap = used.window_log && used.level <= HIGHEST_CHEAP_LEVEL && !used.flags;
        ct_thread()->zstd.cheap_context = is_cheap ? context : NULL;
    }
    return result;
}

WRAPPER(ZSTD_compress_usingDict,
        (ZSTD_CCtx * context, BUFFERS, const void *dictionary, size_t dictionary_size, int level),
        (context, PASS_BUFFERS, dictionary, dictionary_size, level),
        compressing(entry, context, dst))
{
    return compressed_with(
        entry, WITH_RAW(real(context, PASS_BUFFERS, dictionary, dictionary_size, level)), dst, src,
        size,
        (struct arguments){ .context = context,
                            .level = level,
                            .flags = dictionary_flag(dictionary && dictionary_size) },
        &(struct extras){ .dictionary = { dictionary, dictionary_size } });
}

WRAPPER(ZSTD_compress_usingCDict, (ZSTD_CCtx * context, BUFFERS, const ZSTD_CDict *dictionary),
        (context, PASS_BUFFERS, dictionary), compressing(entry, context, dst))
{
    return compressed_with(entry, real(context, PASS_BUFFERS, dictionary), dst, src, size,
                           (struct arguments){ .context = context,
                                               .level = LEVEL_IN_CONTEXT,
                                               .flags = COMPTRACE_DICTIONARY },
                           &(struct extras){ .owner = dictionary });
}

WRAPPER(ZSTD_compress_usingCDict_advanced,
        (ZSTD_CCtx * context, BUFFERS, const ZSTD_CDict *dictionary, ZSTD_frameParameters frame),
        (context, PASS_BUFFERS, dictionary, frame), compressing(entry, context, dst))
{
    return compressed_with(entry, real(context, PASS_BUFFERS, dictionary, frame), dst, src, size,
                           (struct arguments){ .context = context,
                                               .level = LEVEL_IN_CONTEXT,
                                               .flags = COMPTRACE_DICTIONARY },
                           &(struct extras){ .owner = dictionary });
}

WRAPPER(ZSTD_compress_advanced,
        (ZSTD_CCtx * context, BUFFERS, const void *dictionary, size_t dictionary_size,
         ZSTD_parameters parameters),
        (context, PASS_BUFFERS, dictionary, dictionary_size, parameters),
        compressing(entry, context, dst))
{
    return compressed_with(
        entry, WITH_RAW(real(context, PASS_BUFFERS, dictionary, dictionary_size, parameters)), dst,
        src, size,
        (struct arguments){ .context = context,
                            .level = NO_LEVEL,
                            .flags = dictionary_flag(dictionary && dictionary_size) },
        &(struct extras){ .dictionary = { dictionary, dictionary_size },
                          .tuning = &parameters.cParams });
}

CT_OPTIONAL(ZSTD_compressSequences);
WRAPPER(ZSTD_compressSequences,
        (ZSTD_CCtx * context, void *dst, size_t capacity, const ZSTD_Sequence *sequences,
         size_t count, const void *src, size_t size),
        (context, dst, capacity, sequences, count, src, size), compressing(entry, context, dst))
{
    return compressed(
        entry, real(context, dst, capacity, sequences, count, src, size), dst, src, size,
        (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT, .sticky = true });
}

/* The input itself is not at hand, only its size. */
CT_OPTIONAL(ZSTD_compressSequencesAndLiterals);
WRAPPER(ZSTD_compressSequencesAndLiterals,
        (ZSTD_CCtx * context, void *dst, size_t capacity, const ZSTD_Sequence *sequences,
         size_t count, const void *literals, size_t literal_size, size_t literal_room, size_t size),
        (context, dst, capacity, sequences, count, literals, literal_size, literal_room, size),
        compressing(entry, context, dst))
{
    return compressed(
        entry,
        real(context, dst, capacity, sequences, count, literals, literal_size, literal_room, size),
        dst, NULL, size,
        (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT, .sticky = true });
}

WRAPPER(ZSTD_decompress, (BUFFERS), (PASS_BUFFERS),
        decompressing_into(entry, NULL, dst, capacity, size))
{
    return decompressed(entry, real(PASS_BUFFERS), dst, src, size, false, (struct extras){ 0 });
}

WRAPPER(ZSTD_decompressDCtx, (ZSTD_DCtx * context, BUFFERS), (context, PASS_BUFFERS),
        decompressing_into(entry, context, dst, capacity, size))
{
    size_t result = real(context, PASS_BUFFERS);
    return decompressed(entry, result, dst, src, size, ct_dictionary_take(CT_ZSTD, context),
                        (struct extras){ .owner = context });
}

WRAPPER(ZSTD_decompress_usingDict,
        (ZSTD_DCtx * context, BUFFERS, const void *dictionary, size_t dictionary_size),
        (context, PASS_BUFFERS, dictionary, dictionary_size), decompressing(entry, context, dst))
{
    return decompressed(entry, WITH_RAW(real(context, PASS_BUFFERS, dictionary, dictionary_size)),
                        dst, src, size, dictionary && dictionary_size,
                        (struct extras){ .dictionary = { dictionary, dictionary_size } });
}

WRAPPER(ZSTD_decompress_usingDDict, (ZSTD_DCtx * context, BUFFERS, const ZSTD_DDict *dictionary),
        (context, PASS_BUFFERS, dictionary),
        decompressing_into(entry, context, dst, capacity, size))
{
    return decompressed(entry, real(context, PASS_BUFFERS, dictionary), dst, src, size, dictionary,
                        (struct extras){ .owner = dictionary });
}

/* ---- Streams ---- */

/* Until it has a whole block, a stream without workers only copies its input. */
static void measure_room(const struct ct_call *call, struct ct_stream *stream,
                         const ZSTD_CCtx *context, ZSTD_frameProgression progress)
{
    struct ct_settings applied = CT_UNKNOWN_SETTINGS;
    if (!ct_zstd_applied_settings(context, ask_version(call->origin.real), &applied) ||
        applied.workers)
        return;
    uint64_t block = CT_MIN(ZSTD_BLOCKSIZE_MAX, UINT64_C(1) << applied.window_log);
    uint64_t held = progress.ingested - progress.consumed;
    CT_STORE(stream->room, (uint32_t)(held < block ? block - held : 0));
}

static size_t fed(struct ct_call *call, size_t result, const ZSTD_CCtx *context,
                  struct ct_step step)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a small call has no `call` */
    uintptr_t real = call->origin.real;
    struct ct_duration time = ct_call_time(call);
    struct ct_stream *stream = ct_stream_open(CT_ZSTD, context);
    __typeof__(&ZSTD_getFrameProgression) ask = CT_HELPER(ZSTD_getFrameProgression, real);
    step.failed = is_error(result);
    CT_STORE(stream->room, 0);
    if (!step.ended && !step.failed && ask && (step.output || step.input <= CT_SMALL_INPUT)) {
        /* zstd may hold megabytes of input that its output does not yet stand for. */
        ZSTD_frameProgression progress = ask(context);
        step.consumed = progress.consumed;
        step.produced = step.output ? progress.produced : 0;
        if (!step.holds_output)
            measure_room(call, stream, context, progress);
    }
    if (ct_stream_leave(call, stream, &step, time))
        sample_compression(call, (struct arguments){ context, LEVEL_IN_CONTEXT, 0, true });
    return result;
}

static CT_INLINE bool feeding(struct ct_wrapper_entry *entry, const ZSTD_CCtx *context,
                              const ZSTD_inBuffer *in, bool continues)
{
    size_t size = in->size - in->pos;
    entry->stream = continues && ct_is_small(size, 0) ? ct_stream_find(CT_ZSTD, context) : NULL;
    return entering(entry, COMPTRACE_COMPRESS, context, NULL,
                    entry->stream && size < CT_LOAD(entry->stream->room), 30 + size / 8, true);
}

/* Where two buffers stood before a call. */
struct positions {
    const void *input, *output;
    size_t read, written;
};

static CT_INLINE struct positions positions_of(const ZSTD_inBuffer *in, const ZSTD_outBuffer *out)
{
    return (struct positions){ in->src, out->dst, in->pos, out->pos };
}

/* `end` is what the call asked for, if it gave all its input. */
static CT_INLINE struct ct_step moved(struct positions before, size_t read,
                                      const ZSTD_outBuffer *out, ZSTD_EndDirective end, bool ended)
{
    return (struct ct_step){ .input_start = ct_at(before.input, before.read),
                             .output_start = ct_at(before.output, before.written),
                             .input = (int64_t)(read - before.read),
                             .output = out->pos - before.written,
                             .ended = ended,
                             .flushed = end == ZSTD_e_flush,
                             .flush = end == ZSTD_e_end     ? CT_FINISH
                                      : end == ZSTD_e_flush ? CT_SYNC_FLUSH
                                                            : CT_NO_FLUSH,
                             .holds_output = out->pos == out->size };
}

static CT_INLINE size_t fed_from(struct ct_wrapper_entry *entry, size_t result,
                                 const ZSTD_CCtx *context, struct positions before,
                                 const ZSTD_inBuffer *in, const ZSTD_outBuffer *out,
                                 ZSTD_EndDirective end)
{
    size_t taken = in->pos - before.read;
    if (entry->call) {
        ct_stopwatch_lap(&entry->call->measurement.watch);
        return fed(entry->call, result, context,
                   moved(before, in->pos, out, in->pos == in->size ? end : ZSTD_e_continue,
                         end == ZSTD_e_end && !result));
    }
    if (CT_LIKELY(out->pos == before.written && !is_error(result) &&
                  ct_stream_buffer(entry->stream, taken))) {
        ct_leave_fast_path(entry, taken, 0, false);
        return result;
    }
    struct ct_step step = moved(before, in->pos, out, ZSTD_e_continue, false);
    step.failed = is_error(result);
    struct ct_figures figures = ct_stream_add(entry->stream, &step);
    ct_leave_fast_path(entry, figures.uncompressed, figures.compressed, figures.failed);
    return result;
}

WRAPPER(ZSTD_compressStream2,
        (ZSTD_CCtx * context, ZSTD_outBuffer *out, ZSTD_inBuffer *in, ZSTD_EndDirective end),
        (context, out, in, end), feeding(entry, context, in, end == ZSTD_e_continue))
{
    struct positions before = positions_of(in, out);
    return fed_from(entry, real(context, out, in, end), context, before, in, out, end);
}

WRAPPER(ZSTD_compressStream, (ZSTD_CStream * context, ZSTD_outBuffer *out, ZSTD_inBuffer *in),
        (context, out, in), feeding(entry, context, in, true))
{
    struct positions before = positions_of(in, out);
    return fed_from(entry, real(context, out, in), context, before, in, out, ZSTD_e_continue);
}

WRAPPER(ZSTD_compressStream2_simpleArgs,
        (ZSTD_CCtx * context, void *dst, size_t capacity, size_t *dst_pos, const void *src,
         size_t size, size_t *src_pos, ZSTD_EndDirective end),
        (context, dst, capacity, dst_pos, src, size, src_pos, end),
        compressing(entry, context, NULL))
{
    struct positions before = { src, dst, *src_pos, *dst_pos };
    size_t result = real(context, dst, capacity, dst_pos, src, size, src_pos, end);
    return fed(call, result, context,
               moved(before, *src_pos, &(ZSTD_outBuffer){ dst, capacity, *dst_pos },
                     *src_pos == size ? end : ZSTD_e_continue, end == ZSTD_e_end && !result));
}

WRAPPER(ZSTD_flushStream, (ZSTD_CStream * context, ZSTD_outBuffer *out), (context, out),
        compressing(entry, context, NULL))
{
    struct positions before = { .output = out->dst, .written = out->pos };
    size_t result = real(context, out);
    return fed(call, result, context, moved(before, 0, out, ZSTD_e_flush, false));
}

WRAPPER(ZSTD_endStream, (ZSTD_CStream * context, ZSTD_outBuffer *out), (context, out),
        compressing(entry, context, NULL))
{
    struct positions before = { .output = out->dst, .written = out->pos };
    size_t result = real(context, out);
    return fed(call, result, context, moved(before, 0, out, ZSTD_e_end, !result));
}

/* A frame's header tells of a dictionary only if that has an ID. */
static size_t drained(struct ct_call *call, size_t result, const ZSTD_DCtx *context,
                      struct ct_step step)
{
    struct ct_duration time = ct_call_time(call);
    struct ct_settings header = { 0 };
    struct ct_stream *stream = ct_stream_open(CT_ZSTD, context);
    call->evidence.sets_up = true; /* a new context gets its window here */
    step.failed = is_error(result);
    if (step.input > 0 && !step.failed &&
        ct_zstd_read_frame_header(step.input_start, (size_t)step.input, &header))
        ct_stream_restart(stream); /* the last frame may have been abandoned */
    bool is_last = step.ended || step.failed;
    if ((is_last ? ct_dictionary_take(CT_ZSTD, context) : ct_dictionary_of(CT_ZSTD, context)) ||
        header.flags)
        ct_stream_note_dictionary(stream);
    if (ct_stream_leave(call, stream, &step, time))
        ct_sample_with(call, context);
    return result;
}

WRAPPER(ZSTD_decompressStream, (ZSTD_DStream * context, ZSTD_outBuffer *out, ZSTD_inBuffer *in),
        (context, out, in), decompressing(entry, context, NULL))
{
    struct positions before = positions_of(in, out);
    size_t result = real(context, out, in);
    return drained(call, result, context, moved(before, in->pos, out, ZSTD_e_continue, !result));
}

WRAPPER(ZSTD_decompressStream_simpleArgs,
        (ZSTD_DCtx * context, void *dst, size_t capacity, size_t *dst_pos, const void *src,
         size_t size, size_t *src_pos),
        (context, dst, capacity, dst_pos, src, size, src_pos), decompressing(entry, context, NULL))
{
    struct positions before = { src, dst, *src_pos, *dst_pos };
    size_t result = real(context, dst, capacity, dst_pos, src, size, src_pos);
    return drained(call, result, context,
                   moved(before, *src_pos, &(ZSTD_outBuffer){ dst, capacity, *dst_pos },
                         ZSTD_e_continue, !result));
}

/* ---- Bufferless streams and blocks ---- */

static size_t stepped(struct ct_call *call, size_t result, const ZSTD_CCtx *context, int level,
                      struct ct_step step)
{
    struct ct_duration time = ct_call_time(call);
    step.failed = is_error(result);
    if (ct_stream_leave(call, ct_stream_open(CT_ZSTD, context), &step, time))
        sample_compression(call, (struct arguments){ context, level, 0, false });
    return result;
}

/* Beginning moves no bytes, but clears tables and loads dictionaries, which takes time. */
static size_t begun(struct ct_call *call, size_t result, const ZSTD_CCtx *context, int level)
{
    ct_stream_forget(CT_ZSTD, context);
    return stepped(call, result, context, level, (struct ct_step){ 0 });
}

WRAPPER(ZSTD_compressBegin, (ZSTD_CCtx * context, int level), (context, level),
        compressing(entry, context, NULL))
{
    return begun(call, real(context, level), context, level);
}

WRAPPER(ZSTD_compressBegin_usingDict,
        (ZSTD_CCtx * context, const void *dictionary, size_t dictionary_size, int level),
        (context, dictionary, dictionary_size, level), compressing(entry, context, NULL))
{
    return begun(call, WITH_RAW(real(context, dictionary, dictionary_size, level)), context, level);
}

WRAPPER(ZSTD_compressBegin_usingCDict, (ZSTD_CCtx * context, const ZSTD_CDict *dictionary),
        (context, dictionary), compressing(entry, context, NULL))
{
    return begun(call, real(context, dictionary), context, LEVEL_IN_CONTEXT);
}

WRAPPER(ZSTD_compressBegin_advanced,
        (ZSTD_CCtx * context, const void *dictionary, size_t dictionary_size,
         ZSTD_parameters parameters, unsigned long long pledged),
        (context, dictionary, dictionary_size, parameters, pledged),
        compressing(entry, context, NULL))
{
    return begun(call, WITH_RAW(real(context, dictionary, dictionary_size, parameters, pledged)),
                 context, NO_LEVEL);
}

WRAPPER(ZSTD_compressBegin_usingCDict_advanced,
        (ZSTD_CCtx * context, const ZSTD_CDict *dictionary, ZSTD_frameParameters frame,
         unsigned long long pledged),
        (context, dictionary, frame, pledged), compressing(entry, context, NULL))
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
    const struct ct_thread *thread = ct_thread();
    return !thread->zstd.is_host_thread && !thread->active.stack_pointer &&
           !ct_stream_find(CT_ZSTD, context) && ct_is_from_same_file(call->origin) &&
           !(thread->may_be_in_earlier_call && ct_is_in_earlier_call(call->origin, CT_ZSTD));
}

/* Leaves the measure's profile NULL for a worker's step, which is timed and not counted. */
static CT_INLINE bool stepping(struct ct_wrapper_entry *entry, const ZSTD_CCtx *context,
                               const void *output)
{
    struct ct_call_facts facts = { CT_ZSTD, COMPTRACE_COMPRESS, context, output,
                                   .may_repeat = true };
    if (!entry->call)
        return ct_enter(entry, facts);
    if (!ct_counting_profile(CT_ZSTD, entry->call->origin.stack_pointer) ||
        ct_thread()->zstd.context == context)
        return false; /* in the second case, the hooks will report the frame or the job */
    entry->call->measurement.profile = NULL;
    return is_worker_step(entry->call, context) || ct_enter(entry, facts);
}

static size_t step_frame(struct ct_call *call, size_t (*real)(ZSTD_CCtx *, BUFFERS),
                         ZSTD_CCtx *context, BUFFERS, bool ends)
{
    struct ct_stopwatch watch = { 0 };
    if (!call->measurement.profile)
        ct_stopwatch_start(&ct_thread()->clock, &watch, CT_TIME_CAREFUL, 0);
    size_t result = real(context, PASS_BUFFERS);
    if (call->measurement.profile)
        return stepped(call, result, context, LEVEL_IN_CONTEXT,
                       (struct ct_step){ src, dst, (int64_t)size, size_of(result), .ended = ends,
                                         .flushed = true,
                                         .flush = ends ? CT_FINISH : CT_SYNC_FLUSH });
    if ((call->measurement.profile = ct_counting_profile(CT_ZSTD, call->origin.stack_pointer))) {
        call->settings = CT_UNKNOWN_SETTINGS;
        ct_zstd_applied_settings(context, ask_version(call->origin.real), &call->settings);
        call->settings.flags = 0;
        ct_sample_worker(call, call->measurement.profile, CT_ZSTD, &watch);
    }
    return result;
}

WRAPPER(ZSTD_compressContinue, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        stepping(entry, context, dst))
{
    return step_frame(call, real, context, PASS_BUFFERS, false);
}

WRAPPER(ZSTD_compressEnd, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        stepping(entry, context, dst))
{
    return step_frame(call, real, context, PASS_BUFFERS, true);
}

WRAPPER(ZSTD_compressBlock, (ZSTD_CCtx * context, BUFFERS), (context, PASS_BUFFERS),
        compressing(entry, context, dst))
{
    size_t result = real(context, PASS_BUFFERS);
    if (!ct_leave(entry, (struct ct_outcome){ { src, size }, { dst, result }, is_error(result) }))
        return result;
    if (result == 0) { /* it did not shrink, and the caller stores it as it is */
        call->figures.ratio_compressed = call->evidence.frame_compressed = size;
        call->evidence.barely_shrank = true;
        call->evidence.output.start = NULL;
    }
    sample_compression(call, (struct arguments){ .context = context, .level = LEVEL_IN_CONTEXT });
    return result;
}

WRAPPER(ZSTD_decompressContinue, (ZSTD_DCtx * context, BUFFERS), (context, PASS_BUFFERS),
        ct_enter(entry, (struct ct_call_facts){ CT_ZSTD, COMPTRACE_DECOMPRESS, context, dst,
                                                .may_repeat = true }))
{
    size_t result = real(context, PASS_BUFFERS);
    __typeof__(&ZSTD_nextSrcSizeToDecompress) wanted =
        CT_HELPER(ZSTD_nextSrcSizeToDecompress, call->origin.real);
    return drained(call, result, context,
                   (struct ct_step){ src, dst, (int64_t)size, size_of(result),
                                     .ended = wanted && !wanted(context) });
}

WRAPPER(ZSTD_decompressBlock, (ZSTD_DCtx * context, BUFFERS), (context, PASS_BUFFERS),
        decompressing(entry, context, dst))
{
    return decompressed(entry, real(context, PASS_BUFFERS), dst, src, size, false,
                        (struct extras){ 0 });
}
