#include <lzma.h>
#include <stdlib.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/memory.h"

enum { CHECK_OFFSET = 7, MAX_WORKERS = 64, LZMA_OPTIONS = 11 };

struct state {
    lzma_stream stream;
    lzma_block block;
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    union {
        lzma_options_lzma lzma;
        lzma_options_delta delta;
        lzma_options_bcj branches;
    } options[LZMA_FILTERS_MAX];
    const void *parameters; /* that the filters were made from */
    bool has_block_header;  /* which a block's decoder does not read */
};

static lzma_check check_of(const struct ct_coder_settings *settings)
{
    uint64_t check = ct_frame_starts_with(settings, "\3757zXZ", 5)
                         ? settings->call.head[CHECK_OFFSET]
                         : ct_parameter_or(settings->parameters, CT_KEY_XZ_CHECK, LZMA_CHECK_CRC64);
    return (lzma_check)(check & LZMA_CHECK_ID_MAX);
}

static uint64_t container_of(const struct ct_coder_settings *settings)
{
    return ct_parameter_or(settings->parameters, CT_KEY_XZ_CONTAINER,
                           ct_frame_starts_with(settings, "\x5d", 1) ? CT_XZ_ALONE : CT_XZ_STREAM);
}

static bool is_whole_buffer(const struct ct_coder_settings *settings)
{
    return ct_function_contains(settings, "buffer_encode");
}

static void load_preset(lzma_options_lzma *options, const struct ct_coder_settings *settings)
{
    uint64_t preset = (uint64_t)ct_level_of(settings);
    if (!settings->is_level_replaced)
        preset = ct_parameter_or(settings->parameters, CT_KEY_XZ_PRESET, preset);
    *options = (lzma_options_lzma){ 0 };
    lzma_lzma_preset(options, (uint32_t)preset);
}

static void set_lzma_options(lzma_options_lzma *options, const uint32_t values[LZMA_OPTIONS],
                             const struct ct_coder_settings *settings)
{
    *options = (lzma_options_lzma){ .dict_size = values[0],
                                    .lc = values[1],
                                    .lp = values[2],
                                    .pb = values[3],
                                    .mode = (lzma_mode)values[4],
                                    .nice_len = values[5],
                                    .mf = (lzma_match_finder)values[6],
                                    .depth = values[7] };
    if (settings->is_level_replaced)
        load_preset(options, settings);
#ifdef LZMA_FILTER_LZMA1EXT
    options->ext_flags = values[8];
    options->ext_size_low = values[9];
    options->ext_size_high = values[10];
#endif
    options->preset_dict = settings->dictionary;
    options->preset_dict_size = (uint32_t)settings->dictionary_size;
}

/* `at` is the filter's own parameter. Its options follow that. */
static void add_filter(struct state *state, size_t index, const struct ct_coder_settings *settings,
                       size_t at)
{
    const struct ct_parameter *next = &settings->parameters.items[at],
                              *end = settings->parameters.items + settings->parameters.count;
    lzma_vli id = next++->value;
    uint32_t values[LZMA_OPTIONS] = { 0 };
    for (size_t i = 0; i < LZMA_OPTIONS && next < end && next->key == CT_KEY_XZ_OPTION; i++)
        values[i] = (uint32_t)next++->value;
#ifdef LZMA_FILTER_LZMA1EXT
    /* That leaves out the end marker, and the check of a stream cannot know its size in advance. */
    if (id == LZMA_FILTER_LZMA1EXT &&
        (settings->call.direction == COMPTRACE_COMPRESS || settings->is_level_replaced))
        id = LZMA_FILTER_LZMA1;
#endif
    if (id == LZMA_FILTER_DELTA)
        state->options[index].delta = (lzma_options_delta){ .dist = values[1] };
    else if (id < LZMA_FILTER_LZMA2)
        state->options[index].branches = (lzma_options_bcj){ .start_offset = values[0] };
    else
        set_lzma_options(&state->options[index].lzma, values, settings);
    state->filters[index] = (lzma_filter){ id, &state->options[index] };
}

/* Returns the last one's options. */
static lzma_options_lzma *make_filters(struct state *state,
                                       const struct ct_coder_settings *settings)
{
    size_t count = 0;
    for (size_t i = 0; i < settings->parameters.count && count < LZMA_FILTERS_MAX; i++)
        if (settings->parameters.items[i].key == CT_KEY_XZ_FILTER)
            add_filter(state, count++, settings, i);
    if (!count) {
        load_preset(&state->options->lzma, settings);
        state->filters[count++] = (lzma_filter){ LZMA_FILTER_LZMA2, state->options };
    }
    state->filters[count].id = LZMA_VLI_UNKNOWN;
    state->parameters = settings->parameters.items;
    state->block = (lzma_block){ .check = check_of(settings),
                                 .filters = state->filters,
                                 .header_size = LZMA_BLOCK_HEADER_SIZE_MIN,
                                 .compressed_size = LZMA_VLI_UNKNOWN,
                                 .uncompressed_size = LZMA_VLI_UNKNOWN };
    return &state->options[count - 1].lzma;
}

