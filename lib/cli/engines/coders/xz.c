#include <lzma.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { CHECK_OFFSET = 7, MAX_WORKERS = 64 };

static lzma_stream *get_or_make_stream(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(lzma_stream)));
}

static lzma_check check_of(const struct ct_coder_settings *settings)
{
    return ct_frame_starts_with(settings, "\3757zXZ", 5)
               ? (lzma_check)(settings->call.head[CHECK_OFFSET] & LZMA_CHECK_ID_MAX)
               : LZMA_CHECK_CRC64;
}

/* The old .lzma format. */
static bool is_lzma_alone(const struct ct_coder_settings *settings)
{
    return ct_frame_starts_with(settings, "\x5d", 1);
}

static bool start_encoder(void **state, const struct ct_coder_settings *settings)
{
    lzma_options_lzma options;
    uint32_t preset = (uint32_t)ct_level_of(settings);
    if (ct_function_contains(settings, "buffer"))
        return true;
    if (is_lzma_alone(settings))
        return !lzma_lzma_preset(&options, preset) &&
               lzma_alone_encoder(get_or_make_stream(state), &options) == LZMA_OK;
    const lzma_mt threaded = { .threads = CT_MIN(settings->call.workers, MAX_WORKERS),
                               .preset = preset,
                               .check = check_of(settings) };
    return (threaded.threads
                ? lzma_stream_encoder_mt(get_or_make_stream(state), &threaded)
                : lzma_easy_encoder(get_or_make_stream(state), preset, threaded.check)) == LZMA_OK;
}

static lzma_ret code(lzma_stream *stream, struct ct_io *io, lzma_action action)
{
    CT_IO_TO_STREAM(stream, io);
    lzma_ret result = lzma_code(stream, action);
    CT_IO_FROM_STREAM(stream, io);
    return result;
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    if (ct_function_contains(settings, "buffer")) {
        size_t written = 0;
        lzma_ret result = lzma_easy_buffer_encode(
            (uint32_t)ct_level_of(settings), check_of(settings), NULL, (const uint8_t *)io->input,
            io->input_left, (uint8_t *)io->output, &written, io->output_left);
        ct_io_advance(io, io->input_left, written);
        return result == LZMA_OK ? CT_STEP_DONE : CT_STEP_FAILED;
    }
    lzma_action action = flush == CT_FINISH                                 ? LZMA_FINISH
                         : !flush || is_lzma_alone(settings)                ? LZMA_RUN
                         : flush == CT_FULL_FLUSH || settings->call.workers ? LZMA_FULL_FLUSH
                                                                            : LZMA_SYNC_FLUSH;
    lzma_ret result = code(state, io, action);
    if (result == LZMA_STREAM_END ||
        (action == LZMA_RUN && !io->input_left && (result == LZMA_OK || result == LZMA_BUF_ERROR)))
        return CT_STEP_DONE;
    return result == LZMA_OK ? CT_STEP_AGAIN : CT_STEP_FAILED;
}

static bool start_decoder(void **state, const struct ct_coder_settings *settings)
{
    (void)settings;
    return lzma_auto_decoder(get_or_make_stream(state), UINT64_C(2) << 30, 0) == LZMA_OK;
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)settings, (void)flush;
    lzma_ret result = code(state, io, LZMA_RUN);
    return result == LZMA_STREAM_END                       ? CT_STEP_DONE
           : result == LZMA_OK || result == LZMA_BUF_ERROR ? CT_STEP_AGAIN
                                                           : CT_STEP_FAILED;
}

static void release(void *state)
{
    lzma_end(state);
    free(state);
}

const struct ct_coder CT_CODER(CT_XZ) = { .encoder = { start_encoder, encode, release },
                                          .decoder = { start_decoder, decode, release },
                                          .default_level = 6,
                                          .highest_level = 9,
                                          .levels_to_try = { 0, 1, 3, 6 } };
