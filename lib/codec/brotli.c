/* Wrappers for brotli's encoder. */
#include "codec/brotli_calls.h"

CT_DECLARE_HELPER(BrotliEncoderVersion);
CT_DECLARE_HELPER(BrotliEncoderIsFinished);
CT_DECLARE_HELPER(BrotliEncoderHasMoreOutput);

static unsigned ask_version(uintptr_t function)
{
    __typeof__(&BrotliEncoderVersion) ask = CT_HELPER(BrotliEncoderVersion, function);
    return ask ? ct_version_from(CT_VERSION_BITS, ask()) : 0;
}

static struct ct_settings settings_for(int quality, int window_log)
{
    return ct_level(
        CT_MIN(CT_MAX(quality, BROTLI_MIN_QUALITY), BROTLI_MAX_QUALITY),
        CT_MIN(CT_MAX(window_log, BROTLI_MIN_WINDOW_BITS), BROTLI_LARGE_MAX_WINDOW_BITS));
}

CT_WRAPPER(ask_version, int, false, BrotliEncoderCompress,
           (int quality, int window_log, BrotliEncoderMode mode, size_t size, const uint8_t src[],
            size_t *dst_size, uint8_t dst[]),
           (quality, window_log, mode, size, src, dst_size, dst),
           ct_brotli_enter(entry, COMPTRACE_COMPRESS, NULL))
{
    int done = real(quality, window_log, mode, size, src, dst_size, dst);
    if (ct_leave(entry, (struct ct_outcome){ { src, size }, { dst, *dst_size }, !done })) {
        call->settings = settings_for(quality, window_log);
        if (ct_is_being_recorded())
            ct_record_parameters(call, CT_PARAMETERS({ BROTLI_PARAM_MODE, mode }));
        ct_sample(call);
    }
    return done;
}

/*
 * The linker may have dropped both questions from a built-in copy. The stream has then ended if it
 * was told to finish, and step.holds_output, a guess from the room that was left, is false.
 */
static void encoded(struct ct_call *call, BrotliEncoderState *state, struct ct_step step)
{
    struct ct_duration time = ct_call_time(call);
    __typeof__(&BrotliEncoderIsFinished) is_finished =
        CT_HELPER(BrotliEncoderIsFinished, call->origin.real);
    __typeof__(&BrotliEncoderHasMoreOutput) has_more =
        CT_HELPER(BrotliEncoderHasMoreOutput, call->origin.real);
    struct ct_stream *stream = ct_stream_open(CT_BROTLI, state);
    if (has_more)
        step.holds_output = has_more(state);
    if (is_finished) {
        step.ended = is_finished(state);
    } else {
        bool is_finishing = step.flush == CT_FINISH || CT_LOAD(stream->detail);
        step.ended = is_finishing && !step.holds_output && !step.failed;
        CT_STORE(stream->detail, is_finishing && !step.ended);
    }
    if (ct_stream_leave(call, stream, &step, time))
        ct_sample_with(call, state);
}

CT_WRAPPER(ask_version, int, false, BrotliEncoderCompressStream,
           (BrotliEncoderState * state, BrotliEncoderOperation operation, CT_BROTLI_CURSORS),
           (state, operation, CT_BROTLI_PASS), ct_brotli_enter(entry, COMPTRACE_COMPRESS, state))
{
    struct ct_cursors before = ct_brotli_cursors(input_left, input, output_left, output);
    int done = real(state, operation, CT_BROTLI_PASS);
    struct ct_step step =
        ct_step_between(before, ct_brotli_cursors(input_left, input, output_left, output));
    step.failed = !done;
    step.flushed = operation == BROTLI_OPERATION_FLUSH;
    if (!*input_left)
        step.flush = step.flushed                           ? CT_SYNC_FLUSH
                     : operation == BROTLI_OPERATION_FINISH ? CT_FINISH
                                                            : CT_NO_FLUSH;
    encoded(call, state, step);
    return done;
}

CT_WRAPPER(ask_version, const uint8_t *, NULL, BrotliEncoderTakeOutput,
           (BrotliEncoderState * state, size_t *size), (state, size),
           ct_brotli_enter(entry, COMPTRACE_COMPRESS, state))
{
    size_t wanted = *size; /* 0 asks for all */
    const uint8_t *output = real(state, size);
    encoded(call, state,
            (struct ct_step){ .output_start = output,
                              .output = *size,
                              .holds_output = wanted && *size == wanted });
    return output;
}

