#include "profile/layout.h"

#include <string.h>

enum { INDEX_WORDS_PER_SITE = 2, KEY_WORDS_PER_SITE = 32, LARGEST_RING = 1 << 16 };

void ct_words_store(ct_word *words, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, CT_MIN(size - done, 8));
        CT_STORE(words[done / 8], word);
    }
}

void ct_words_load(void *bytes, const ct_word *words, size_t size)
{
    for (size_t done = 0; done < size; done += 8) {
        uint64_t word = CT_LOAD(words[done / 8]);
        memcpy((char *)bytes + done, &word, CT_MIN(size - done, 8));
    }
}

static size_t power_of_two_within(size_t value, size_t least, size_t most)
{
    size_t power = least;
    while (power < most && 2 * power <= value)
        power *= 2;
    return power;
}

static void *carve(char **next, size_t count, size_t item_size)
{
    *next += count * item_size;
    return *next - count * item_size;
}

void ct_profile_lay_out(struct ct_profile *profile, void *mapping, size_t size)
{
    char *next = mapping;
    *profile = (struct ct_profile){
        .size = size,
        .stripe_count = power_of_two_within(size >> 17, 2, 64),
        .ring_count = power_of_two_within(size >> 11, 64, LARGEST_RING),
        .module_count = power_of_two_within(size >> 12, 128, 32768),
    };
    profile->module_word_count = 8 * profile->module_count;

    profile->header = carve(&next, 1, CT_HEADER_SIZE);
    profile->ring = carve(&next, profile->ring_count, sizeof(struct ct_ring_slot));
    profile->stripes = carve(&next, profile->stripe_count, sizeof(struct ct_stripe));
    profile->overflow =
        carve(&next, (size_t)CT_CODEC_LIMIT * CT_DIRECTIONS, sizeof(struct ct_site_slot));
    profile->modules = carve(&next, profile->module_count, sizeof(ct_word));
    profile->module_words = carve(&next, profile->module_word_count, sizeof(ct_word));

    size_t per_site =
        sizeof(struct ct_site_slot) + (INDEX_WORDS_PER_SITE + KEY_WORDS_PER_SITE) * sizeof(ct_word);
    profile->site_count = (size - (size_t)(next - (char *)mapping)) / per_site;
    profile->index_count = INDEX_WORDS_PER_SITE * profile->site_count;
    profile->key_word_count = KEY_WORDS_PER_SITE * profile->site_count;
    profile->sites = carve(&next, profile->site_count, sizeof(struct ct_site_slot));
    profile->site_index = carve(&next, profile->index_count, sizeof(ct_word));
    profile->key_words = carve(&next, profile->key_word_count, sizeof(ct_word));
}
