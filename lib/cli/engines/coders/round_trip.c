#include "cli/engines/coders/round_trip.h"

enum {
    /* For the input that lz4's frame API buffers from earlier calls. */
    EXTRA_OUTPUT_ROOM = 5 << 20,
    DECODER_OUTPUT_ROOM = 1 << 18,
    /* A stream is cut into such blocks for a codec that has no streams. */
    BLOCK_SIZE = 1 << 18,
    MAX_PENDING_INPUT = 32 << 20,
    /* Stops a damaged frame that would expand without end. */
    MAX_UNEXPECTED_OUTPUT = 1 << 28
};

static struct ct_coder_settings *settings_for(struct ct_round_trip *round_trip,
                                              enum comptrace_direction direction)
{
    return direction == COMPTRACE_DECOMPRESS && round_trip->decoder_settings
               ? round_trip->decoder_settings
               : &round_trip->settings;
}

static bool has_streams(struct ct_round_trip *round_trip, enum comptrace_direction direction)
{
    return ct_has_streams(settings_for(round_trip, direction));
}

static bool has_own_context(struct ct_round_trip *round_trip, enum comptrace_direction direction)
{
    const struct ct_recorded_call *call = &settings_for(round_trip, direction)->call;
    return call->flags & CT_CALL_NEW_CONTEXT && call->direction == direction;
}

void ct_round_trip_begin(struct ct_round_trip *round_trip, struct ct_coder_cache *cache,
                         const struct ct_coder_settings *settings)
{
    *round_trip = (struct ct_round_trip){ .cache = cache, .settings = *settings };
    /* No coder is asked to write the name in a gzip header, but it counts. */
    round_trip->compressed = settings->call.gzip_extra;
    XXH64_reset(&round_trip->input_hash, 0);
    XXH64_reset(&round_trip->decoded_hash, 0);
}

static void stop_timer(struct ct_round_trip *round_trip, enum comptrace_direction direction)
{
    const struct ct_recorded_call *call = &round_trip->settings.call;
    struct ct_duration time = ct_step_timer_stop(&round_trip->cache->timer,
                                                 call->workers && call->direction == direction);
    round_trip->time[direction].elapsed_ns += time.elapsed_ns;
    round_trip->time[direction].cpu_ns += time.cpu_ns;
}

static enum ct_step_result step(struct ct_round_trip *round_trip,
                                enum comptrace_direction direction, struct ct_io *io,
                                enum ct_flush flush)
{
    struct ct_coder_settings *settings = settings_for(round_trip, direction);
    unsigned codec = settings->call.codec;
    const struct ct_coder_functions *functions = ct_coder_functions(codec, direction);
    void **state = &round_trip->states[direction];
    if (!round_trip->has_started[direction] && !has_own_context(round_trip, direction))
        *state = ct_coder_cache_take(round_trip->cache, codec, direction);
    if (!round_trip->has_started[direction]) {
        struct ct_digest *digest = ct_coder_cache_digest(round_trip->cache, settings, direction);
        round_trip->digests[direction] = digest;
        settings->digests[direction] = digest ? digest->prepared : NULL;
    }
    ct_step_timer_start(&round_trip->cache->timer);
    bool is_ready = round_trip->has_started[direction] || functions->start(state, settings);
    enum ct_step_result result =
        is_ready ? functions->step(*state, settings, io, flush) : CT_STEP_FAILED;
    stop_timer(round_trip, direction);
    round_trip->has_started[direction] = true;
    round_trip->has_failed |= result == CT_STEP_FAILED;
    return result;
}

/* A block decodes to `block_size` bytes. A stream is stepped until it makes no progress. */
static void decode(struct ct_round_trip *round_trip, const char *bytes, size_t size,
                   size_t block_size)
{
    struct ct_buffer *decoder_output = &round_trip->cache->decoder_output;
    bool is_stream = has_streams(round_trip, COMPTRACE_DECOMPRESS);
    size_t room = is_stream ? CT_MAX(block_size, DECODER_OUTPUT_ROOM) : block_size;
    struct ct_io io = { .input = bytes, .input_left = size };
    round_trip->is_decoded &= is_stream;
    for (bool moved = size > 0; moved && !round_trip->has_failed && !round_trip->is_decoded;) {
        size_t offered = io.input_left;
        io.output = ct_buffer_room(decoder_output, io.output_left = room);
        round_trip->is_decoded =
            step(round_trip, COMPTRACE_DECOMPRESS, &io, CT_NO_FLUSH) == CT_STEP_DONE;
        XXH64_update(&round_trip->decoded_hash, decoder_output->bytes, room - io.output_left);
        round_trip->decoded += room - io.output_left;
        round_trip->has_failed |=
            round_trip->decoded > round_trip->uncompressed + MAX_UNEXPECTED_OUTPUT;
        moved = !io.output_left || (io.input_left && io.input_left < offered);
    }
}