/* No function tells them, so each is remembered as it is set. All but two are 0 by default. */
static CT_NOINLINE void remember_parameters(const BrotliEncoderState *state, bool is_new)
{
    enum { KEYS = 16 };
    struct ct_parameter_list list = { 0 };
    for (unsigned key = 0; key < KEYS; key++) {
        if (is_new)
            ct_remember_value(CT_BROTLI, state, key, 0);
        uint64_t value = ct_remembered_value(CT_BROTLI, state, key);
        if (value && key != BROTLI_PARAM_QUALITY && key != BROTLI_PARAM_LGWIN)
            ct_add_parameter(&list, key, value);
    }
    ct_remember_parameters(CT_BROTLI, state, ct_parameters_in(&list));
}

CT_TRACKER(ask_version, BrotliEncoderState *, NULL, BrotliEncoderCreateInstance,
           (brotli_alloc_func allocate, brotli_free_func release, void *opaque),
           (allocate, release, opaque))
{
    BrotliEncoderState *state = real(allocate, release, opaque);
    if (state)
        ct_stream_track(CT_BROTLI, state,
                        settings_for(BROTLI_DEFAULT_QUALITY, BROTLI_DEFAULT_WINDOW));
    if (ct_is_being_recorded() && state)
        remember_parameters(state, true);
    return state;
}

CT_TRACKER(ask_version, int, false, BrotliEncoderSetParameter,
           (BrotliEncoderState * state, BrotliEncoderParameter parameter, uint32_t value),
           (state, parameter, value))
{
    int done = real(state, parameter, value);
    struct ct_stream *stream = done ? ct_stream_find(CT_BROTLI, state) : NULL;
    struct ct_settings old = ct_stream_settings(stream);
    struct ct_settings settings =
        settings_for(parameter == BROTLI_PARAM_QUALITY ? (int)value : old.level,
                     parameter == BROTLI_PARAM_LGWIN ? (int)value : old.window_log);
    settings.flags = old.flags;
    /* A stream that was made before we came has no other setting to go with this one. */
    if (old.level != COMPTRACE_LEVEL_UNKNOWN)
        ct_stream_set(stream, settings);
    if (ct_is_being_recorded() && done) {
        ct_remember_value(CT_BROTLI, state, parameter, value);
        remember_parameters(state, false);
    }
    return done;
}

CT_OPTIONAL(BrotliEncoderPrepareDictionary);
CT_DIGESTING(CT_BROTLI, COMPTRACE_COMPRESS, CT_DIGESTED_AT_ONCE, BrotliEncoderPreparedDictionary *,
             NULL, BrotliEncoderPrepareDictionary,
             (BrotliSharedDictionaryType type, size_t size, const uint8_t bytes[], int quality,
              brotli_alloc_func allocate, brotli_free_func release, void *opaque),
             (type, size, bytes, quality, allocate, release, opaque),
             ct_remember_dictionary(CT_BROTLI, result,
                                    (struct ct_bytes){ result ? bytes : NULL, size },
                                    CT_PARAMETERS({ CT_KEY_DICTIONARY_TYPE, type },
                                                  { CT_KEY_DICTIONARY_LEVEL, (uint64_t)quality })))

CT_OPTIONAL(BrotliEncoderAttachPreparedDictionary);
CT_TRACKER(ask_version, int, false, BrotliEncoderAttachPreparedDictionary,
           (BrotliEncoderState * state, const BrotliEncoderPreparedDictionary *dictionary),
           (state, dictionary))
{
    int done = real(state, dictionary);
    if (done)
        ct_stream_note_dictionary(ct_stream_open(CT_BROTLI, state));
    if (ct_is_being_recorded() && done)
        ct_share_dictionary(CT_BROTLI, state, dictionary);
    return done;
}

CT_TRACKER(ask_version, void, (void)0, BrotliEncoderDestroyInstance, (BrotliEncoderState * state),
           (state))
{
    ct_stream_forget(CT_BROTLI, state);
    real(state);
}
