/* libbz2 cannot reset a stream, so each frame has a new one. */
#include <bzlib.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

static bz_stream *get_or_make_stream(void **state)
{
    return *state = *state ? *state : ct_check_alloc(calloc(1, sizeof(bz_stream)));
}

static bool start_encoder(void **state, const struct ct_coder_settings *settings)
{
    BZ2_bzCompressEnd(get_or_make_stream(state));
    return BZ2_bzCompressInit(*state, ct_level_of(settings), 0, 0) == BZ_OK;
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)settings;
    bz_stream *stream = state;
    if (!flush && !io->input_left)
        return CT_STEP_DONE;
    CT_IO_TO_STREAM(stream, io);
    int result = BZ2_bzCompress(stream, flush == CT_FINISH ? BZ_FINISH : flush ? BZ_FLUSH : BZ_RUN);
    CT_IO_FROM_STREAM(stream, io);
    return result < 0                                                            ? CT_STEP_FAILED
           : result == BZ_STREAM_END || (result == BZ_RUN_OK && !io->input_left) ? CT_STEP_DONE
                                                                                 : CT_STEP_AGAIN;
}

static void release_encoder(void *state)
{
    BZ2_bzCompressEnd(state);
    free(state);
}

static bool start_decoder(void **state, const struct ct_coder_settings *settings)
{
    (void)settings;
    BZ2_bzDecompressEnd(get_or_make_stream(state));
    return BZ2_bzDecompressInit(*state, 0, 0) == BZ_OK;
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)settings, (void)flush;
    bz_stream *stream = state;
    CT_IO_TO_STREAM(stream, io);
    int result = BZ2_bzDecompress(stream);
    CT_IO_FROM_STREAM(stream, io);
    return result < 0 ? CT_STEP_FAILED : result == BZ_STREAM_END ? CT_STEP_DONE : CT_STEP_AGAIN;
}

static void release_decoder(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

const struct ct_coder CT_CODER(CT_BZIP2) = { .encoder = { start_encoder, encode, release_encoder },
                                             .decoder = { start_decoder, decode, release_decoder },
                                             .lowest_level = 1,
                                             .default_level = 9,
                                             .highest_level = 9,
                                             .levels_to_try = { 1, 9 } };
