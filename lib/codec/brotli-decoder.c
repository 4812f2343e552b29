/* Wrappers for brotli's decoder, which is a library of its own. */
#include "codec/brotli_calls.h"

CT_DECLARE_HELPER(BrotliDecoderVersion);
CT_DECLARE_HELPER(BrotliDecoderIsFinished);

static unsigned ask_version(uintptr_t function)
{
    __typeof__(&BrotliDecoderVersion) ask = CT_HELPER(BrotliDecoderVersion, function);
    return ask ? ct_version_from(CT_VERSION_BITS, ask()) : 0;
}

CT_WRAPPER(ask_version, BrotliDecoderResult, BROTLI_DECODER_RESULT_ERROR, BrotliDecoderDecompress,
           (size_t size, const uint8_t src[], size_t *dst_size, uint8_t dst[]),
           (size, src, dst_size, dst), ct_brotli_enter(entry, COMPTRACE_DECOMPRESS, NULL))
{
    BrotliDecoderResult result = real(size, src, dst_size, dst);
    ct_finish(entry,
              (struct ct_outcome){
                  { src, size }, { dst, *dst_size }, result != BROTLI_DECODER_RESULT_SUCCESS },
              CT_UNKNOWN_SETTINGS);
    return result;
}

CT_WRAPPER(ask_version, BrotliDecoderResult, BROTLI_DECODER_RESULT_ERROR,
           BrotliDecoderDecompressStream, (BrotliDecoderState * state, CT_BROTLI_CURSORS),
           (state, CT_BROTLI_PASS), ct_brotli_enter(entry, COMPTRACE_DECOMPRESS, state))
{
    struct ct_cursors before = ct_brotli_cursors(input_left, input, output_left, output);
    BrotliDecoderResult result = real(state, CT_BROTLI_PASS);
    struct ct_step step =
        ct_step_between(before, ct_brotli_cursors(input_left, input, output_left, output));
    step.ended = result == BROTLI_DECODER_RESULT_SUCCESS;
    step.failed = result == BROTLI_DECODER_RESULT_ERROR;
    ct_stream_finish(call, state, &step);
    return result;
}

CT_WRAPPER(ask_version, const uint8_t *, NULL, BrotliDecoderTakeOutput,
           (BrotliDecoderState * state, size_t *size), (state, size),
           ct_brotli_enter(entry, COMPTRACE_DECOMPRESS, state))
{
    const uint8_t *output = real(state, size);
    __typeof__(&BrotliDecoderIsFinished) is_finished =
        CT_HELPER(BrotliDecoderIsFinished, call->origin.real);
    ct_stream_finish(call, state,
                     &(struct ct_step){ .output_start = output,
                                        .output = *size,
                                        .ended = is_finished && is_finished(state) });
    return output;
}

CT_OPTIONAL(BrotliDecoderAttachDictionary);
CT_TRACKER(ask_version, int, false, BrotliDecoderAttachDictionary,
           (BrotliDecoderState * state, unsigned type, size_t size, const uint8_t dictionary[]),
           (state, type, size, dictionary))
{
    int done = real(state, type, size, dictionary);
    if (done && size)
        ct_stream_note_dictionary(ct_stream_open(CT_BROTLI, state));
    if (ct_is_being_recorded() && done)
        ct_remember_dictionary(CT_BROTLI, state, (struct ct_bytes){ dictionary, size },
                               CT_PARAMETERS({ CT_KEY_DICTIONARY_TYPE, type }));
    return done;
}

CT_TRACKER(ask_version, void, (void)0, BrotliDecoderDestroyInstance, (BrotliDecoderState * state),
           (state))
{
    ct_stream_forget(CT_BROTLI, state);
    real(state);
}