static void encode(struct ct_round_trip *round_trip, const char *bytes, size_t size,
                   enum ct_flush flush)
{
    struct ct_buffer *encoder_output = &round_trip->cache->encoder_output;
    size_t room = size + size / 4 + EXTRA_OUTPUT_ROOM;
    struct ct_io io = { .input = bytes, .input_left = size };
    for (enum ct_step_result result = CT_STEP_AGAIN;
         result == CT_STEP_AGAIN && !round_trip->has_failed;) {
        io.output = ct_buffer_room(encoder_output, io.output_left = room);
        result = step(round_trip, COMPTRACE_COMPRESS, &io, flush);
        round_trip->compressed += room - io.output_left;
        decode(round_trip, encoder_output->bytes, room - io.output_left, size);
    }
}

static bool must_wait_for_more(struct ct_round_trip *round_trip, size_t size, enum ct_flush flush)
{
    const struct ct_recorded_call *call = &round_trip->settings.call;
    size += round_trip->pending_input.size;
    if (flush)
        return false;
    if (!has_streams(round_trip, COMPTRACE_COMPRESS))
        return size < BLOCK_SIZE;
    return ct_coder_for(call->codec)->needs_frame_header && call->function[0] && !call->head_size &&
           !round_trip->has_started[COMPTRACE_COMPRESS] && size < MAX_PENDING_INPUT;
}

void ct_round_trip_compress(struct ct_round_trip *round_trip, const char *bytes, size_t size,
                            enum ct_flush flush)
{
    struct ct_buffer *pending = &round_trip->pending_input;
    XXH64_update(&round_trip->input_hash, bytes, size);
    round_trip->uncompressed += size;
    if (round_trip->is_finished || round_trip->has_failed)
        return;
    if (must_wait_for_more(round_trip, size, flush)) {
        ct_buffer_add(pending, bytes, size);
        return;
    }
    if (pending->size && has_streams(round_trip, COMPTRACE_COMPRESS)) {
        encode(round_trip, pending->bytes, pending->size, CT_NO_FLUSH);
    } else if (pending->size) {
        ct_buffer_add(pending, bytes, size);
        bytes = pending->bytes;
        size = pending->size;
    }
    if (size || has_streams(round_trip, COMPTRACE_COMPRESS) || round_trip->settings.is_one_shot)
        encode(round_trip, bytes, size, flush);
    pending->size = 0;
    round_trip->is_finished = flush == CT_FINISH;
}

void ct_round_trip_decompress(struct ct_round_trip *round_trip, const char *bytes, size_t size,
                              const char *expected, size_t expected_size)
{
    XXH64_update(&round_trip->input_hash, expected, expected_size);
    round_trip->uncompressed += expected_size;
    round_trip->compressed += size;
    decode(round_trip, bytes, size, expected_size);
}

bool ct_round_trip_end(struct ct_round_trip *round_trip)
{
    for (enum comptrace_direction direction = COMPTRACE_COMPRESS; direction <= COMPTRACE_DECOMPRESS;
         direction++) {
        unsigned codec = settings_for(round_trip, direction)->call.codec;
        void *state = round_trip->states[direction];
        bool is_own = has_own_context(round_trip, direction);
        ct_step_timer_start(&round_trip->cache->timer);
        if (state && (is_own || round_trip->has_failed))
            ct_coder_functions(codec, direction)->release(state);
        else if (state)
            ct_coder_cache_put(round_trip->cache, codec, direction, state);
        /* The recorded program paid for freeing its context too. */
        if (is_own)
            stop_timer(round_trip, direction);
        if (round_trip->digests[direction])
            round_trip->digests[direction]->users--;
    }
    free(round_trip->pending_input.bytes);
    return !round_trip->has_failed && round_trip->decoded == round_trip->uncompressed &&
           XXH64_digest(&round_trip->input_hash) == XXH64_digest(&round_trip->decoded_hash);
}
