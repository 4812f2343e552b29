#include <libdeflate.h>
#include <stdlib.h>

#include "cli/engines/coders/deflate_framing.h"
#include "cli/support/memory.h"

struct state {
    struct libdeflate_compressor *encoder;
    int32_t level;
};

#define IN_FORMAT(settings, verb)                                                                  \
    (ct_framing_of(settings) == CT_GZIP_FRAMING  ? libdeflate_gzip_##verb                          \
     : ct_framing_of(settings) == CT_RAW_FRAMING ? libdeflate_deflate_##verb                       \
                                                 : libdeflate_zlib_##verb)

static bool has_streams(const struct ct_coder_settings *settings)
{
    (void)settings;
    return false;
}

static bool start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = *slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof *state));
    if (!state->encoder || state->level != ct_level_of(settings)) {
        libdeflate_free_compressor(state->encoder);
        state->encoder = libdeflate_alloc_compressor(state->level = ct_level_of(settings));
    }
    return state->encoder;
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    size_t written = IN_FORMAT(settings, compress)(((struct state *)state)->encoder, io->input,
                                                   io->input_left, io->output, io->output_left);
    ct_io_advance(io, io->input_left, written);
    return written ? CT_STEP_DONE : CT_STEP_FAILED;
}

static void release_encoder(void *state)
{
    libdeflate_free_compressor(((struct state *)state)->encoder);
    free(state);
}

static bool start_decoder(void **state, const struct ct_coder_settings *settings)
{
    (void)settings;
    return (*state = *state ? *state : libdeflate_alloc_decompressor());
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    size_t written;
    if (IN_FORMAT(settings, decompress)(state, io->input, io->input_left, io->output,
                                        io->output_left, &written) != LIBDEFLATE_SUCCESS)
        return CT_STEP_FAILED;
    ct_io_advance(io, io->input_left, written);
    return CT_STEP_DONE;
}

static void release_decoder(void *state)
{
    libdeflate_free_decompressor(state);
}

const struct ct_coder
    CT_CODER(CT_LIBDEFLATE) = { .encoder = { start_encoder, encode, release_encoder },
                                .decoder = { start_decoder, decode, release_decoder },
                                .has_streams = has_streams,
                                .writes_deflate = true,
                                .default_level = 6,
                                .highest_level = 12,
                                .levels_to_try = { 1, 3, 6, 9, 12 } };
