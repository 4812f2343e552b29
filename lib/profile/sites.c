#include "profile/sites.h"

#include <string.h>

#include "base/hash.h"
#include "base/maths.h"

/* A group's number must survive a JSON reader that has only doubles. */
enum { STREAM_GROUP_BITS = 52 };

static size_t key_word_count(const struct ct_site_head *head)
{
    return ct_words_for(sizeof *head) + ct_words_for(head->program_size) +
           ct_words_for(head->labels_size) + head->depth;
}

uint64_t ct_site_id(const struct ct_site_key *key)
{
    uint64_t hash = ct_hash(&key->head, sizeof key->head, 0);
    hash = ct_hash(key->program, key->head.program_size, hash);
    hash = ct_hash(key->labels, key->head.labels_size, hash);
    return ct_hash(key->frames, key->head.depth * sizeof *key->frames, hash) | 1;
}

uint64_t ct_chain_module(uint64_t modules_hash, uint64_t module_id)
{
    return ct_mix(modules_hash + module_id);
}

static struct ct_site_slot *slot_at(const struct ct_profile *profile, size_t number)
{
    return (struct ct_site_slot *)ct_slot_at(&profile->sites, number);
}

/* ---- Overflow sites ---- */

static uint64_t overflow_key(const struct ct_site_head *head)
{
    return (uint64_t)(head->flags & COMPTRACE_CPU_UNKNOWN) << 16 | (uint64_t)head->codec << 8 |
           (uint64_t)(head->direction != 0) << 1 | 1;
}

/* NULL only in a small profile that has seen very many codecs. */
static struct ct_stored_figures *overflow_for(struct ct_profile *profile,
                                              const struct ct_site_head *head)
{
    uint64_t key = overflow_key(head);
    for (size_t i = 0; i < profile->overflow_count; i++) {
        struct ct_overflow_slot *slot = &profile->overflow[i];
        uint64_t held = CT_LOAD(slot->key);
        if ((!held && atomic_compare_exchange_strong(&slot->key, &held, key)) || held == key)
            return &slot->figures;
    }
    return NULL;
}

void ct_site_copy_to_overflow(struct ct_site_copy *copy)
{
    bool timed = copy->figures.sums[CT_SUM_TIME] > 0;
    copy->id = copy->stream_group = 0;
    copy->program[0] = copy->labels[0] = '\0';
    copy->head = (struct ct_site_head){
        .codec = copy->head.codec,
        .direction = copy->head.direction,
        .unwinder = CT_NO_UNWINDER,
        .level = COMPTRACE_LEVEL_UNKNOWN,
        .flags = (uint16_t)(COMPTRACE_OVERFLOW | (copy->head.flags & COMPTRACE_CPU_UNKNOWN) |
                            (timed ? 0 : COMPTRACE_TIME_UNKNOWN)),
    };
}

enum ct_site_state ct_sites_read_overflow(const struct ct_profile *profile, size_t slot,
                                          struct ct_site_copy *copy)
{
    uint64_t key = CT_LOAD(profile->overflow[slot].key);
    enum ct_site_state state =
        key ? ct_figures_read(&profile->overflow[slot].figures, &copy->figures) : CT_SITE_EMPTY;
    copy->head = (struct ct_site_head){ .codec = (uint8_t)(key >> 8),
                                        .direction = key >> 1 & 1,
                                        .flags = (uint16_t)(key >> 16) };
    if (state == CT_SITE_INTACT)
        ct_site_copy_to_overflow(copy);
    return state;
}

/* ---- Writing ---- */

static _Atomic uint32_t *eviction_record(const struct ct_profile *profile, uint64_t id)
{
    return &profile->evicted_sites[(id >> 32) * ct_slots_capacity(&profile->sites) >> 32];
}

/* It differs between generations, so that a reset need not clear the records. */
static uint32_t eviction_tag(uint64_t id, uint64_t generation)
{
    return (uint32_t)ct_mix(id + 2 * generation) | 1;
}

