/*
 * Wrappers for brotli. Its encoder and decoder are two libraries, and a program may link only one,
 * so the archive has a member for each.
 */
#include <brotli/decode.h>
#include <brotli/encode.h>

#include "codec/wrap.h"

static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               const void *state)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_BROTLI, direction, state, NULL,
                                                   state ? CT_PLAIN : CT_OUTER });
}

#define CURSORS                                                                                    \
    size_t *input_left, const uint8_t **input, size_t *output_left, uint8_t **output, size_t *total
#define PASS_CURSORS input_left, input, output_left, output, total

/* Either pointer may be NULL where there are no bytes. */
static struct ct_cursors cursors(const size_t *input_left, const uint8_t *const *input,
                                 const size_t *output_left, uint8_t *const *output)
{
    return (struct ct_cursors){ input ? *input : NULL, output ? *output : NULL, *input_left,
                                *output_left };
}

#ifndef CT_DECODER_ONLY

CT_DECLARE_HELPER(BrotliEncoderVersion);
CT_DECLARE_HELPER(BrotliEncoderIsFinished);
CT_DECLARE_HELPER(BrotliEncoderHasMoreOutput);

static unsigned ask_encoder_version(uintptr_t function)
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

CT_WRAPPER(ask_encoder_version, BROTLI_BOOL, BROTLI_FALSE, BrotliEncoderCompress,
           (int quality, int window_log, BrotliEncoderMode mode, size_t size, const uint8_t src[],
            size_t *dst_size, uint8_t dst[]),
           (quality, window_log, mode, size, src, dst_size, dst),
           entering(entry, COMPTRACE_COMPRESS, NULL))
{
    BROTLI_BOOL done = real(quality, window_log, mode, size, src, dst_size, dst);
    ct_finish(entry, (struct ct_outcome){ { src, size }, { dst, *dst_size }, !done },
              settings_for(quality, window_log));
    return done;
}

static void encoded(struct ct_call *call, BrotliEncoderState *state, struct ct_step step)
{
    __typeof__(&BrotliEncoderIsFinished) is_finished =
        CT_HELPER(BrotliEncoderIsFinished, call->real);
    __typeof__(&BrotliEncoderHasMoreOutput) has_more =
        CT_HELPER(BrotliEncoderHasMoreOutput, call->real);
    step.ended = is_finished && is_finished(state);
    step.holds_output = has_more && has_more(state);
    ct_stream_finish(call, state, &step);
}

CT_WRAPPER(ask_encoder_version, BROTLI_BOOL, BROTLI_FALSE, BrotliEncoderCompressStream,
           (BrotliEncoderState * state, BrotliEncoderOperation operation, CURSORS),
           (state, operation, PASS_CURSORS), entering(entry, COMPTRACE_COMPRESS, state))
{
    struct ct_cursors before = cursors(input_left, input, output_left, output);
    BROTLI_BOOL done = real(state, operation, PASS_CURSORS);
    struct ct_step step = ct_step_between(before, cursors(input_left, input, output_left, output));
    step.failed = !done;
    step.flushed = operation == BROTLI_OPERATION_FLUSH;
    if (!*input_left)
        step.flush = step.flushed                           ? CT_SYNC_FLUSH
                     : operation == BROTLI_OPERATION_FINISH ? CT_FINISH
                                                            : CT_NO_FLUSH;
    encoded(call, state, step);
    return done;
}

CT_WRAPPER(ask_encoder_version, const uint8_t *, NULL, BrotliEncoderTakeOutput,
           (BrotliEncoderState * state, size_t *size), (state, size),
           entering(entry, COMPTRACE_COMPRESS, state))
{
    const uint8_t *output = real(state, size);
    encoded(call, state, (struct ct_step){ .output_start = output, .output = *size });
    return output;
}

