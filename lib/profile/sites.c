/*
 * A writer takes a slot and room for the key, fills them in private, and then publishes the slot
 * in the index with one compare-and-swap. If it loses that race or dies, a slot is wasted and
 * nobody waits. A reset starts a new generation, which makes every index entry count as free.
 */
#include "profile/sites.h"

#include <string.h>

#include "base/hash.h"
#include "base/maths.h"

enum { PROBE_LIMIT = 128, RETRY_LIMIT = 1000, GENERATION_SHIFT = 48 };

_Static_assert(sizeof(struct ct_site_head) == 16, "the live file's format");

/* The header's `allocation` word: 16, 21 and 27 bits, from the top. */
struct ct_allocation {
    uint64_t generation, sites, key_words;
};

/* A slot's `place` word: 16, 16 and 32 bits, from the top. */
struct ct_key_place {
    uint64_t generation, word_count, first_word;
};

static const uint8_t stored_unwinders[CT_UNWINDER_COUNT] = {
    [CT_NO_UNWINDER] = 0, [CT_LIBUNWIND] = 1, [CT_LIBGCC] = 2, [CT_HOST_UNWINDER] = 3
};

CT_HOT uint8_t ct_unwinder_to_stored(enum ct_unwinder unwinder)
{
    return stored_unwinders[unwinder];
}

enum ct_unwinder ct_unwinder_from_stored(uint8_t stored)
{
    for (enum ct_unwinder unwinder = 0; unwinder < CT_UNWINDER_COUNT; unwinder++)
        if (stored_unwinders[unwinder] == stored)
            return unwinder;
    return CT_NO_UNWINDER;
}

static uint64_t bits(uint64_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((UINT64_C(1) << count) - 1);
}

static struct ct_allocation unpack_allocation(uint64_t word)
{
    return (struct ct_allocation){ word >> GENERATION_SHIFT, bits(word, 27, 21),
                                   bits(word, 0, 27) };
}

static struct ct_key_place unpack_place(uint64_t word)
{
    return (struct ct_key_place){ word >> GENERATION_SHIFT, bits(word, 32, 16), bits(word, 0, 32) };
}

static struct ct_allocation current_allocation(const struct ct_profile *profile)
{
    return unpack_allocation(CT_LOAD(profile->header->allocation));
}

static size_t key_word_count(const struct ct_site_head *head)
{
    return ct_words_for(sizeof *head) + ct_words_for(head->program_size) +
           ct_words_for(head->labels_size) + head->depth;
}

static uint64_t hash_key(const struct ct_site_key *key)
{
    uint64_t hash = ct_hash(&key->head, sizeof key->head, 0);
    hash = ct_hash(key->program, key->head.program_size, hash);
    hash = ct_hash(key->labels, key->head.labels_size, hash);
    return ct_hash(key->frames, key->head.depth * sizeof *key->frames, hash) | 1;
}

static void clear_figures(struct ct_site_slot *slot)
{
    CT_STORE(slot->samples, 0);
    CT_STORE(slot->signatures, 0);
    for (size_t i = 0; i < CT_SUM_SLOTS; i++)
        CT_STORE(slot->sums[i], 0);
    for (size_t i = 0; i < COMPTRACE_SIZE_BUCKETS; i++)
        CT_STORE(slot->call_sizes[i], 0);
}

static bool allocate(struct ct_profile *profile, size_t word_count, struct ct_allocation *taken)
{
    uint64_t word = CT_LOAD(profile->header->allocation);
    for (int attempt = 0; attempt < RETRY_LIMIT; attempt++) {
        *taken = unpack_allocation(word);
        if (taken->sites >= profile->site_count ||
            taken->key_words + word_count > profile->key_word_count)
            break;
        if (atomic_compare_exchange_strong(&profile->header->allocation, &word,
                                           word + (UINT64_C(1) << 27) + word_count))
            return true;
    }
    return false;
}

