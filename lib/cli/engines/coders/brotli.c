/* brotli cannot reset a state, so each frame has a new one. */
#include <brotli/decode.h>
#include <brotli/encode.h>

#include "cli/engines/coders/coder.h"

/* Dictionaries came with 1.1, which may be the library even if the header is older. */
struct prepared;
struct prepared *prepare_dictionary(int type, size_t size, const void *bytes, int quality,
                                    void *allocate, void *release,
                                    void *opaque) __asm__("BrotliEncoderPrepareDictionary")
    __attribute__((weak));
void destroy_dictionary(void *prepared) __asm__("BrotliEncoderDestroyPreparedDictionary")
    __attribute__((weak));
int attach_to_encoder(BrotliEncoderState *state, const struct prepared *prepared) __asm__(
    "BrotliEncoderAttachPreparedDictionary") __attribute__((weak));
int attach_to_decoder(BrotliDecoderState *state, int type, size_t size,
                      const void *bytes) __asm__("BrotliDecoderAttachDictionary")
    __attribute__((weak));

static int type_of_dictionary(const struct ct_coder_settings *settings)
{
    return (int)ct_parameter_or(settings->dictionary_parameters, CT_KEY_DICTIONARY_TYPE, 0);
}

static void *digest(const struct ct_coder_settings *settings)
{
    return prepare_dictionary
               ? prepare_dictionary(type_of_dictionary(settings), settings->dictionary_size,
                                    settings->dictionary, ct_level_of_dictionary(settings), NULL,
                                    NULL, NULL)
               : NULL;
}

/* In a table, the linker would settle the weak function's address. */
static void free_digest(void *prepared)
{
    destroy_dictionary(prepared);
}

static int window_log_of(const struct ct_coder_settings *settings)
{
    return settings->call.window_log ? settings->call.window_log : BROTLI_DEFAULT_WINDOW;
}

static void release_encoder(void *state)
{
    BrotliEncoderDestroyInstance(state);
}

static bool start_encoder(void **state, const struct ct_coder_settings *settings)
{
    release_encoder(*state);
    *state = settings->is_one_shot ? NULL : BrotliEncoderCreateInstance(NULL, NULL, NULL);
    if (!*state)
        return settings->is_one_shot;
    BrotliEncoderSetParameter(*state, BROTLI_PARAM_QUALITY, (uint32_t)ct_level_of(settings));
    BrotliEncoderSetParameter(*state, BROTLI_PARAM_LGWIN, (uint32_t)window_log_of(settings));
    for (size_t i = 0; i < settings->parameters.count; i++) {
        struct ct_parameter each = settings->parameters.items[i];
        if (each.key != BROTLI_PARAM_QUALITY)
            BrotliEncoderSetParameter(*state, (BrotliEncoderParameter)each.key,
                                      (uint32_t)each.value);
    }
    return !settings->digests[COMPTRACE_COMPRESS] ||
           attach_to_encoder(*state, settings->digests[COMPTRACE_COMPRESS]);
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    const uint8_t *input = (const uint8_t *)io->input;
    uint8_t *output = (uint8_t *)io->output;
    size_t input_left = io->input_left, output_left = io->output_left;
    if (settings->is_one_shot) {
        uint64_t mode =
            ct_parameter_or(settings->parameters, BROTLI_PARAM_MODE, BROTLI_MODE_GENERIC);
        bool done =
            BrotliEncoderCompress(ct_level_of(settings), window_log_of(settings),
                                  (BrotliEncoderMode)mode, input_left, input, &output_left, output);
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
    release_decoder(*state);
    if (!(*state = BrotliDecoderCreateInstance(NULL, NULL, NULL)))
        return false;
    BrotliDecoderSetParameter(*state, BROTLI_DECODER_PARAM_LARGE_WINDOW, true);
    if (settings->dictionary && attach_to_decoder && !settings->is_one_shot)
        attach_to_decoder(*state, type_of_dictionary(settings), settings->dictionary_size,
                          settings->dictionary);
    return true;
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

const struct ct_coder
    CT_CODER(CT_BROTLI) = { .encoder = { start_encoder, encode, release_encoder },
                            .decoder = { start_decoder, decode, release_decoder },
                            .digesters = { [COMPTRACE_COMPRESS] = { digest, free_digest } },
                            .default_level = BROTLI_DEFAULT_QUALITY,
                            .highest_level = BROTLI_MAX_QUALITY,
                            .levels_to_try = { 1, 2, 4, 5, 7, 9, 11 } };
