#include <stdlib.h>
#include <zlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum {
    WINDOW_LOG = 15,
    GZIP = 16,
    ZLIB_OR_GZIP = 32,
    DEFAULT_MEMORY_LEVEL = 8,
    HEADER_DIVISOR = 31
};

struct state {
    z_stream stream;
    int parameters[4]; /* of deflateInit2: level, window bits, memory level, strategy */
    bool is_initialised;
};

static struct state *get_or_make_state(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(struct state)));
}

static bool start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = get_or_make_state(slot);
    uint8_t detail = settings->call.detail;
    int bits = settings->call.window_log ? settings->call.window_log : WINDOW_LOG;
    const int parameters[] = { ct_level_of(settings),
                               detail & CT_ZLIB_RAW                        ? -bits
                               : ct_frame_starts_with(settings, "\x1f", 1) ? bits + GZIP
                                                                           : bits,
                               detail & CT_ZLIB_MEMORY_MASK ? detail & CT_ZLIB_MEMORY_MASK
                                                            : DEFAULT_MEMORY_LEVEL,
                               detail >> CT_ZLIB_STRATEGY_SHIFT & CT_ZLIB_STRATEGY_MASK };
    if (state->is_initialised && memcmp(state->parameters, parameters, sizeof parameters) == 0)
        return deflateReset(&state->stream) == Z_OK;
    deflateEnd(&state->stream);
    memcpy(state->parameters, parameters, sizeof parameters);
    return state->is_initialised =
               deflateInit2(&state->stream, parameters[0], Z_DEFLATED, parameters[1], parameters[2],
                            parameters[3]) == Z_OK;
}

static enum ct_step_result encode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    static const int flushes[] = {
        [CT_NO_FLUSH] = Z_NO_FLUSH,     [CT_SYNC_FLUSH] = Z_SYNC_FLUSH,
        [CT_FULL_FLUSH] = Z_FULL_FLUSH, [CT_PARTIAL_FLUSH] = Z_PARTIAL_FLUSH,
        [CT_BLOCK_FLUSH] = Z_BLOCK,     [CT_FINISH] = Z_FINISH
    };
    (void)settings;
    z_stream *stream = opaque;
    CT_IO_TO_STREAM(stream, io);
    int result = deflate(stream, flushes[flush]);
    CT_IO_FROM_STREAM(stream, io);
    return result == Z_STREAM_ERROR                    ? CT_STEP_FAILED
           : io->output_left || result == Z_STREAM_END ? CT_STEP_DONE
                                                       : CT_STEP_AGAIN;
}

static void release_encoder(void *state)
{
    deflateEnd(state);
    free(state);
}

/* A decompression does not say how it was set up, so that is told from its first bytes. */
static bool is_raw(const struct ct_coder_settings *settings)
{
    const uint8_t *head = settings->call.head;
    if (settings->call.direction == COMPTRACE_COMPRESS || !settings->call.head_size)
        return settings->call.detail & CT_ZLIB_RAW;
    bool is_zlib = (head[0] & 0x8f) == Z_DEFLATED &&
                   (settings->call.head_size < 2 || (head[0] << 8 | head[1]) % HEADER_DIVISOR == 0);
    return !is_zlib && head[0] != 0x1f;
}

static bool start_decoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = get_or_make_state(slot);
    int bits = is_raw(settings) ? -WINDOW_LOG : WINDOW_LOG + ZLIB_OR_GZIP;
    return state->is_initialised =
               (state->is_initialised ? inflateReset2(&state->stream, bits)
                                      : inflateInit2(&state->stream, bits)) == Z_OK;
}

static enum ct_step_result decode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)settings, (void)flush;
    z_stream *stream = opaque;
    CT_IO_TO_STREAM(stream, io);
    int result = inflate(stream, Z_NO_FLUSH);
    CT_IO_FROM_STREAM(stream, io);
    return result == Z_STREAM_END                    ? CT_STEP_DONE
           : result == Z_OK || result == Z_BUF_ERROR ? CT_STEP_AGAIN
                                                     : CT_STEP_FAILED;
}

static void release_decoder(void *state)
{
    inflateEnd(state);
    free(state);
}

const struct ct_coder ct_zlib_coder = { .encoder = { start_encoder, encode, release_encoder },
                                        .decoder = { start_decoder, decode, release_decoder },
                                        .default_level = 6,
                                        .highest_level = 9,
                                        .levels_to_try = { 1, 3, 4, 6, 9 } };
