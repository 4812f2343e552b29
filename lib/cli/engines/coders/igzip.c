#include <stdlib.h>

#include "catalog/abi/igzip.h"
#include "cli/engines/coders/deflate_framing.h"
#include "cli/support/memory.h"

/* We declare only the start of igzip's two states. Each takes under 90 KiB in all. */
enum { STATE_ROOM = 256 << 10, LARGEST_LEVEL_BUFFER = 64 << 20 };

struct state {
    union {
        struct isal_zstream deflater;
        struct inflate_state inflater;
        char room[STATE_ROOM];
    };
    size_t level_buffer_size;
    uint8_t level_buffer[];
};

static struct {
    void (*deflate_init)(struct isal_zstream *);
    int (*deflate)(struct isal_zstream *), (*deflate_stateless)(struct isal_zstream *);
    void (*inflate_init)(struct inflate_state *);
    int (*inflate)(struct inflate_state *);
    int (*deflate_dictionary)(struct isal_zstream *, const void *bytes, uint32_t size);
    int (*inflate_dictionary)(struct inflate_state *, const void *bytes, uint32_t size);
} isal;

static bool load(void *library)
{
    return CT_LOAD_FUNCTION(isal.deflate_init, library, "isal_deflate_init") &&
           CT_LOAD_FUNCTION(isal.deflate, library, "isal_deflate") &&
           CT_LOAD_FUNCTION(isal.deflate_stateless, library, "isal_deflate_stateless") &&
           CT_LOAD_FUNCTION(isal.inflate_init, library, "isal_inflate_init") &&
           CT_LOAD_FUNCTION(isal.inflate, library, "isal_inflate") &&
           CT_LOAD_FUNCTION(isal.deflate_dictionary, library, "isal_deflate_set_dict") &&
           CT_LOAD_FUNCTION(isal.inflate_dictionary, library, "isal_inflate_set_dict");
}

static struct state *get_or_make_state(void **slot, size_t level_buffer_size)
{
    struct state *state = *slot;
    if (state && state->level_buffer_size >= level_buffer_size)
        return state;
    free(state);
    state = ct_check_alloc(malloc(sizeof *state + level_buffer_size));
    state->level_buffer_size = level_buffer_size;
    return *slot = state;
}

static uint16_t framing_flag(const struct ct_coder_settings *settings)
{
    static const uint16_t flags[] = { [CT_RAW_FRAMING] = IGZIP_DEFLATE,
                                      [CT_ZLIB_FRAMING] = IGZIP_ZLIB,
                                      [CT_GZIP_FRAMING] = IGZIP_GZIP };
    return flags[ct_framing_of(settings)];
}

static bool start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    static const uint32_t buffer_sizes[] = { 0, ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT,
                                             ISAL_DEF_LVL3_DEFAULT };
    uint64_t size = buffer_sizes[ct_level_of(settings)];
    if (!settings->is_level_replaced)
        size = ct_parameter_or(settings->parameters, CT_KEY_IGZIP_LEVEL_BUFFER, size);
    size = CT_MIN(size, LARGEST_LEVEL_BUFFER);
    struct state *state = get_or_make_state(slot, size);
    struct isal_zstream *stream = &state->deflater;
    isal.deflate_init(stream);
    stream->level = (uint32_t)ct_level_of(settings);
    stream->level_buf = size ? state->level_buffer : NULL;
    stream->level_buf_size = (uint32_t)size;
    stream->gzip_flag = framing_flag(settings);
    stream->hist_bits = CT_MIN(settings->call.window_log, ISAL_DEF_MAX_HIST_BITS);
    if (settings->dictionary)
        isal.deflate_dictionary(stream, settings->dictionary, (uint32_t)settings->dictionary_size);
    return true;
}

static enum ct_step_result encode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    struct isal_zstream *stream = state;
    stream->end_of_stream = flush == CT_FINISH;
    stream->flush = flush == CT_NO_FLUSH || flush == CT_FINISH ? NO_FLUSH
                    : flush == CT_FULL_FLUSH                   ? FULL_FLUSH
                                                               : SYNC_FLUSH;
    bool is_whole = settings->is_one_shot && !settings->dictionary && stream->end_of_stream &&
                    !stream->total_in;
    CT_IO_TO_STREAM(stream, io);
    int result = is_whole ? isal.deflate_stateless(stream) : isal.deflate(stream);
    CT_IO_FROM_STREAM(stream, io);
    bool is_done = stream->end_of_stream ? is_whole || stream->internal_state.state == ZSTATE_END
                                         : !io->input_left && io->output_left;
    return result != COMP_OK ? CT_STEP_FAILED : is_done ? CT_STEP_DONE : CT_STEP_AGAIN;
}

static bool give_dictionary(struct inflate_state *stream, const struct ct_coder_settings *settings)
{
    return settings->dictionary &&
           isal.inflate_dictionary(stream, settings->dictionary,
                                   (uint32_t)settings->dictionary_size) == ISAL_DECOMP_OK;
}

static bool start_decoder(void **slot, const struct ct_coder_settings *settings)
{
    struct inflate_state *stream = &get_or_make_state(slot, 0)->inflater;
    isal.inflate_init(stream);
    stream->crc_flag = framing_flag(settings);
    give_dictionary(stream, settings);
    return true;
}

static enum ct_step_result decode(void *state, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)flush;
    struct inflate_state *stream = state;
    if (!stream->total_out && !stream->dict_length)
        give_dictionary(stream, settings);
    CT_IO_TO_STREAM(stream, io);
    int result = isal.inflate(stream);
    /* At the end it may hand back input that an earlier step gave it. */
    stream->avail_in = (uint32_t)CT_MIN(stream->avail_in, io->input_left);
    CT_IO_FROM_STREAM(stream, io);
    return result < ISAL_DECOMP_OK                    ? CT_STEP_FAILED
           : stream->block_state == ISAL_BLOCK_FINISH ? CT_STEP_DONE
                                                      : CT_STEP_AGAIN;
}

const struct ct_coder CT_CODER(CT_IGZIP) = { .load = load,
                                             .encoder = { start_encoder, encode, free },
                                             .decoder = { start_decoder, decode, free },
                                             .needs_frame_header = true,
                                             .writes_deflate = true,
                                             .default_level = 1,
                                             .highest_level = ISAL_DEF_MAX_LEVEL,
                                             .levels_to_try = { 0, 1, 3 } };