CT_TRACKER(ask_encoder_version, BrotliEncoderState *, NULL, BrotliEncoderCreateInstance,
           (brotli_alloc_func allocate, brotli_free_func release, void *opaque),
           (allocate, release, opaque))
{
    BrotliEncoderState *state = real(allocate, release, opaque);
    if (state)
        ct_stream_track(CT_BROTLI, state,
                        settings_for(BROTLI_DEFAULT_QUALITY, BROTLI_DEFAULT_WINDOW));
    return state;
}

CT_TRACKER(ask_encoder_version, BROTLI_BOOL, BROTLI_FALSE, BrotliEncoderSetParameter,
           (BrotliEncoderState * state, BrotliEncoderParameter parameter, uint32_t value),
           (state, parameter, value))
{
    BROTLI_BOOL done = real(state, parameter, value);
    struct ct_stream *stream = done ? ct_stream_find(CT_BROTLI, state) : NULL;
    struct ct_settings old = ct_stream_settings(stream);
    ct_stream_set(stream,
                  settings_for(parameter == BROTLI_PARAM_QUALITY ? (int)value : old.level,
                               parameter == BROTLI_PARAM_LGWIN ? (int)value : old.window_log));
    return done;
}

CT_TRACKER(ask_encoder_version, void, (void)0, BrotliEncoderDestroyInstance,
           (BrotliEncoderState * state), (state))
{
    ct_stream_forget(CT_BROTLI, state);
    real(state);
}

#endif
#ifndef CT_ENCODER_ONLY

CT_DECLARE_HELPER(BrotliDecoderVersion);
CT_DECLARE_HELPER(BrotliDecoderIsFinished);

static unsigned ask_decoder_version(uintptr_t function)
{
    __typeof__(&BrotliDecoderVersion) ask = CT_HELPER(BrotliDecoderVersion, function);
    return ask ? ct_version_from(CT_VERSION_BITS, ask()) : 0;
}

CT_WRAPPER(ask_decoder_version, BrotliDecoderResult, BROTLI_DECODER_RESULT_ERROR,
           BrotliDecoderDecompress,
           (size_t size, const uint8_t src[], size_t *dst_size, uint8_t dst[]),
           (size, src, dst_size, dst), entering(entry, COMPTRACE_DECOMPRESS, NULL))
{
    BrotliDecoderResult result = real(size, src, dst_size, dst);
    ct_finish(entry,
              (struct ct_outcome){
                  { src, size }, { dst, *dst_size }, result != BROTLI_DECODER_RESULT_SUCCESS },
              CT_UNKNOWN_SETTINGS);
    return result;
}

CT_WRAPPER(ask_decoder_version, BrotliDecoderResult, BROTLI_DECODER_RESULT_ERROR,
           BrotliDecoderDecompressStream, (BrotliDecoderState * state, CURSORS),
           (state, PASS_CURSORS), entering(entry, COMPTRACE_DECOMPRESS, state))
{
    struct ct_cursors before = cursors(input_left, input, output_left, output);
    BrotliDecoderResult result = real(state, PASS_CURSORS);
    struct ct_step step = ct_step_between(before, cursors(input_left, input, output_left, output));
    step.ended = result == BROTLI_DECODER_RESULT_SUCCESS;
    step.failed = result == BROTLI_DECODER_RESULT_ERROR;
    ct_stream_finish(call, state, &step);
    return result;
}

CT_WRAPPER(ask_decoder_version, const uint8_t *, NULL, BrotliDecoderTakeOutput,
           (BrotliDecoderState * state, size_t *size), (state, size),
           entering(entry, COMPTRACE_DECOMPRESS, state))
{
    const uint8_t *output = real(state, size);
    __typeof__(&BrotliDecoderIsFinished) is_finished =
        CT_HELPER(BrotliDecoderIsFinished, call->real);
    ct_stream_finish(call, state,
                     &(struct ct_step){ .output_start = output,
                                        .output = *size,
                                        .ended = is_finished && is_finished(state) });
    return output;
}

CT_TRACKER(ask_decoder_version, void, (void)0, BrotliDecoderDestroyInstance,
           (BrotliDecoderState * state), (state))
{
    ct_stream_forget(CT_BROTLI, state);
    real(state);
}

#endif
