/* One frame's round trip through an encoder and a decoder, each timed, with the result checked. */
#ifndef CT_CLI_ENGINES_CODERS_ROUND_TRIP_H
#define CT_CLI_ENGINES_CODERS_ROUND_TRIP_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cli/engines/coders/coder.h"
#include "cli/support/buffer.h"

/* What trips share: states to be used again, and room. Starts zeroed. */
struct ct_workshop {
    void *spare[CT_FIRST_CUSTOM_CODEC][CT_DIRECTIONS];
    struct ct_buffer packed, unpacked;
};

struct ct_trip {
    struct ct_workshop *workshop;
    struct ct_recipe recipe;
    void *states[CT_DIRECTIONS];
    bool has_started[CT_DIRECTIONS], is_finished, is_decoded, is_broken;
    struct ct_buffer held_back;
    XXH64_state_t given, returned;
    uint64_t uncompressed, compressed, decoded, time_ns[CT_DIRECTIONS];
};

/* The recipe's codec must have a coder. */
void ct_trip_begin(struct ct_trip *trip, struct ct_workshop *workshop,
                   const struct ct_recipe *recipe);
/* Compresses the bytes, and decompresses what comes of them. */
void ct_trip_feed(struct ct_trip *trip, const char *bytes, size_t size, enum ct_flush flush);
/* Only decompresses. `expected` is what the same call gave before. */
void ct_trip_unpack(struct ct_trip *trip, const char *bytes, size_t size, const char *expected,
                    size_t expected_size);
/* Says whether all that went in came back. The figures stay. */
bool ct_trip_end(struct ct_trip *trip);

void ct_workshop_free(struct ct_workshop *workshop);

/* "zstd:3", or "zstd" for its usual level. It ends the command if that is not allowed. */
struct ct_recorded_call ct_parse_algorithm(const char *flag, const char *text);
/* The recipe with another codec or level. The framing stays if the codec does. */
struct ct_recipe ct_recipe_with(struct ct_recipe recipe, unsigned codec, int32_t level);

#endif
