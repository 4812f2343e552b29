/*
 * The index is open-addressed. A cell holds 16 bits of generation, 24 of the id, and 24 of the
 * slot's number plus one. Eviction leaves it alone: it is free again once its slot has another id.
 */
#include "profile/slots.h"

#include "base/clock.h"
#include "base/hash.h"

enum { PROBE_LIMIT = 64, RETRY_LIMIT = 1000, CANDIDATES = 16, FIELD_BITS = 24 };
enum { GENERATION_SHIFT = 2 * FIELD_BITS, FIELD_MASK = (1 << FIELD_BITS) - 1 };

/* A claim that is older than this is taken to be a dead writer's. */
#define CLAIM_TIMEOUT_NS (10 * CT_NS_PER_SECOND)

static uint64_t generation_of(const struct ct_slot_table *table)
{
    return CT_LOAD(table->counters->allocation) >> GENERATION_SHIFT;
}

static size_t used_in(uint64_t allocation, enum ct_slot_class size_class)
{
    return allocation >> size_class * FIELD_BITS & FIELD_MASK;
}

static size_t first_of(const struct ct_slot_table *table, enum ct_slot_class size_class)
{
    return size_class == CT_LARGE_SLOT ? table->classes[CT_ORDINARY_SLOT].count : 0;
}

CT_HOT uint64_t ct_slot_id(const struct ct_slot_table *table, size_t number)
{
    uint64_t allocation = CT_LOAD(table->counters->allocation);
    enum ct_slot_class size_class = ct_slot_class(table, number);
    /* An unused slot is not read, which would make its page resident. */
    if (number >= ct_slots_capacity(table) ||
        number - first_of(table, size_class) >= used_in(allocation, size_class))
        return 0;
    const struct ct_slot *slot = ct_slot_at(table, number);
    /* Acquire, both: the generation is stored after the old id is gone, and the id last of all. */
    uint64_t generation = atomic_load_explicit(&slot->generation, memory_order_acquire);
    uint64_t id = atomic_load_explicit(&slot->id, memory_order_acquire);
    return id & 1 && generation == allocation >> GENERATION_SHIFT ? id : 0;
}

static uint64_t cell_for(uint64_t generation, uint64_t id, size_t number)
{
    return generation << GENERATION_SHIFT | (id >> 1 & FIELD_MASK) << FIELD_BITS | (number + 1);
}

static size_t number_in(uint64_t cell)
{
    return (cell & FIELD_MASK) - 1;
}

static ct_word *probe_at(const struct ct_slot_table *table, uint64_t id, size_t probe)
{
    size_t position = ((id >> 32) * table->index_count >> 32) + probe;
    return &table->index[position < table->index_count ? position : position % table->index_count];
}

CT_HOT size_t ct_slots_find(const struct ct_slot_table *table, uint64_t id)
{
    uint64_t generation = generation_of(table);
    for (size_t probe = 0; id && probe < PROBE_LIMIT; probe++) {
        uint64_t cell = atomic_load_explicit(probe_at(table, id, probe), memory_order_acquire);
        if (!cell || cell >> GENERATION_SHIFT != generation)
            break;
        size_t number = number_in(cell);
        if (cell == cell_for(generation, id, number) && ct_slot_id(table, number) == id)
            return number;
    }
    return CT_NO_SLOT;
}

static bool is_claimed(uint64_t held, uint64_t now)
{
    return held && !(held & 1) && now - held + CLAIM_TIMEOUT_NS < 2 * CLAIM_TIMEOUT_NS;
}

/* A writer that found the table full may have been faster, or one from before a reset slower. */
static bool stamp_unused(const struct ct_slot_table *table, const struct ct_slot_claim *claim)
{
    ct_word *id = &ct_slot_at(table, claim->number)->id;
    uint64_t held = 0;
    return atomic_compare_exchange_strong(id, &held, claim->stamp) ||
           (!is_claimed(held, claim->stamp) && !ct_slot_id(table, claim->number) &&
            atomic_compare_exchange_strong(id, &held, claim->stamp));
}

static bool take_unused(const struct ct_slot_table *table, enum ct_slot_class size_class,
                        struct ct_slot_claim *claim)
{
    uint64_t allocation = CT_LOAD(table->counters->allocation);
    for (int attempt = 0; attempt < RETRY_LIMIT; attempt++) {
        claim->generation = allocation >> GENERATION_SHIFT;
        if (used_in(allocation, size_class) >= table->classes[size_class].count)
            break;
        if (atomic_compare_exchange_strong(&table->counters->allocation, &allocation,
                                           allocation + (UINT64_C(1) << size_class * FIELD_BITS))) {
            claim->number = first_of(table, size_class) + used_in(allocation, size_class);
            if (stamp_unused(table, claim))
                return true;
        }
    }
    return false;
}

