/* The contexts and buffers that round trips reuse, so that making them is not timed each time. */
#ifndef CT_CLI_ENGINES_CODERS_CODER_CACHE_H
#define CT_CLI_ENGINES_CODERS_CODER_CACHE_H

#include "cli/engines/coders/coder.h"
#include "cli/engines/coders/step_timer.h"
#include "cli/support/buffer.h"

/* A dictionary as a coder has prepared it. */
struct ct_digest {
    struct ct_digest *next;
    void *prepared;
    size_t users;
    const void *dictionary, *parameters; /* these and the next two say what it is for */
    const struct ct_digester *digester;
    int32_t level;
};

/* Starts zeroed. */
struct ct_coder_cache {
    void *states[CT_CODEC_ROWS][CT_DIRECTIONS];
    struct ct_buffer encoder_output, decoder_output;
    struct ct_step_timer timer;
    struct ct_digest *digests; /* the newest first */
};

/* NULL if the cache has none. */
void *ct_coder_cache_take(struct ct_coder_cache *cache, unsigned codec,
                          enum comptrace_direction direction);
/* Releases the state instead, if the cache has one already. */
void ct_coder_cache_put(struct ct_coder_cache *cache, unsigned codec,
                        enum comptrace_direction direction, void *state);
/* NULL if there is nothing to prepare. Otherwise it stays until its `users` is taken down again. */
struct ct_digest *ct_coder_cache_digest(struct ct_coder_cache *cache,
                                        const struct ct_coder_settings *settings,
                                        enum comptrace_direction direction);
void ct_coder_cache_free(struct ct_coder_cache *cache);

#endif
