/* brotli cannot reset a state, so each frame has a new one. */
#include <brotli/decode.h>
#include <brotli/encode.h>

#include "cli/engines/coders/coder.h"

static int window_log_of(const struct ct_coder_settings *settings)
{
    return settings->call.window_log ? CT_MIN(settings->call.window_log, BROTLI_MAX_WINDOW_BITS)
                                     : BROTLI_DEFAULT_WINDOW;
}

static void release_encoder(void *state)
{
    BrotliEncoderDestroyInstance(state);
}

static bool start_encoder(void **state, const struct ct_coder_settings *settings)
{
    release_encoder(*state);
    *state = settings->is_one_shot ? NULL : BrotliEncoderCreateInstance(NULL, NULL, NULL);
    return settings->is_one_shot || (*state &&
                                     BrotliEncoderSetParameter(*state, BROTLI_PARAM_QUALITY,
                                                               (uint32_t)ct_level_of(settings)) &&
                                     BrotliEncoderSetParameter(*state, BROTLI_PARAM_LGWIN,
                                                               (uint32_t)window_log_of(settings)));
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    const uint8_t *input = (const uint8_t *)io->input;
    uint8_t *output = (uint8_t *)io->output;
    size_t input_left = io->input_left, output_left = io->output_left;
    if (settings->is_one_shot) {
        bool done =
            BrotliEncoderCompress(ct_level_of(settings), window_log_of(settings),
                                  BROTLI_MODE_GENERIC, input_left, input, &output_left, output);
        ct_io_advance(io, input_left, output_left);
        return done ? CT_STEP_DONE : CT_STEP_FAILED;
    }
    bool done = BrotliEncoderCompressStream(state,
                                            flush == CT_FINISH ? BROTLI_OPERATION_FINISH
                                            : flush            ? BROTLI_OPERATION_FLUSH
                                                               : BROTLI_OPERATION_PROCESS,
                                            &input_left, &input, &output_left, &output, NULL);
    ct_io_advance(io, io->input_left - input_left, io->output_left - output_left);
    return !done                                             ? CT_STEP_FAILED
           : input_left || BrotliEncoderHasMoreOutput(state) ? CT_STEP_AGAIN
                                                             : CT_STEP_DONE;
}

static void release_decoder(void *state)
{
    BrotliDecoderDestroyInstance(state);
}

static bool start_decoder(void **state, const struct ct_coder_settings *settings)
{
    (void)settings;
    release_decoder(*state);
    return (*state = BrotliDecoderCreateInstance(NULL, NULL, NULL));
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)settings, (void)flush;
    size_t input_left = io->input_left, output_left = io->output_left;
    BrotliDecoderResult result = BrotliDecoderDecompressStream(
        state, &input_left, &(const uint8_t *){ (const uint8_t *)io->input }, &output_left,
        &(uint8_t *){ (uint8_t *)io->output }, NULL);
    ct_io_advance(io, io->input_left - CT_MIN(input_left, io->input_left),
                  io->output_left - output_left);
    return result == BROTLI_DECODER_RESULT_ERROR     ? CT_STEP_FAILED
           : result == BROTLI_DECODER_RESULT_SUCCESS ? CT_STEP_DONE
                                                     : CT_STEP_AGAIN;
}

const struct ct_coder CT_CODER(CT_BROTLI) = { .encoder = { start_encoder, encode, release_encoder },
                                              .decoder = { start_decoder, decode, release_decoder },
                                              .default_level = BROTLI_DEFAULT_QUALITY,
                                              .highest_level = BROTLI_MAX_QUALITY,
                                              .levels_to_try = { 1, 2, 4, 5, 7, 9, 11 } };