static void give_up(struct ct_profile *profile, struct ct_site_slot *slot,
                    struct ct_slot_claim claim)
{
    struct ct_site_head head;
    ct_words_load(&head, slot->key, sizeof head);
    struct ct_stored_figures *overflow =
        head.codec < CT_CODEC_LIMIT ? overflow_for(profile, &head) : NULL;
    if (overflow)
        ct_figures_move(overflow, &slot->figures);
    else
        ct_figures_clear(&slot->figures);
    if (claim.evicted_id)
        CT_STORE(*eviction_record(profile, claim.evicted_id),
                 eviction_tag(claim.evicted_id, claim.generation));
}

static CT_NOINLINE size_t create_site(struct ct_profile *profile, const struct ct_site_key *key,
                                      uint64_t id)
{
    const struct ct_site_head *head = &key->head;
    struct ct_slot_claim claim = ct_slots_claim(
        &profile->sites,
        key_word_count(head) > profile->site_key_words ? CT_LARGE_SLOT : CT_ORDINARY_SLOT, id);
    if (claim.number == CT_NO_SLOT)
        return CT_NO_SLOT;
    struct ct_site_slot *slot = slot_at(profile, claim.number);
    CT_STORE(slot->is_incomplete,
             CT_LOAD(profile->header->sites.evictions) &&
                 CT_LOAD(*eviction_record(profile, id)) == eviction_tag(id, claim.generation));
    CT_STORE(slot->stream_group, 0);
    if (claim.has_contents)
        give_up(profile, slot, claim);
    else
        ct_figures_clear(&slot->figures);
    ct_word *words = ct_words_store(slot->key, head, sizeof *head);
    words = ct_words_store(words, key->program, head->program_size);
    words = ct_words_store(words, key->labels, head->labels_size);
    ct_words_store(words, key->frames, head->depth * sizeof *key->frames);
    return ct_slots_publish(&profile->sites, claim, id);
}

/* CPU time, or for a site that is not timed a nanosecond for each byte. */
static uint64_t cost_of(double cpu_ns, double elapsed_ns, double bytes)
{
    double cost = elapsed_ns > 0 ? cpu_ns : bytes;
    return cost > 0 && cost < 1e18 ? (uint64_t)cost : 0;
}

static CT_HOT struct ct_site_status add_to_slot(struct ct_profile *profile, size_t number,
                                                uint64_t id,
                                                const struct ct_weighted_sample *sample)
{
    struct ct_stored_figures *stored = &slot_at(profile, number)->figures;
    const struct ct_figures *figures = sample->figures;
    ct_slot_add_cost(&profile->sites, number,
                     cost_of(sample->weight * (double)figures->time.cpu_ns,
                             (double)figures->time.elapsed_ns,
                             sample->weight * (double)figures->uncompressed));
    ct_figures_add(stored, sample);
    return (struct ct_site_status){ id, CT_LOAD(stored->samples),
                                    cost_of(ct_bits_double(CT_LOAD(stored->sums[CT_SUM_CPU])),
                                            ct_bits_double(CT_LOAD(stored->sums[CT_SUM_TIME])),
                                            ct_bits_double(
                                                CT_LOAD(stored->sums[CT_SUM_UNCOMPRESSED]))) };
}

struct ct_site_status ct_sites_add(struct ct_profile *profile, const struct ct_site_key *key,
                                   const struct ct_weighted_sample *sample)
{
    uint64_t id = ct_site_id(key);
    size_t number = ct_slots_find(&profile->sites, id);
    if (number == CT_NO_SLOT)
        number = create_site(profile, key, id);
    if (number != CT_NO_SLOT)
        return add_to_slot(profile, number, id, sample);
    struct ct_stored_figures *overflow = overflow_for(profile, &key->head);
    if (overflow)
        ct_figures_add(overflow, sample);
    return (struct ct_site_status){ 0 };
}

CT_HOT struct ct_site_status ct_sites_add_to(struct ct_profile *profile, uint64_t id,
                                             const struct ct_weighted_sample *sample)
{
    size_t number = ct_slots_find(&profile->sites, id);
    return number == CT_NO_SLOT ? (struct ct_site_status){ 0 }
                                : add_to_slot(profile, number, id, sample);
}

