#include "cli/engines/coders/zlib_like.h"

#include <stdio.h>
#include <stdlib.h>

#include "catalog/abi/zlib.h"
#include "cli/engines/coders/deflate_framing.h"
#include "cli/support/memory.h"

enum { WINDOW_LOG = 15, GZIP = 16, DEFAULT_MEMORY_LEVEL = 8 };

struct parameters {
    int level, bits, memory, strategy;
};

struct state {
    z_stream stream;
    struct parameters parameters;
    int (*end)(z_stream *); /* NULL until the stream is initialised */
};

static void *find(void *library, const char *prefix, const char *name)
{
    char whole[CT_FUNCTION_SIZE];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    return dlsym(library, whole);
}

#define FIND(field, name)                                                                          \
    (functions->field = (__typeof__(functions->field))find(library, prefix, name))

bool ct_zlib_load(struct ct_zlib_functions *functions, void *library, const char *prefix)
{
    FIND(deflate_params, "deflateParams");
    FIND(deflate_dictionary, "deflateSetDictionary");
    FIND(inflate_dictionary, "inflateSetDictionary");
    return FIND(deflate_init, "deflateInit2") && FIND(deflate_reset, "deflateReset") &&
           FIND(deflate, "deflate") && FIND(deflate_end, "deflateEnd") &&
           FIND(inflate_init, "inflateInit2") && FIND(inflate_reset, "inflateReset") &&
           FIND(inflate, "inflate") && FIND(inflate_end, "inflateEnd");
}

static const struct ct_zlib_functions *functions_for(const struct ct_coder_settings *settings)
{
    return ct_coder_for(settings->call.codec)->zlib;
}

static int bits_for(const struct ct_coder_settings *settings, int window_log)
{
    enum ct_framing framing = ct_framing_of(settings);
    return framing == CT_RAW_FRAMING    ? -window_log
           : framing == CT_GZIP_FRAMING ? window_log + GZIP
                                        : window_log;
}

/* Makes the state if there is none. If its stream cannot serve again, that is ended. */
static bool can_reset(void **slot, struct parameters parameters)
{
    struct state *state = *slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof *state));
    if (state->end && memcmp(&state->parameters, &parameters, sizeof parameters) == 0)
        return true;
    if (state->end)
        state->end(&state->stream);
    *state = (struct state){ .parameters = parameters };
    return false;
}

static int strategy_of(const struct ct_coder_settings *settings)
{
    return settings->call.detail >> CT_ZLIB_STRATEGY_SHIFT & CT_ZLIB_STRATEGY_MASK;
}

static bool give_dictionary(int (*give)(z_stream *, const unsigned char *, unsigned),
                            z_stream *stream, const struct ct_coder_settings *settings)
{
    return give && settings->dictionary &&
           give(stream, settings->dictionary, (unsigned)settings->dictionary_size) == Z_OK;
}

bool ct_zlib_start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    const struct ct_zlib_functions *functions = functions_for(settings);
    uint8_t detail = settings->call.detail;
    struct parameters wanted = {
        ct_level_of(settings),
        bits_for(settings, settings->call.window_log ? settings->call.window_log : WINDOW_LOG),
        detail & CT_ZLIB_MEMORY_MASK ? detail & CT_ZLIB_MEMORY_MASK : DEFAULT_MEMORY_LEVEL,
        strategy_of(settings)
    };
    bool resets = can_reset(slot, wanted);
    struct state *state = *slot;
    if ((resets ? functions->deflate_reset(&state->stream)
                : functions->deflate_init(&state->stream, wanted.level, Z_DEFLATED, wanted.bits,
                                          wanted.memory, wanted.strategy)) != Z_OK)
        return false;
    state->end = functions->deflate_end;
    give_dictionary(functions->deflate_dictionary, &state->stream, settings);
    return true;
}

/* The input so far is compressed in the old way, so the new input is held back. */
static void follow_level(struct state *state, const struct ct_coder_settings *settings,
                         struct ct_io *io)
{
    struct parameters *now = &state->parameters;
    int level = ct_level_of(settings), strategy = strategy_of(settings);
    if ((level == now->level && strategy == now->strategy) ||
        !functions_for(settings)->deflate_params)
        return;
    CT_IO_TO_STREAM(&state->stream, io);
    state->stream.avail_in = 0;
    if (functions_for(settings)->deflate_params(&state->stream, level, strategy) == Z_OK) {
        now->level = level;
        now->strategy = strategy;
    }
    ct_io_advance(io, 0, io->output_left - state->stream.avail_out);
}

enum ct_step_result ct_zlib_encode(void *state, const struct ct_coder_settings *settings,
                                   struct ct_io *io, enum ct_flush flush)
{
    static const int flushes[] = {
        [CT_NO_FLUSH] = Z_NO_FLUSH,     [CT_SYNC_FLUSH] = Z_SYNC_FLUSH,
        [CT_FULL_FLUSH] = Z_FULL_FLUSH, [CT_PARTIAL_FLUSH] = Z_PARTIAL_FLUSH,
        [CT_BLOCK_FLUSH] = Z_BLOCK,     [CT_FINISH] = Z_FINISH
    };
    const struct ct_zlib_functions *functions = functions_for(settings);
    z_stream *stream = state;
    if (flush == CT_BLOCK_FLUSH && functions->lacks_block_flush)
        flush = CT_SYNC_FLUSH;
    follow_level(state, settings, io);
    CT_IO_TO_STREAM(stream, io);
    int result = functions->deflate(stream, flushes[flush]);
    CT_IO_FROM_STREAM(stream, io);
    return result == Z_STREAM_ERROR                    ? CT_STEP_FAILED
           : io->output_left || result == Z_STREAM_END ? CT_STEP_DONE
                                                       : CT_STEP_AGAIN;
}

bool ct_zlib_start_decoder(void **slot, const struct ct_coder_settings *settings)
{
    const struct ct_zlib_functions *functions = functions_for(settings);
    int bits = bits_for(settings, WINDOW_LOG);
    bool resets = can_reset(slot, (struct parameters){ .bits = bits });
    struct state *state = *slot;
    if ((resets ? functions->inflate_reset(&state->stream)
                : functions->inflate_init(&state->stream, bits)) != Z_OK)
        return false;
    state->end = functions->inflate_end;
    if (bits < 0)
        give_dictionary(functions->inflate_dictionary, &state->stream, settings);
    return true;
}

enum ct_step_result ct_zlib_decode(void *state, const struct ct_coder_settings *settings,
                                   struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    z_stream *stream = state;
    CT_IO_TO_STREAM(stream, io);
    const struct ct_zlib_functions *functions = functions_for(settings);
    int result = functions->inflate(stream, Z_NO_FLUSH);
    if (result == Z_NEED_DICT && give_dictionary(functions->inflate_dictionary, stream, settings))
        result = functions->inflate(stream, Z_NO_FLUSH);
    CT_IO_FROM_STREAM(stream, io);
    return result == Z_STREAM_END                    ? CT_STEP_DONE
           : result >= Z_OK || result == Z_BUF_ERROR ? CT_STEP_AGAIN
                                                     : CT_STEP_FAILED;
}

void ct_zlib_release(void *opaque)
{
    struct state *state = opaque;
    if (state->end)
        state->end(&state->stream);
    free(state);
}