/* Returns the new site's index entry, or 0 if there is no room. */
static uint64_t create_site(struct ct_profile *profile, const struct ct_site_key *key, uint64_t id)
{
    const struct ct_site_head *head = &key->head;
    struct ct_allocation taken;
    if (!allocate(profile, key_word_count(head), &taken))
        return 0;

    struct ct_site_slot *slot = &profile->sites[taken.sites];
    CT_STORE(slot->id, 0);
    clear_figures(slot);
    ct_word *words = &profile->key_words[taken.key_words];
    ct_words_store(words, head, sizeof *head);
    words += ct_words_for(sizeof *head);
    ct_words_store(words, key->program, head->program_size);
    words += ct_words_for(head->program_size);
    ct_words_store(words, key->labels, head->labels_size);
    words += ct_words_for(head->labels_size);
    ct_words_store(words, key->frames, head->depth * sizeof *key->frames);

    /* Release, both: whoever sees the place or the id sees all that was stored before it. */
    uint64_t generation = taken.generation << GENERATION_SHIFT;
    atomic_store_explicit(&slot->place, generation | key_word_count(head) << 32 | taken.key_words,
                          memory_order_release);
    atomic_store_explicit(&slot->id, id, memory_order_release);
    return generation | (taken.sites + 1);
}

/* The slot that an index entry names, or NULL if the entry is free. */
static struct ct_site_slot *slot_of_entry(const struct ct_profile *profile, uint64_t entry)
{
    struct ct_allocation now = current_allocation(profile);
    uint64_t number = bits(entry, 0, GENERATION_SHIFT) - 1;
    if (entry >> GENERATION_SHIFT != now.generation || number >= now.sites ||
        number >= profile->site_count)
        return NULL;
    return &profile->sites[number];
}

/* Without a key, no site is made. */
static CT_HOT struct ct_site_slot *find_site(struct ct_profile *profile,
                                             const struct ct_site_key *key, uint64_t id)
{
    uint64_t created = 0;
    size_t position = (id >> 32) * profile->index_count >> 32;
    for (int probe = 0; probe < PROBE_LIMIT; probe++) {
        ct_word *cell = &profile->site_index[position];
        uint64_t entry = atomic_load_explicit(cell, memory_order_acquire);
        struct ct_site_slot *slot = slot_of_entry(profile, entry);
        if (slot && CT_LOAD(slot->id) == id)
            return slot;
        if (slot) {
            position = position + 1 < profile->index_count ? position + 1 : 0;
            continue;
        }
        if (!key ||
            (!slot_of_entry(profile, created) && !(created = create_site(profile, key, id))))
            break;
        /* Whether we win or lose, the next turn looks at the same cell again. */
        atomic_compare_exchange_strong(cell, &entry, created);
    }
    return NULL;
}

static void add_double(ct_word *sum, double amount)
{
    if (amount == 0)
        return;
    uint64_t old = CT_LOAD(*sum);
    for (int attempt = 0; attempt < RETRY_LIMIT; attempt++)
        if (atomic_compare_exchange_strong_explicit(sum, &old,
                                                    ct_double_bits(ct_bits_double(old) + amount),
                                                    memory_order_relaxed, memory_order_relaxed))
            return;
}

static size_t size_bucket(uint64_t size)
{
    size_t width = size ? 64 - (size_t)__builtin_clzll(size) : 0;
    return CT_MIN(width, COMPTRACE_SIZE_BUCKETS - 1);
}

static CT_HOT void add_figures(struct ct_site_slot *slot, const struct ct_figures *figures,
                               bool is_call, double weight)
{
    const double quantities[CT_ESTIMATES] = {
        [CT_SUM_CALLS] = is_call,
        [CT_SUM_UNCOMPRESSED] = (double)figures->uncompressed,
        [CT_SUM_COMPRESSED] = (double)figures->compressed,
        [CT_SUM_TIME] = (double)figures->time_ns,
    };
    for (size_t i = 0; i < CT_ESTIMATES; i++) {
        double y = quantities[i];
        add_double(&slot->sums[i], y * weight);
        /* y^2 (1 - p) / p^2, with weight = 1 / p. */
        add_double(&slot->sums[CT_SUM_VARIANCE + i], y * y * weight * (weight - 1));
    }
    if (figures->failed) {
        add_double(&slot->sums[CT_SUM_ERRORS], weight);
        add_double(&slot->sums[CT_SUM_FAILED_TIME], quantities[CT_SUM_TIME] * weight);
    }
    double above = (double)figures->ratio_uncompressed, below = (double)figures->ratio_compressed;
    add_double(&slot->sums[CT_SUM_RATIO_UNCOMPRESSED], above * weight);
    add_double(&slot->sums[CT_SUM_RATIO_COMPRESSED], below * weight);
    const double products[CT_RATIO_VARIANCES] = { above * above, below * below, above * below };
    for (size_t i = 0; i < CT_RATIO_VARIANCES && weight > 1; i++)
        add_double(&slot->sums[CT_SUM_RATIO_VARIANCE + i], products[i] * weight * (weight - 1));
    if (figures->frame_size) {
        ct_word *pair = &slot->sums[figures->frame_ended ? CT_SUM_FRAMES : CT_SUM_OPEN_FRAMES];
        add_double(&pair[0], weight);
        add_double(&pair[1], ct_log((double)figures->frame_size) * weight);
    }
    if (is_call)
        add_double(&slot->call_sizes[size_bucket(figures->uncompressed)], weight);
    CT_ADD(slot->samples, 1);
}

