/* Of lzo's formats, only LZO1X, which is the one in use. */
#include <stdlib.h>

#include "catalog/abi/lzo.h"
#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

#define BUFFERS const void *src, lzo_uint size, void *dst, lzo_uint *dst_size, void *memory

/* The fast compressors differ in the size of their table. */
static struct {
    const char *name;
    int (*compress)(BUFFERS);
} fast[] = { { .name = "lzo1x_1_compress" },
             { .name = "lzo1x_1_11_compress" },
             { .name = "lzo1x_1_12_compress" },
             { .name = "lzo1x_1_15_compress" } };
static int (*compress_thoroughly)(BUFFERS, const void *dictionary, lzo_uint dictionary_size,
                                  lzo_callback_t *progress, int level);
static int (*decompress)(BUFFERS);

static bool load(void *library)
{
    for (size_t i = 0; i < CT_COUNT(fast); i++)
        if (!CT_LOAD_FUNCTION(fast[i].compress, library, fast[i].name))
            return false;
    return CT_LOAD_FUNCTION(compress_thoroughly, library, "lzo1x_999_compress_level") &&
           CT_LOAD_FUNCTION(decompress, library, "lzo1x_decompress_safe");
}

static bool has_streams(const struct ct_coder_settings *settings)
{
    (void)settings;
    return false;
}

/* No other compressor needs as much memory as the thorough one. */
static bool start_encoder(void **memory, const struct ct_coder_settings *settings)
{
    (void)settings;
    return (*memory = *memory ? *memory : ct_check_alloc(malloc(LZO1X_999_MEM_COMPRESS)));
}

/* lzo is not told the room. A step has more than the sixteenth that a block can grow by. */
static enum ct_step_result encode(void *memory, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    size_t chosen = CT_COUNT(fast) - 1;
    while (chosen && !ct_function_contains(settings, fast[chosen].name))
        chosen--;
    lzo_uint written = 0;
    int level = ct_level_of(settings);
    int result =
        level > 1 || ct_function_contains(settings, "_999_")
            ? compress_thoroughly(io->input, io->input_left, io->output, &written, memory, NULL, 0,
                                  NULL, level)
            : fast[chosen].compress(io->input, io->input_left, io->output, &written, memory);
    ct_io_advance(io, io->input_left, written);
    return result == LZO_E_OK ? CT_STEP_DONE : CT_STEP_FAILED;
}

static bool start_decoder(void **state, const struct ct_coder_settings *settings)
{
    (void)state, (void)settings;
    return true;
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)state, (void)settings, (void)flush;
    lzo_uint written = io->output_left;
    if (decompress(io->input, io->input_left, io->output, &written, NULL) != LZO_E_OK)
        return CT_STEP_FAILED;
    ct_io_advance(io, io->input_left, written);
    return CT_STEP_DONE;
}

const struct ct_coder CT_CODER(CT_LZO) = { .load = load,
                                           .encoder = { start_encoder, encode, free },
                                           .decoder = { start_decoder, decode, free },
                                           .has_streams = has_streams,
                                           .lowest_level = 1,
                                           .default_level = 1,
                                           .highest_level = 9,
                                           .levels_to_try = { 1, 3 } };