/* The lowest priority among a few slots is nearly as good as the lowest of all. */
static bool evict(const struct ct_slot_table *table, enum ct_slot_class size_class, uint64_t id,
                  struct ct_slot_claim *claim)
{
    size_t count = table->classes[size_class].count, victim = CT_NO_SLOT;
    uint64_t seed = ct_mix2(id, CT_ADD(table->counters->evictions, 1));
    uint64_t lowest = UINT64_MAX, victim_id = 0;
    for (size_t i = 0; i < CT_MIN(count, CANDIDATES); i++) {
        size_t number =
            first_of(table, size_class) + (count > CANDIDATES ? ct_mix(seed + i) % count : i);
        const struct ct_slot *slot = ct_slot_at(table, number);
        uint64_t held = CT_LOAD(slot->id);
        uint64_t priority = ct_slot_id(table, number) ? CT_LOAD(slot->priority) : 0;
        if (!is_claimed(held, claim->stamp) && priority <= lowest) {
            lowest = priority;
            victim = number;
            victim_id = held;
        }
    }
    if (victim == CT_NO_SLOT)
        return false;
    struct ct_slot *slot = ct_slot_at(table, victim);
    bool is_current = ct_slot_id(table, victim);
    if (!atomic_compare_exchange_strong(&slot->id, &victim_id, claim->stamp))
        return false;
    if (is_current && lowest > CT_LOAD(table->counters->floors[size_class]))
        CT_STORE(table->counters->floors[size_class], lowest);
    claim->number = victim;
    claim->evicted_id = is_current ? victim_id : 0;
    claim->has_contents = CT_LOAD(slot->generation) == claim->generation;
    return true;
}

struct ct_slot_claim ct_slots_claim(const struct ct_slot_table *table,
                                    enum ct_slot_class size_class, uint64_t id)
{
    struct ct_slot_claim claim = { .number = CT_NO_SLOT, .stamp = (ct_now_ns() | 3) - 1 };
    for (int attempt = 0; attempt < CANDIDATES; attempt++) {
        if (take_unused(table, size_class, &claim) || evict(table, size_class, id, &claim)) {
            struct ct_slot *slot = ct_slot_at(table, claim.number);
            CT_STORE(slot->priority, CT_LOAD(table->counters->floors[size_class]));
            break;
        }
    }
    return claim;
}

size_t ct_slots_publish(const struct ct_slot_table *table, struct ct_slot_claim claim, uint64_t id)
{
    struct ct_slot *slot = ct_slot_at(table, claim.number);
    atomic_store_explicit(&slot->generation, claim.generation, memory_order_release);
    if (!atomic_compare_exchange_strong(&slot->id, &claim.stamp, id))
        return CT_NO_SLOT;
    size_t result = CT_NO_SLOT;
    for (size_t probe = 0, attempt = 0; probe < PROBE_LIMIT && attempt < RETRY_LIMIT; attempt++) {
        ct_word *place = probe_at(table, id, probe);
        uint64_t cell = atomic_load_explicit(place, memory_order_acquire);
        uint64_t held = ct_slot_id(table, number_in(cell));
        if (generation_of(table) != claim.generation)
            return CT_NO_SLOT;
        if (!held || cell != cell_for(claim.generation, held, number_in(cell))) {
            /* Whether we win or lose, the next turn looks at the same cell again. */
            atomic_compare_exchange_strong(place, &cell,
                                           cell_for(claim.generation, id, claim.number));
        } else if (held == id) {
            result = number_in(cell);
            break;
        } else {
            probe++;
        }
    }
    if (result != claim.number)
        atomic_compare_exchange_strong(&slot->id, &id, 0);
    return result;
}

static uint64_t floor_of(const struct ct_slot_table *table, size_t number)
{
    return CT_LOAD(table->counters->floors[ct_slot_class(table, number)]);
}

/* Neither is a locked add: a priority that misses an update still ranks well enough. */
CT_HOT void ct_slot_add_cost(const struct ct_slot_table *table, size_t number, uint64_t cost)
{
    ct_word *priority = &ct_slot_at(table, number)->priority;
    uint64_t held = CT_LOAD(*priority), floor = floor_of(table, number);
    CT_STORE(*priority, CT_MAX(held, floor) + cost);
}

void ct_slot_raise_to_cost(const struct ct_slot_table *table, size_t number, uint64_t cost)
{
    ct_word *priority = &ct_slot_at(table, number)->priority;
    uint64_t wanted = floor_of(table, number) + cost;
    if (CT_LOAD(*priority) < wanted)
        CT_STORE(*priority, wanted);
}

void ct_slots_clear(const struct ct_slot_table *table)
{
    atomic_store(&table->counters->allocation, (generation_of(table) + 1) << GENERATION_SHIFT);
    CT_STORE(table->counters->evictions, 0);
    for (enum ct_slot_class size_class = 0; size_class < CT_SLOT_CLASSES; size_class++)
        CT_STORE(table->counters->floors[size_class], 0);
}
