#include <libdeflate.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

struct state {
    struct libdeflate_compressor *encoder;
    int32_t level;
};

#define IN_FORMAT(recipe, verb)                                                                    \
    (ct_function_has(recipe, "_gzip_")      ? libdeflate_gzip_##verb                               \
     : ct_function_has(recipe, "_deflate_") ? libdeflate_deflate_##verb                            \
                                            : libdeflate_zlib_##verb)

static bool has_streams(const struct ct_recipe *recipe)
{
    (void)recipe;
    return false;
}

static bool start_encoder(void **held, const struct ct_recipe *recipe)
{
    struct state *state = *held = *held ? *held : ct_check_alloc(calloc(1, sizeof *state));
    if (!state->encoder || state->level != ct_level_in(recipe)) {
        libdeflate_free_compressor(state->encoder);
        state->encoder = libdeflate_alloc_compressor(state->level = ct_level_in(recipe));
    }
    return state->encoder;
}

static enum ct_progress encode(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)flush;
    size_t written = IN_FORMAT(recipe, compress)(((struct state *)state)->encoder, io->input,
                                                 io->input_left, io->output, io->output_left);
    ct_io_advance(io, io->input_left, written);
    return written ? CT_DONE : CT_BROKEN;
}

static void release_encoder(void *state)
{
    libdeflate_free_compressor(((struct state *)state)->encoder);
    free(state);
}

static bool start_decoder(void **state, const struct ct_recipe *recipe)
{
    (void)recipe;
    return (*state = *state ? *state : libdeflate_alloc_decompressor());
}

static enum ct_progress decode(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)flush;
    size_t written;
    if (IN_FORMAT(recipe, decompress)(state, io->input, io->input_left, io->output, io->output_left,
                                      &written) != LIBDEFLATE_SUCCESS)
        return CT_BROKEN;
    ct_io_advance(io, io->input_left, written);
    return CT_DONE;
}

static void release_decoder(void *state)
{
    libdeflate_free_decompressor(state);
}

const struct ct_coder ct_libdeflate_coder = { .encoder = { start_encoder, encode, release_encoder },
                                              .decoder = { start_decoder, decode, release_decoder },
                                              .has_streams = has_streams,
                                              .usual_level = 6,
                                              .highest_level = 12,
                                              .useful_levels = { 1, 3, 6, 9, 12 } };