static CT_HOT void add_waste(struct ct_site_slot *slot, const struct ct_sample_waste *waste,
                             double weight)
{
    add_double(&slot->sums[CT_SUM_JUDGED_TIME], (double)waste->judged_ns * weight);
    for (unsigned kinds = waste->kinds; kinds; kinds &= kinds - 1) {
        enum ct_finding_kind kind = (enum ct_finding_kind)__builtin_ctz(kinds);
        ct_word *sums = &slot->sums[ct_waste_sums(kind)];
        double time = (double)waste->wasted_ns[kind];
        add_double(&sums[CT_WASTED_COUNT], weight);
        add_double(&sums[CT_WASTED_BYTES], (double)waste->bytes * weight);
        add_double(&sums[CT_WASTED_TIME], time * weight);
        add_double(&sums[CT_WASTED_VARIANCE], time * time * weight * (weight - 1));
        if (kind == CT_FAILED_CALLS && waste->cannot_shrink)
            add_double(&slot->sums[CT_SUM_FAILED_UNSHRINKABLE_TIME], time * weight);
    }
    if (waste->signature & ~CT_LOAD(slot->signatures))
        atomic_fetch_or_explicit(&slot->signatures, waste->signature, memory_order_relaxed);
}

static struct ct_site_slot *overflow_slot(const struct ct_profile *profile, unsigned codec,
                                          unsigned direction)
{
    return &profile->overflow[codec * CT_DIRECTIONS + direction];
}

uint64_t ct_sites_add(struct ct_profile *profile, const struct ct_site_key *key,
                      const struct ct_figures *figures, const struct ct_sample_waste *waste,
                      double weight)
{
    uint64_t id = hash_key(key);
    struct ct_site_slot *slot = find_site(profile, key, id);
    struct ct_site_slot *target =
        slot ? slot : overflow_slot(profile, key->head.codec, key->head.direction);
    add_waste(target, waste, weight);
    add_figures(target, figures, !(key->head.flags & COMPTRACE_WORKER), weight);
    return slot ? id : 0;
}

CT_HOT bool ct_sites_add_to(struct ct_profile *profile, uint64_t id,
                            const struct ct_site_head *head, const struct ct_figures *figures,
                            const struct ct_sample_waste *waste, double weight)
{
    struct ct_site_slot *slot = find_site(profile, NULL, id);
    if (slot) {
        add_waste(slot, waste, weight);
        add_figures(slot, figures, !(head->flags & COMPTRACE_WORKER), weight);
    }
    return slot;
}

void ct_sites_clear(struct ct_profile *profile)
{
    uint64_t next = current_allocation(profile).generation + 1;
    atomic_store(&profile->header->allocation, next << GENERATION_SHIFT);
    for (unsigned i = 0; i < CT_CODEC_LIMIT * CT_DIRECTIONS; i++)
        if (CT_LOAD(profile->overflow[i].samples))
            clear_figures(&profile->overflow[i]);
}

size_t ct_sites_used(const struct ct_profile *profile)
{
    size_t used = current_allocation(profile).sites;
    return CT_MIN(used, profile->site_count);
}

