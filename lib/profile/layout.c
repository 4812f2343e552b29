#include "profile/layout.h"

#include <string.h>

enum { LARGEST_RING = 1 << 16, SITES_PER_LARGE = 16, MODULES_PER_LARGE = 32, MIB = 1 << 20 };

ct_word *ct_words_store(ct_word *words, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, CT_MIN(size - done, 8));
        CT_STORE(words[done / 8], word);
    }
    return words + ct_words_for(size);
}

const ct_word *ct_words_load(void *bytes, const ct_word *words, size_t size)
{
    for (size_t done = 0; done < size; done += 8) {
        uint64_t word = CT_LOAD(words[done / 8]);
        memcpy((char *)bytes + done, &word, CT_MIN(size - done, 8));
    }
    return words + ct_words_for(size);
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

/* `sizes` are those of an ordinary slot and of a large one. */
static struct ct_slot_table carve_table(char **next, struct ct_slot_counters *counters,
                                        size_t count, size_t large_count,
                                        const size_t sizes[CT_SLOT_CLASSES])
{
    struct ct_slot_table table = { .counters = counters,
                                   .index_count = CT_INDEX_CELLS_PER_SLOT * count };
    table.index = carve(next, table.index_count, sizeof(ct_word));
    for (size_t i = 0; i < CT_SLOT_CLASSES; i++) {
        table.classes[i].count = i == CT_LARGE_SLOT ? large_count : count - large_count;
        table.classes[i].slot_size = sizes[i];
        table.classes[i].start = carve(next, table.classes[i].count, sizes[i]);
    }
    return table;
}

void ct_profile_lay_out(struct ct_profile *profile, void *mapping, size_t size)
{
    char *next = mapping;
    *profile = (struct ct_profile){
        .size = size,
        .stripe_count = power_of_two_within(size >> 17, 2, 64),
        .ring_count = power_of_two_within(size >> 11, 64, LARGEST_RING),
        .overflow_count = CT_MIN(size >> 14, (size_t)2 * CT_CODEC_LIMIT * CT_DIRECTIONS),
        .site_key_words = size < MIB ? 48 : 80,
    };
    struct ct_header *header = profile->header = carve(&next, 1, CT_HEADER_SIZE);
    profile->ring = carve(&next, profile->ring_count, sizeof(struct ct_ring_slot));
    profile->stripes = carve(&next, profile->stripe_count, sizeof(struct ct_stripe));
    profile->overflow = carve(&next, profile->overflow_count, sizeof(struct ct_overflow_slot));
    /* The rest of the reserve is left at zero, for tables that a later release adds. */
    char *reserve = carve(&next, size < MIB ? 0 : size / 13 / CT_HEADER_SIZE, CT_HEADER_SIZE);
    reserve += -(size_t)(reserve - (char *)mapping) % CT_HEADER_SIZE;
    if (next - reserve >= (ptrdiff_t)sizeof *profile->cpu_table)
        profile->cpu_table = (struct ct_cpu_table *)reserve;

    const size_t module_sizes[] = {
        sizeof(struct ct_module_slot) + sizeof(ct_word) * CT_MODULE_KEY_WORDS,
        sizeof(struct ct_module_slot) + sizeof(ct_word) * CT_LARGE_MODULE_KEY_WORDS
    };
    size_t modules = power_of_two_within(size >> 13, MODULES_PER_LARGE, 32768);
    profile->modules =
        carve_table(&next, &header->modules, modules, modules / MODULES_PER_LARGE, module_sizes);

    const size_t site_sizes[] = {
        sizeof(struct ct_site_slot) + sizeof(ct_word) * profile->site_key_words,
        sizeof(struct ct_site_slot) + sizeof(ct_word) * CT_LARGE_SITE_KEY_WORDS
    };
    const size_t per_slot = CT_INDEX_CELLS_PER_SLOT * sizeof(ct_word) + sizeof(uint32_t);
    size_t per_ordinary = site_sizes[CT_ORDINARY_SLOT] + per_slot;
    size_t per_large = site_sizes[CT_LARGE_SLOT] + per_slot;
    size_t room = size - (size_t)(next - (char *)mapping);
    size_t large_sites = room / ((SITES_PER_LARGE - 1) * per_ordinary + per_large);
    size_t sites = large_sites + (room - large_sites * per_large) / per_ordinary;
    profile->sites = carve_table(&next, &header->sites, sites, large_sites, site_sizes);
    profile->evicted_sites = carve(&next, sites, sizeof(uint32_t));
}