/* Both take the lowest number that either has, so that one number spreads to all linked sites. */
void ct_sites_link(struct ct_profile *profile, uint64_t id, uint64_t other_id)
{
    const uint64_t ids[] = { id, other_id };
    ct_word *groups[CT_COUNT(ids)];
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < CT_COUNT(ids); i++) {
        size_t number = ct_slots_find(&profile->sites, ids[i]);
        groups[i] = number == CT_NO_SLOT ? NULL : &slot_at(profile, number)->stream_group;
        uint64_t held = groups[i] ? CT_LOAD(*groups[i]) : 0;
        lowest = CT_MIN(lowest, held ? held : ids[i] >> (64 - STREAM_GROUP_BITS) | 1);
    }
    for (size_t i = 0; i < CT_COUNT(ids); i++)
        if (groups[i])
            CT_STORE(*groups[i], lowest);
}

void ct_sites_clear(struct ct_profile *profile)
{
    ct_slots_clear(&profile->sites);
    for (size_t i = 0; i < profile->overflow_count && CT_LOAD(profile->overflow[i].key); i++)
        ct_figures_clear(&profile->overflow[i].figures);
}

/* ---- Reading ---- */

struct ct_site_counts ct_sites_count(const struct ct_profile *profile)
{
    struct ct_site_counts counts = { 0 };
    for (size_t i = 0; i < profile->overflow_count && CT_LOAD(profile->overflow[i].key); i++)
        counts.dropped += CT_LOAD(profile->overflow[i].figures.samples);
    counts.samples = counts.dropped;
    for (size_t i = 0; i < ct_slots_capacity(&profile->sites); i++) {
        uint64_t samples =
            ct_slot_id(&profile->sites, i) ? CT_LOAD(slot_at(profile, i)->figures.samples) : 0;
        counts.samples += samples;
        counts.sites += samples > 0;
    }
    return counts;
}

static bool read_key(const struct ct_profile *profile, size_t number, struct ct_site_copy *copy)
{
    struct ct_site_head *head = &copy->head;
    const ct_word *words = ct_words_load(head, slot_at(profile, number)->key, sizeof *head);
    if (head->program_size > CT_PROGRAM_SIZE || head->labels_size > COMPTRACE_LABEL_BYTES ||
        head->depth > CT_STACK_LIMIT || head->codec >= CT_CODEC_LIMIT ||
        head->direction >= CT_DIRECTIONS || head->unwinder >= CT_UNWINDER_COUNT ||
        (ct_slot_class(&profile->sites, number) == CT_ORDINARY_SLOT &&
         key_word_count(head) > profile->site_key_words))
        return false;

    memset(copy->program, 0, sizeof copy->program);
    memset(copy->labels, 0, sizeof copy->labels);
    words = ct_words_load(copy->program, words, head->program_size);
    words = ct_words_load(copy->labels, words, head->labels_size);
    ct_words_load(copy->frames, words, head->depth * sizeof *copy->frames);
    return ct_site_id(&(struct ct_site_key){ *head, copy->program, copy->labels, copy->frames }) ==
           copy->id;
}

enum ct_site_state ct_sites_read(const struct ct_profile *profile, size_t number,
                                 struct ct_site_copy *copy)
{
    if (!(copy->id = ct_slot_id(&profile->sites, number)))
        return CT_SITE_EMPTY;
    const struct ct_site_slot *slot = slot_at(profile, number);
    enum ct_site_state state = ct_figures_read(&slot->figures, &copy->figures);
    if (state == CT_SITE_INTACT && !read_key(profile, number, copy))
        state = CT_SITE_DAMAGED;
    copy->stream_group = CT_LOAD(slot->stream_group) & ((UINT64_C(1) << STREAM_GROUP_BITS) - 1);
    copy->head.flags |= CT_LOAD(slot->is_incomplete) ? COMPTRACE_INCOMPLETE : 0;
    /* It may have been evicted or reset while we read. */
    return ct_slot_id(&profile->sites, number) == copy->id ? state : CT_SITE_EMPTY;
}
