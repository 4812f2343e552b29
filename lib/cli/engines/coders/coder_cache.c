#include "cli/engines/coders/coder_cache.h"

#include "cli/support/memory.h"

enum { MAX_IDLE_DIGESTS = 16 };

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

static void free_idle_digests(struct ct_coder_cache *cache, size_t kept)
{
    size_t idle = 0;
    for (struct ct_digest **place = &cache->digests, *digest; (digest = *place);) {
        if (digest->users || ++idle <= kept) {
            place = &digest->next;
            continue;
        }
        *place = digest->next;
        digest->digester->release(digest->prepared);
        free(digest);
    }
}

struct ct_digest *ct_coder_cache_digest(struct ct_coder_cache *cache,
                                        const struct ct_coder_settings *settings,
                                        enum comptrace_direction direction)
{
    struct ct_digest wanted = { .users = 1,
                                .dictionary = settings->dictionary,
                                .parameters = settings->dictionary_parameters.items,
                                .digester =
                                    &ct_coder_for(settings->call.codec)->digesters[direction],
                                .level = settings->call.level };
    if (!wanted.dictionary || !wanted.digester->digest)
        return NULL;
    for (struct ct_digest *each = cache->digests; each; each = each->next) {
        if (each->dictionary == wanted.dictionary && each->parameters == wanted.parameters &&
            each->digester == wanted.digester && each->level == wanted.level) {
            each->users++;
            return each;
        }
    }
    if (!(wanted.prepared = wanted.digester->digest(settings)))
        return NULL;
    free_idle_digests(cache, MAX_IDLE_DIGESTS);
    wanted.next = cache->digests;
    return cache->digests = memcpy(ct_check_alloc(malloc(sizeof wanted)), &wanted, sizeof wanted);
}

void ct_coder_cache_free(struct ct_coder_cache *cache)
{
    for (size_t row = 0; row < CT_CODEC_ROWS; row++)
        for (enum comptrace_direction direction = COMPTRACE_COMPRESS;
             direction <= COMPTRACE_DECOMPRESS; direction++)
            if (cache->states[row][direction])
                ct_coder_functions(ct_codecs[row].number, direction)
                    ->release(cache->states[row][direction]);
    free_idle_digests(cache, 0);
    free(cache->encoder_output.bytes);
    free(cache->decoder_output.bytes);
    *cache = (struct ct_coder_cache){ 0 };
}
