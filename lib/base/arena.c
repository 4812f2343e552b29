#include "base/arena.h"

#include <string.h>
#include <sys/mman.h>

#include "base/compiler.h"
#include "base/hash.h"
#include "base/os.h"

enum {
    SMALLEST_BLOCK = 64 << 10,
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = 16 << 20,
    FIRST_CAPACITY = 16
};

struct ct_arena_block {
    struct ct_arena_block *older;
    size_t size, used;
};

void *ct_arena_take(struct ct_arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    struct ct_arena_block *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t usual = block ? CT_MIN(2 * block->size, LARGEST_BLOCK) : SMALLEST_BLOCK;
        size_t block_size = CT_MAX(usual, size + sizeof *block);
        block = ct_map_private(block_size);
        if (!block) {
            arena->exhausted = true;
            return NULL;
        }
        if (block_size >= HUGE_PAGE) /* faults were a third of a large report's time */
            madvise(block, block_size, MADV_HUGEPAGE);
        *block = (struct ct_arena_block){ arena->newest, block_size, sizeof *block };
        arena->newest = block;
    }
    block->used += size;
    return (char *)block + block->used - size;
}

void ct_arena_free(struct ct_arena *arena)
{
    /* The arena itself may live in one of its blocks. */
    struct ct_arena_block *block = arena->newest;
    arena->newest = NULL;
    while (block) {
        struct ct_arena_block *older = block->older;
        munmap(block, block->size);
        block = older;
    }
}

bool ct_list_push(struct ct_arena *arena, struct ct_list *list, void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = CT_MAX(2 * list->capacity, FIRST_CAPACITY);
        void **items = ct_arena_take(arena, capacity * sizeof *items);
        if (!items)
            return false;
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return true;
}

/* A merge sort, because qsort calls malloc. */
void ct_list_sort(struct ct_arena *arena, struct ct_list *list,
                  bool (*before)(const void *, const void *))
{
    void **merged = ct_arena_take(arena, list->count * sizeof *merged);
    for (size_t run = 1; merged && run < list->count; run *= 2) {
        for (size_t start = 0; start < list->count; start += 2 * run) {
            size_t middle = CT_MIN(start + run, list->count);
            size_t end = CT_MIN(middle + run, list->count);
            /* A list is often sorted already. */
            size_t next =
                middle < end && before(list->items[middle], list->items[middle - 1]) ? middle : end;
            for (size_t left = start, right = next, out = start; out < end; out++) {
                bool take_right =
                    left == next || (right < end && before(list->items[right], list->items[left]));
                merged[out] = list->items[take_right ? right++ : left++];
            }
        }
        memcpy(list->items, merged, list->count * sizeof *merged);
    }
}

static bool grow_table(struct ct_arena *arena, struct ct_table *table)
{
    size_t capacity = CT_MAX(2 * table->capacity, FIRST_CAPACITY);
    struct ct_entry **slots = ct_arena_take(arena, capacity * sizeof(void *));
    if (!slots)
        return false;
    for (size_t old = 0; old < table->capacity; old++) {
        if (!table->slots[old])
            continue;
        size_t slot = table->slots[old]->hash & (capacity - 1);
        while (slots[slot])
            slot = (slot + 1) & (capacity - 1);
        slots[slot] = table->slots[old];
    }
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

/* The slot that holds the key, or the free one where it belongs. */
static struct ct_entry **slot_for(const struct ct_table *table, uint64_t hash, const void *key,
                                  size_t key_size)
{
    size_t slot = hash & (table->capacity - 1);
    for (const struct ct_entry *entry; (entry = table->slots[slot]);
         slot = (slot + 1) & (table->capacity - 1))
        if (entry->hash == hash && entry->key_size == key_size &&
            memcmp(entry->key, key, key_size) == 0)
            break;
    return &table->slots[slot];
}

struct ct_entry *ct_table_find(const struct ct_table *table, const void *key, size_t key_size)
{
    return table->count ? *slot_for(table, ct_hash(key, key_size, 0), key, key_size) : NULL;
}

struct ct_entry *ct_table_intern(struct ct_arena *arena, struct ct_table *table, const void *key,
                                 size_t key_size)
{
    if (2 * table->count >= table->capacity && !grow_table(arena, table))
        return NULL;
    uint64_t hash = ct_hash(key, key_size, 0);
    struct ct_entry **slot = slot_for(table, hash, key, key_size);
    if (*slot)
        return *slot;

    struct ct_entry *entry = ct_arena_take(arena, sizeof *entry + key_size + 1);
    if (!entry)
        return NULL;
    entry->hash = hash;
    entry->key_size = key_size;
    memcpy(entry->key, key, key_size);
    *slot = entry;
    table->count++;
    return entry;
}
