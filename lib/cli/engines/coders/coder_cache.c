#include "cli/engines/coders/coder_cache.h"

void *ct_coder_cache_take(struct ct_coder_cache *cache, unsigned codec,
                          enum comptrace_direction direction)
{
    void **slot = &cache->states[ct_codec_row(codec)][direction], *state = *slot;
    *slot = NULL;
    return state;
}

void ct_coder_cache_put(struct ct_coder_cache *cache, unsigned codec,
                        enum comptrace_direction direction, void *state)
{
    void **slot = &cache->states[ct_codec_row(codec)][direction];
    if (*slot)
        ct_coder_functions(codec, direction)->release(state);
    else
        *slot = state;
}

void ct_coder_cache_free(struct ct_coder_cache *cache)
{
    for (size_t row = 0; row < CT_CODEC_ROWS; row++)
        for (enum comptrace_direction direction = COMPTRACE_COMPRESS;
             direction <= COMPTRACE_DECOMPRESS; direction++)
            if (cache->states[row][direction])
                ct_coder_functions(ct_codecs[row].number, direction)
                    ->release(cache->states[row][direction]);
    free(cache->encoder_output.bytes);
    free(cache->decoder_output.bytes);
    *cache = (struct ct_coder_cache){ 0 };
}
