/*
 * A table of fixed-size slots in the mapping, found by a 64-bit id. Sites and modules each have
 * one.
 *
 * When it is full, a newcomer evicts a slot of low priority. A slot's priority is its cost, on top
 * of the table's floor: the highest priority that was evicted so far. So what is costly stays, and
 * what is no longer used is overtaken as the floor rises. This is the Space-Saving algorithm.
 *
 * Nobody waits for anybody, and a writer that dies holds its slot for a few seconds only.
 */
#ifndef CT_PROFILE_SLOTS_H
#define CT_PROFILE_SLOTS_H

#include <stdbool.h>

#include "base/compiler.h"

/* Most keys fit an ordinary slot. A few slots hold the longest that there can be. */
enum ct_slot_class { CT_ORDINARY_SLOT, CT_LARGE_SLOT, CT_SLOT_CLASSES };

/* The start of every slot. */
struct ct_slot {
    ct_word id; /* odd; or 0 if the slot is free; or even, the time at which a writer claimed it */
    ct_word generation;
    ct_word priority;
};

/* A table's words in the header. */
struct ct_slot_counters {
    ct_word allocation; /* 16 bits of generation, then 24 bits of used slots for each class */
    ct_word evictions;
    ct_word floors[CT_SLOT_CLASSES];
};

/* One process's view. The large slots are numbered after the ordinary ones. */
struct ct_slot_table {
    struct ct_slot_counters *counters;
    ct_word *index;
    size_t index_count;
    struct {
        char *start;
        size_t count, slot_size;
    } classes[CT_SLOT_CLASSES];
};

enum { CT_INDEX_CELLS_PER_SLOT = 2 };
#define CT_NO_SLOT SIZE_MAX

static inline size_t ct_slots_capacity(const struct ct_slot_table *table)
{
    return table->classes[CT_ORDINARY_SLOT].count + table->classes[CT_LARGE_SLOT].count;
}

static inline enum ct_slot_class ct_slot_class(const struct ct_slot_table *table, size_t number)
{
    return number < table->classes[CT_ORDINARY_SLOT].count ? CT_ORDINARY_SLOT : CT_LARGE_SLOT;
}

/* `number` is below the capacity. */
static inline struct ct_slot *ct_slot_at(const struct ct_slot_table *table, size_t number)
{
    enum ct_slot_class size_class = ct_slot_class(table, number);
    number -= size_class == CT_LARGE_SLOT ? table->classes[CT_ORDINARY_SLOT].count : 0;
    return (struct ct_slot *)(table->classes[size_class].start +
                              number * table->classes[size_class].slot_size);
}

/* The id in any slot number, or 0 if there is none. A reader checks it again after it has read. */
uint64_t ct_slot_id(const struct ct_slot_table *table, size_t number);
/* The number of the slot with this id, or CT_NO_SLOT. */
size_t ct_slots_find(const struct ct_slot_table *table, uint64_t id);

struct ct_slot_claim {
    size_t number; /* or CT_NO_SLOT */
    uint64_t stamp, generation;
    uint64_t evicted_id; /* or 0, if the slot was free or a dead writer's */
    bool has_contents; /* of this generation: what was evicted, or what a dead writer left of it */
};

/* Takes a slot for the caller to fill, and then to publish. */
struct ct_slot_claim ct_slots_claim(const struct ct_slot_table *table,
                                    enum ct_slot_class size_class, uint64_t id);
/* Returns the id's slot, which is another one if a second writer was faster, or CT_NO_SLOT. */
size_t ct_slots_publish(const struct ct_slot_table *table, struct ct_slot_claim claim, uint64_t id);

/* Adds a cost to the slot's priority, or raises it to what that cost alone would give. */
void ct_slot_add_cost(const struct ct_slot_table *table, size_t number, uint64_t cost);
void ct_slot_raise_to_cost(const struct ct_slot_table *table, size_t number, uint64_t cost);

/* Frees every slot, by starting a new generation. Writers need not stop. */
void ct_slots_clear(const struct ct_slot_table *table);

#endif
