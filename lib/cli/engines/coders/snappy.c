#include <snappy-c.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"

static bool has_streams(const struct ct_coder_settings *settings)
{
    (void)settings;
    return false;
}

static bool start(void **state, const struct ct_coder_settings *settings)
{
    (void)state, (void)settings;
    return true;
}

static enum ct_step_result code(__typeof__(snappy_compress) *function, struct ct_io *io)
{
    size_t written = io->output_left;
    if (function(io->input, io->input_left, io->output, &written) != SNAPPY_OK)
        return CT_STEP_FAILED;
    ct_io_advance(io, io->input_left, written);
    return CT_STEP_DONE;
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)state, (void)settings, (void)flush;
    return code(snappy_compress, io);
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)state, (void)settings, (void)flush;
    return code(snappy_uncompress, io);
}

const struct ct_coder CT_CODER(CT_SNAPPY) = { .encoder = { start, encode, free },
                                              .decoder = { start, decode, free },
                                              .has_streams = has_streams,
                                              .lowest_level = COMPTRACE_LEVEL_UNKNOWN,
                                              .default_level = COMPTRACE_LEVEL_UNKNOWN,
                                              .highest_level = COMPTRACE_LEVEL_UNKNOWN,
                                              .levels_to_try = { COMPTRACE_LEVEL_UNKNOWN,
                                                                 COMPTRACE_LEVEL_UNKNOWN } };
