#include <lzma.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { CHECK_PLACE = 7, MOST_WORKERS = 64 };

static lzma_stream *stream_in(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(lzma_stream)));
}

static lzma_check check_in(const struct ct_recipe *recipe)
{
    return ct_head_is(recipe,
                      "\xfd"
                      "7zXZ",
                      5)
               ? (lzma_check)(recipe->like.head[CHECK_PLACE] & LZMA_CHECK_ID_MAX)
               : LZMA_CHECK_CRC64;
}

/* The old .lzma format. */
static bool is_alone(const struct ct_recipe *recipe)
{
    return ct_head_is(recipe, "\x5d", 1);
}

static bool start_encoder(void **state, const struct ct_recipe *recipe)
{
    lzma_options_lzma options;
    uint32_t preset = (uint32_t)ct_level_in(recipe);
    if (ct_function_has(recipe, "buffer"))
        return true;
    if (is_alone(recipe))
        return !lzma_lzma_preset(&options, preset) &&
               lzma_alone_encoder(stream_in(state), &options) == LZMA_OK;
    const lzma_mt threaded = { .threads = CT_MIN(recipe->like.workers, MOST_WORKERS),
                               .preset = preset,
                               .check = check_in(recipe) };
    return (threaded.threads
                ? lzma_stream_encoder_mt(stream_in(state), &threaded)
                : lzma_easy_encoder(stream_in(state), preset, threaded.check)) == LZMA_OK;
}

static lzma_ret code(lzma_stream *stream, struct ct_io *io, lzma_action action)
{
    CT_LOAD_STREAM(stream, io);
    lzma_ret result = lzma_code(stream, action);
    CT_UNLOAD_STREAM(stream, io);
    return result;
}

static enum ct_progress encode(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    if (ct_function_has(recipe, "buffer")) {
        size_t written = 0;
        lzma_ret result = lzma_easy_buffer_encode((uint32_t)ct_level_in(recipe), check_in(recipe),
                                                  NULL, (const uint8_t *)io->input, io->input_left,
                                                  (uint8_t *)io->output, &written, io->output_left);
        ct_io_advance(io, io->input_left, written);
        return result == LZMA_OK ? CT_DONE : CT_BROKEN;
    }
    lzma_action action = flush == CT_FINISH                               ? LZMA_FINISH
                         : !flush || is_alone(recipe)                     ? LZMA_RUN
                         : flush == CT_FULL_FLUSH || recipe->like.workers ? LZMA_FULL_FLUSH
                                                                          : LZMA_SYNC_FLUSH;
    lzma_ret result = code(state, io, action);
    if (result == LZMA_STREAM_END ||
        (action == LZMA_RUN && !io->input_left && (result == LZMA_OK || result == LZMA_BUF_ERROR)))
        return CT_DONE;
    return result == LZMA_OK ? CT_GO_ON : CT_BROKEN;
}

static bool start_decoder(void **state, const struct ct_recipe *recipe)
{
    (void)recipe;
    return lzma_auto_decoder(stream_in(state), UINT64_C(2) << 30, 0) == LZMA_OK;
}

static enum ct_progress decode(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)recipe, (void)flush;
    lzma_ret result = code(state, io, LZMA_RUN);
    return result == LZMA_STREAM_END                       ? CT_DONE
           : result == LZMA_OK || result == LZMA_BUF_ERROR ? CT_GO_ON
                                                           : CT_BROKEN;
}

static void release(void *state)
{
    lzma_end(state);
    free(state);
}

const struct ct_coder ct_xz_coder = { .encoder = { start_encoder, encode, release },
                                      .decoder = { start_decoder, decode, release },
                                      .usual_level = 6,
                                      .highest_level = 9,
                                      .useful_levels = { 0, 1, 3, 6 } };
