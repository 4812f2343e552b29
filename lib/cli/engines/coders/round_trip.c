#include "cli/engines/coders/round_trip.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/support/messages.h"

/* The spare room covers what lz4's frames hold back. A stream is cut into blocks for a codec that
 * has none. */
enum {
    SPARE_ROOM = 5 << 20,
    STREAM_ROOM = 1 << 18,
    BLOCK_SIZE = 1 << 18,
    MOST_HELD_BACK = 32 << 20,
    FURTHEST_AHEAD = 1 << 28
};

static const struct ct_half *half_of(const struct ct_trip *trip, enum comptrace_direction direction)
{
    const struct ct_coder *coder = ct_coder_for(trip->recipe.like.codec);
    return direction == COMPTRACE_COMPRESS ? &coder->encoder : &coder->decoder;
}

static bool has_streams(const struct ct_trip *trip)
{
    const struct ct_coder *coder = ct_coder_for(trip->recipe.like.codec);
    return !coder->has_streams || coder->has_streams(&trip->recipe);
}

static bool has_own_context(const struct ct_trip *trip, enum comptrace_direction direction)
{
    return trip->recipe.like.flags & CT_CALL_NEW_CONTEXT &&
           trip->recipe.like.direction == direction;
}

void ct_trip_begin(struct ct_trip *trip, struct ct_workshop *workshop,
                   const struct ct_recipe *recipe)
{
    *trip = (struct ct_trip){ .workshop = workshop, .recipe = *recipe };
    XXH64_reset(&trip->given, 0);
    XXH64_reset(&trip->returned, 0);
}

static enum ct_progress step(struct ct_trip *trip, enum comptrace_direction direction,
                             struct ct_io *io, enum ct_flush flush)
{
    const struct ct_half *half = half_of(trip, direction);
    void **state = &trip->states[direction],
         **spare = &trip->workshop->spare[trip->recipe.like.codec][direction];
    if (!trip->has_started[direction] && !has_own_context(trip, direction)) {
        *state = *spare;
        *spare = NULL;
    }
    uint64_t start_ns = ct_now_ns();
    bool is_ready = trip->has_started[direction] || half->start(state, &trip->recipe);
    enum ct_progress progress = is_ready ? half->step(*state, &trip->recipe, io, flush) : CT_BROKEN;
    trip->time_ns[direction] += ct_now_ns() - start_ns;
    trip->has_started[direction] = true;
    trip->is_broken |= progress == CT_BROKEN;
    return progress;
}

/* A block needs just `block_size` of room, and a stream goes on for as long as anything moves. */
static void decode(struct ct_trip *trip, const char *bytes, size_t size, size_t block_size)
{
    struct ct_buffer *unpacked = &trip->workshop->unpacked;
    size_t room = has_streams(trip) ? CT_MAX(block_size, STREAM_ROOM) : block_size;
    struct ct_io io = { .input = bytes, .input_left = size };
    trip->is_decoded &= has_streams(trip);
    for (bool moved = size > 0; moved && !trip->is_broken && !trip->is_decoded;) {
        size_t offered = io.input_left;
        io.output = ct_buffer_room(unpacked, io.output_left = room);
        trip->is_decoded = step(trip, COMPTRACE_DECOMPRESS, &io, CT_NO_FLUSH) == CT_DONE;
        XXH64_update(&trip->returned, unpacked->bytes, room - io.output_left);
        trip->decoded += room - io.output_left;
        trip->is_broken |= trip->decoded > trip->uncompressed + FURTHEST_AHEAD;
        moved = !io.output_left || (io.input_left && io.input_left < offered);
    }
}

static void encode(struct ct_trip *trip, const char *bytes, size_t size, enum ct_flush flush)
{
    struct ct_buffer *packed = &trip->workshop->packed;
    size_t room = size + size / 4 + SPARE_ROOM;
    struct ct_io io = { .input = bytes, .input_left = size };
    for (enum ct_progress progress = CT_GO_ON; progress == CT_GO_ON && !trip->is_broken;) {
        io.output = ct_buffer_room(packed, io.output_left = room);
        progress = step(trip, COMPTRACE_COMPRESS, &io, flush);
        trip->compressed += room - io.output_left;
        decode(trip, packed->bytes, room - io.output_left, size);
    }
}

static bool must_hold_back(const struct ct_trip *trip, size_t size, enum ct_flush flush)
{
    const struct ct_recorded_call *like = &trip->recipe.like;
    size += trip->held_back.size;
    if (flush)
        return false;
    if (!has_streams(trip))
        return size < BLOCK_SIZE;
    return ct_coder_for(like->codec)->needs_head && like->function[0] && !like->head_size &&
           !trip->has_started[COMPTRACE_COMPRESS] && size < MOST_HELD_BACK;
}