static struct state *get_or_make_state(void **slot)
{
    return *slot = *slot ? *slot : ct_check_alloc(calloc(1, sizeof(struct state)));
}

static bool start_encoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = get_or_make_state(slot);
    lzma_options_lzma *options = make_filters(state, settings);
    uint64_t container = container_of(settings);
    lzma_stream *stream = &state->stream;
    const lzma_mt threaded = { .threads = CT_MIN(settings->call.workers, MAX_WORKERS),
                               .block_size =
                                   ct_parameter_or(settings->parameters, CT_KEY_XZ_BLOCK_SIZE, 0),
                               .filters = state->filters,
                               .check = check_of(settings) };
    if (is_whole_buffer(settings))
        return true;
    return (container == CT_XZ_ALONE   ? lzma_alone_encoder(stream, options)
            : container == CT_XZ_RAW   ? lzma_raw_encoder(stream, state->filters)
            : container == CT_XZ_BLOCK ? lzma_block_encoder(stream, &state->block)
            : threaded.threads
                ? lzma_stream_encoder_mt(stream, &threaded)
                : lzma_stream_encoder(stream, state->filters, threaded.check)) == LZMA_OK;
}

static lzma_ret code(lzma_stream *stream, struct ct_io *io, lzma_action action)
{
    CT_IO_TO_STREAM(stream, io);
    lzma_ret result = lzma_code(stream, action);
    CT_IO_FROM_STREAM(stream, io);
    return result;
}

static bool encode_buffer(struct state *state, const struct ct_coder_settings *settings,
                          struct ct_io *io)
{
    const uint8_t *input = (const uint8_t *)io->input;
    uint8_t *output = (uint8_t *)io->output;
    size_t size = io->input_left, room = io->output_left, written = 0;
    uint64_t container = container_of(settings);
    lzma_ret result =
        container == CT_XZ_RAW
            ? lzma_raw_buffer_encode(state->filters, NULL, input, size, output, &written, room)
        : container == CT_XZ_BLOCK
            ? lzma_block_buffer_encode(&state->block, NULL, input, size, output, &written, room)
            : lzma_stream_buffer_encode(state->filters, check_of(settings), NULL, input, size,
                                        output, &written, room);
    ct_io_advance(io, size, written);
    return result == LZMA_OK;
}

static enum ct_step_result encode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    struct state *state = opaque;
    if (is_whole_buffer(settings))
        return encode_buffer(state, settings, io) ? CT_STEP_DONE : CT_STEP_FAILED;
    if (state->parameters != settings->parameters.items && container_of(settings) == CT_XZ_STREAM) {
        make_filters(state, settings);
        if (lzma_filters_update(&state->stream, state->filters) != LZMA_OK)
            return CT_STEP_FAILED;
    }
    lzma_action action = flush == CT_FINISH                                 ? LZMA_FINISH
                         : !flush || container_of(settings) == CT_XZ_ALONE  ? LZMA_RUN
                         : flush == CT_FULL_FLUSH || settings->call.workers ? LZMA_FULL_FLUSH
                                                                            : LZMA_SYNC_FLUSH;
    lzma_ret result = code(&state->stream, io, action);
    if (result == LZMA_STREAM_END ||
        (action == LZMA_RUN && !io->input_left && (result == LZMA_OK || result == LZMA_BUF_ERROR)))
        return CT_STEP_DONE;
    return result == LZMA_OK ? CT_STEP_AGAIN : CT_STEP_FAILED;
}

static bool start_decoder(void **slot, const struct ct_coder_settings *settings)
{
    struct state *state = get_or_make_state(slot);
    uint64_t container = container_of(settings);
    make_filters(state, settings);
    state->has_block_header = container == CT_XZ_BLOCK && is_whole_buffer(settings);
    return (container == CT_XZ_RAW ? lzma_raw_decoder(&state->stream, state->filters)
            : container == CT_XZ_BLOCK
                ? lzma_block_decoder(&state->stream, &state->block)
                : lzma_auto_decoder(&state->stream, UINT64_C(2) << 30, 0)) == LZMA_OK;
}

static enum ct_step_result decode(void *opaque, const struct ct_coder_settings *settings,
                                  struct ct_io *io, enum ct_flush flush)
{
    (void)settings, (void)flush;
    struct state *state = opaque;
    if (state->has_block_header)
        ct_io_advance(
            io, CT_MIN(lzma_block_header_size_decode((uint8_t)*io->input), io->input_left), 0);
    state->has_block_header = false;
    lzma_ret result = code(&state->stream, io, LZMA_RUN);
    return result == LZMA_STREAM_END                       ? CT_STEP_DONE
           : result == LZMA_OK || result == LZMA_BUF_ERROR ? CT_STEP_AGAIN
                                                           : CT_STEP_FAILED;
}

static void release(void *state)
{
    lzma_end(&((struct state *)state)->stream);
    free(state);
}

const struct ct_coder CT_CODER(CT_XZ) = { .encoder = { start_encoder, encode, release },
                                          .decoder = { start_decoder, decode, release },
                                          .default_level = 6,
                                          .highest_level = 9,
                                          .levels_to_try = { 0, 1, 3, 6 } };
