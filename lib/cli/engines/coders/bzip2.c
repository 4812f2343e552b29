/* libbz2 cannot reset a stream, so each frame has a new one. */
#include <bzlib.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

static bz_stream *stream_in(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(bz_stream)));
}

static bool start_encoder(void **state, const struct ct_recipe *recipe)
{
    BZ2_bzCompressEnd(stream_in(state));
    return BZ2_bzCompressInit(*state, ct_level_in(recipe), 0, 0) == BZ_OK;
}

static enum ct_progress encode(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)recipe;
    bz_stream *stream = state;
    if (!flush && !io->input_left)
        return CT_DONE;
    CT_LOAD_STREAM(stream, io);
    int result = BZ2_bzCompress(stream, flush == CT_FINISH ? BZ_FINISH : flush ? BZ_FLUSH : BZ_RUN);
    CT_UNLOAD_STREAM(stream, io);
    return result < 0                                                            ? CT_BROKEN
           : result == BZ_STREAM_END || (result == BZ_RUN_OK && !io->input_left) ? CT_DONE
                                                                                 : CT_GO_ON;
}

static void release_encoder(void *state)
{
    BZ2_bzCompressEnd(state);
    free(state);
}

static bool start_decoder(void **state, const struct ct_recipe *recipe)
{
    (void)recipe;
    BZ2_bzDecompressEnd(stream_in(state));
    return BZ2_bzDecompressInit(*state, 0, 0) == BZ_OK;
}

static enum ct_progress decode(void *state, const struct ct_recipe *recipe, struct ct_io *io,
                               enum ct_flush flush)
{
    (void)recipe, (void)flush;
    bz_stream *stream = state;
    CT_LOAD_STREAM(stream, io);
    int result = BZ2_bzDecompress(stream);
    CT_UNLOAD_STREAM(stream, io);
    return result < 0 ? CT_BROKEN : result == BZ_STREAM_END ? CT_DONE : CT_GO_ON;
}

static void release_decoder(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

const struct ct_coder ct_bzip2_coder = { .encoder = { start_encoder, encode, release_encoder },
                                         .decoder = { start_decoder, decode, release_decoder },
                                         .lowest_level = 1,
                                         .usual_level = 9,
                                         .highest_level = 9,
                                         .useful_levels = { 1, 9 } };