void ct_trip_feed(struct ct_trip *trip, const char *bytes, size_t size, enum ct_flush flush)
{
    struct ct_buffer *held = &trip->held_back;
    XXH64_update(&trip->given, bytes, size);
    trip->uncompressed += size;
    if (trip->is_finished || trip->is_broken)
        return;
    if (must_hold_back(trip, size, flush)) {
        ct_buffer_add(held, bytes, size);
        return;
    }
    if (held->size && has_streams(trip)) {
        encode(trip, held->bytes, held->size, CT_NO_FLUSH);
    } else if (held->size) {
        ct_buffer_add(held, bytes, size);
        bytes = held->bytes;
        size = held->size;
    }
    if (size || has_streams(trip) || trip->recipe.is_whole)
        encode(trip, bytes, size, flush);
    held->size = 0;
    trip->is_finished = flush == CT_FINISH;
}

void ct_trip_unpack(struct ct_trip *trip, const char *bytes, size_t size, const char *expected,
                    size_t expected_size)
{
    XXH64_update(&trip->given, expected, expected_size);
    trip->uncompressed += expected_size;
    trip->compressed += size;
    decode(trip, bytes, size, expected_size);
}

bool ct_trip_end(struct ct_trip *trip)
{
    for (enum comptrace_direction direction = COMPTRACE_COMPRESS; direction <= COMPTRACE_DECOMPRESS;
         direction++) {
        void **spare = &trip->workshop->spare[trip->recipe.like.codec][direction],
             *state = trip->states[direction];
        uint64_t start_ns = ct_now_ns();
        if (!*spare && !trip->is_broken && !has_own_context(trip, direction))
            *spare = state;
        else if (state)
            half_of(trip, direction)->release(state);
        trip->time_ns[direction] += has_own_context(trip, direction) ? ct_now_ns() - start_ns : 0;
    }
    free(trip->held_back.bytes);
    return !trip->is_broken && trip->decoded == trip->uncompressed &&
           XXH64_digest(&trip->given) == XXH64_digest(&trip->returned);
}

void ct_workshop_free(struct ct_workshop *workshop)
{
    for (unsigned codec = 0; codec < CT_FIRST_CUSTOM_CODEC; codec++) {
        if (workshop->spare[codec][COMPTRACE_COMPRESS])
            ct_coder_for(codec)->encoder.release(workshop->spare[codec][COMPTRACE_COMPRESS]);
        if (workshop->spare[codec][COMPTRACE_DECOMPRESS])
            ct_coder_for(codec)->decoder.release(workshop->spare[codec][COMPTRACE_DECOMPRESS]);
    }
    free(workshop->packed.bytes);
    free(workshop->unpacked.bytes);
    *workshop = (struct ct_workshop){ 0 };
}

struct ct_recorded_call ct_parse_algorithm(const char *flag, const char *text)
{
    size_t length = strcspn(text, ":");
    int codec = ct_word_index(ct_codec_names, text, length);
    if (codec < 0 || codec >= CT_FIRST_CUSTOM_CODEC)
        ct_fail("%s %s is not allowed; expected CODEC or CODEC:LEVEL, with zstd, zlib, lz4, "
                "brotli, snappy, xz, bzip2 or libdeflate",
                flag, text);
    const struct ct_coder *coder = ct_coder_for((unsigned)codec);
    if (!coder)
        ct_fail("%s %s: comptrace was built without that codec", flag, text);
    char *end = NULL;
    long level = text[length] ? strtol(text + length + 1, &end, 10) : coder->usual_level;
    if (end && coder->usual_level == COMPTRACE_LEVEL_UNKNOWN)
        ct_fail("%s %s is not allowed; that codec has no levels", flag, text);
    if (end && (*end || end == text + length + 1 || level < coder->lowest_level ||
                level > coder->highest_level))
        ct_fail("%s %s is not allowed; expected a level from %d to %d", flag, text,
                coder->lowest_level, coder->highest_level);
    return (struct ct_recorded_call){ .codec = (uint8_t)codec, .level = (int32_t)level };
}

struct ct_recipe ct_recipe_with(struct ct_recipe recipe, unsigned codec, int32_t level)
{
    struct ct_recorded_call *like = &recipe.like;
    if (codec != like->codec || like->direction != COMPTRACE_COMPRESS)
        *like = (struct ct_recorded_call){ .codec = (uint8_t)codec,
                                           .direction = like->direction,
                                           .flags = like->flags };
    if (level != like->level && codec == CT_ZSTD) /* the window follows the level */
        like->window_log = 0;
    if (level != like->level && codec == CT_LZ4 && !ct_function_has(&recipe, "LZ4F_"))
        like->function[0] = '\0';
    like->level = level;
    return recipe;
}
