/* A codec frame's round trip through an encoder and a decoder, each timed, and then checked. */
#ifndef CT_CLI_ENGINES_CODERS_ROUND_TRIP_H
#define CT_CLI_ENGINES_CODERS_ROUND_TRIP_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cli/engines/coders/coder_cache.h"

struct ct_round_trip {
    struct ct_coder_cache *cache;
    struct ct_coder_settings settings;
    /* May be set before the first step, to decode with another library than the encoder's. */
    struct ct_coder_settings *decoder_settings;
    struct ct_digest *digests[CT_DIRECTIONS];
    void *states[CT_DIRECTIONS];
    bool has_started[CT_DIRECTIONS], is_finished, is_decoded, has_failed;
    struct ct_buffer pending_input;
    XXH64_state_t input_hash, decoded_hash;
    uint64_t uncompressed, compressed, decoded;
    struct ct_duration time[CT_DIRECTIONS];
};

/* The settings' codec must have a coder. */
void ct_round_trip_begin(struct ct_round_trip *round_trip, struct ct_coder_cache *cache,
                         const struct ct_coder_settings *settings);
/* Compresses the bytes, and decompresses what comes of them. */
void ct_round_trip_compress(struct ct_round_trip *round_trip, const char *bytes, size_t size,
                            enum ct_flush flush);
/* Only decompresses. `expected` is what the recorded call gave. */
void ct_round_trip_decompress(struct ct_round_trip *round_trip, const char *bytes, size_t size,
                              const char *expected, size_t expected_size);
/* Says whether all that went in came back. The sizes and times can still be read. */
bool ct_round_trip_end(struct ct_round_trip *round_trip);

#endif
