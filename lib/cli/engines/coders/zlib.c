#include <stdlib.h>
#include <zlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { WINDOW_LOG = 15, GZIP = 16, ZLIB_OR_GZIP = 32, USUAL_MEMORY = 8, HEADER_DIVISOR = 31 };

struct state {
    z_stream stream;
    int settings[4];
    bool is_made;
};

static struct state *state_in(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(struct state)));
}

static bool start_encoder(void **held, const struct ct_recipe *recipe)
{
    struct state *state = state_in(held);
    uint8_t detail = recipe->like.detail;
    int bits = recipe->like.window_log ? recipe->like.window_log : WINDOW_LOG;
    const int settings[] = { ct_level_in(recipe),
                             detail & CT_ZLIB_RAW            ? -bits
                             : ct_head_is(recipe, "\x1f", 1) ? bits + GZIP
                                                             : bits,
                             detail & CT_ZLIB_MEMORY_MASK ? detail & CT_ZLIB_MEMORY_MASK
                                                          : USUAL_MEMORY,
                             detail >> CT_ZLIB_STRATEGY_SHIFT & CT_ZLIB_STRATEGY_MASK };
    if (state->is_made && memcmp(state->settings, settings, sizeof settings) == 0)
        return deflateReset(&state->stream) == Z_OK;
    deflateEnd(&state->stream);
    memcpy(state->settings, settings, sizeof settings);
    return state->is_made = deflateInit2(&state->stream, settings[0], Z_DEFLATED, settings[1],
                                         settings[2], settings[3]) == Z_OK;
}

static enum ct_progress encode(void *held, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    static const int flushes[] = {
        [CT_NO_FLUSH] = Z_NO_FLUSH,     [CT_SYNC_FLUSH] = Z_SYNC_FLUSH,
        [CT_FULL_FLUSH] = Z_FULL_FLUSH, [CT_PARTIAL_FLUSH] = Z_PARTIAL_FLUSH,
        [CT_BLOCK_FLUSH] = Z_BLOCK,     [CT_FINISH] = Z_FINISH
    };
    (void)recipe;
    z_stream *stream = held;
    CT_LOAD_STREAM(stream, io);
    int result = deflate(stream, flushes[flush]);
    CT_UNLOAD_STREAM(stream, io);
    return result == Z_STREAM_ERROR                    ? CT_BROKEN
           : io->output_left || result == Z_STREAM_END ? CT_DONE
                                                       : CT_GO_ON;
}

static void release_encoder(void *state)
{
    deflateEnd(state);
    free(state);
}

/* A decompression does not say how it was set up, so that is told from its first bytes. */
static bool is_raw(const struct ct_recipe *recipe)
{
    const uint8_t *head = recipe->like.head;
    if (recipe->like.direction == COMPTRACE_COMPRESS || !recipe->like.head_size)
        return recipe->like.detail & CT_ZLIB_RAW;
    bool is_zlib = (head[0] & 0x8f) == Z_DEFLATED &&
                   (recipe->like.head_size < 2 || (head[0] << 8 | head[1]) % HEADER_DIVISOR == 0);
    return !is_zlib && head[0] != 0x1f;
}

static bool start_decoder(void **held, const struct ct_recipe *recipe)
{
    struct state *state = state_in(held);
    int bits = is_raw(recipe) ? -WINDOW_LOG : WINDOW_LOG + ZLIB_OR_GZIP;
    return state->is_made = (state->is_made ? inflateReset2(&state->stream, bits)
                                            : inflateInit2(&state->stream, bits)) == Z_OK;
}

static enum ct_progress decode(void *held, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)recipe, (void)flush;
    z_stream *stream = held;
    CT_LOAD_STREAM(stream, io);
    int result = inflate(stream, Z_NO_FLUSH);
    CT_UNLOAD_STREAM(stream, io);
    return result == Z_STREAM_END                    ? CT_DONE
           : result == Z_OK || result == Z_BUF_ERROR ? CT_GO_ON
                                                     : CT_BROKEN;
}

static void release_decoder(void *state)
{
    inflateEnd(state);
    free(state);
}

const struct ct_coder ct_zlib_coder = { .encoder = { start_encoder, encode, release_encoder },
                                        .decoder = { start_decoder, decode, release_decoder },
                                        .usual_level = 6,
                                        .highest_level = 9,
                                        .useful_levels = { 1, 3, 4, 6, 9 } };