struct ct_site_counts ct_sites_count(const struct ct_profile *profile)
{
    struct ct_site_counts counts = { 0 };
    for (unsigned i = 0; i < CT_CODEC_LIMIT * CT_DIRECTIONS; i++)
        counts.dropped += CT_LOAD(profile->overflow[i].samples);
    counts.samples = counts.dropped;
    for (size_t i = 0, used = ct_sites_used(profile); i < used; i++) {
        uint64_t samples = CT_LOAD(profile->sites[i].samples);
        counts.samples += samples;
        counts.sites += samples > 0;
    }
    return counts;
}

/* False for a NaN too. */
static bool load_doubles(double *values, const ct_word *words, size_t count)
{
    ct_words_load(values, words, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= 0 && values[i] < 1e60))
            return false;
    return true;
}

static enum ct_site_state read_figures(const struct ct_site_slot *slot, struct ct_site_sums *copy)
{
    copy->samples = CT_LOAD(slot->samples);
    if (!copy->samples)
        return CT_SITE_EMPTY;
    copy->signatures = (ct_signatures)CT_LOAD(slot->signatures);
    bool intact = copy->samples >> 48 == 0 && load_doubles(copy->sums, slot->sums, CT_SUM_COUNT) &&
                  load_doubles(copy->call_sizes, slot->call_sizes, COMPTRACE_SIZE_BUCKETS);
    return intact ? CT_SITE_INTACT : CT_SITE_DAMAGED;
}

static bool read_key(const struct ct_profile *profile, struct ct_key_place place,
                     struct ct_site_copy *copy)
{
    struct ct_site_head *head = &copy->head;
    if (place.word_count < ct_words_for(sizeof *head) ||
        place.first_word + place.word_count > profile->key_word_count)
        return false;
    const ct_word *words = &profile->key_words[place.first_word];
    ct_words_load(head, words, sizeof *head);
    if (key_word_count(head) != place.word_count || head->program_size > CT_PROGRAM_SIZE ||
        head->labels_size > COMPTRACE_LABEL_BYTES || head->depth > CT_STACK_LIMIT ||
        head->codec >= CT_CODEC_LIMIT || head->direction >= CT_DIRECTIONS ||
        head->unwinder >= CT_UNWINDER_COUNT)
        return false;

    memset(copy->program, 0, sizeof copy->program);
    memset(copy->labels, 0, sizeof copy->labels);
    words += ct_words_for(sizeof *head);
    ct_words_load(copy->program, words, head->program_size);
    words += ct_words_for(head->program_size);
    ct_words_load(copy->labels, words, head->labels_size);
    words += ct_words_for(head->labels_size);
    ct_words_load(copy->frames, words, head->depth * sizeof *copy->frames);
    return hash_key(&(struct ct_site_key){ *head, copy->program, copy->labels, copy->frames }) ==
           copy->id;
}

enum ct_site_state ct_sites_read(const struct ct_profile *profile, size_t number,
                                 struct ct_site_copy *copy)
{
    const struct ct_site_slot *slot = &profile->sites[number];
    struct ct_key_place place =
        unpack_place(atomic_load_explicit(&slot->place, memory_order_acquire));
    copy->id = atomic_load_explicit(&slot->id, memory_order_acquire);
    if (!copy->id)
        return CT_SITE_EMPTY;
    enum ct_site_state state = read_figures(slot, &copy->figures);
    if (state == CT_SITE_INTACT && !read_key(profile, place, copy))
        state = CT_SITE_DAMAGED;
    /* Checked last: it may be left from before a reset, or have been reused while we read. */
    return place.generation == current_allocation(profile).generation ? state : CT_SITE_EMPTY;
}

enum ct_site_state ct_sites_read_overflow(const struct ct_profile *profile, unsigned codec,
                                          unsigned direction, struct ct_site_copy *copy)
{
    enum ct_site_state state =
        read_figures(overflow_slot(profile, codec, direction), &copy->figures);
    bool timed = state == CT_SITE_INTACT && copy->figures.sums[CT_SUM_TIME] > 0;
    copy->id = 0;
    copy->program[0] = copy->labels[0] = '\0';
    copy->head = (struct ct_site_head){
        .codec = (uint8_t)codec,
        .direction = (uint8_t)direction,
        .level = COMPTRACE_LEVEL_UNKNOWN,
        .flags = COMPTRACE_OVERFLOW | (timed ? 0 : COMPTRACE_TIME_UNKNOWN),
    };
    return state;
}
