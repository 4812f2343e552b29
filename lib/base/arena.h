/*
 * Memory that is given out in pieces and freed at once, and containers on top of it. It comes from
 * mmap, so a profile can be written at exit whatever state the host's malloc is in.
 */
#ifndef CT_BASE_ARENA_H
#define CT_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All three structs start zeroed. */
struct ct_arena {
    struct ct_arena_block *newest;
    bool exhausted; /* some request was refused */
};

struct ct_list {
    void **items;
    size_t count, capacity;
};

struct ct_table {
    struct ct_entry **slots;
    size_t count, capacity;
};

struct ct_entry {
    uint64_t hash;
    void *value; /* the caller's; NULL in a new entry */
    size_t key_size;
    _Alignas(8) char key[]; /* followed by a NUL */
};

/* Zeroed and 8-byte aligned, or NULL. */
void *ct_arena_take(struct ct_arena *arena, size_t size);
void ct_arena_free(struct ct_arena *arena);

bool ct_list_push(struct ct_arena *arena, struct ct_list *list, void *item);
/* Stable. `before` says whether its first argument must precede its second. */
void ct_list_sort(struct ct_arena *arena, struct ct_list *list,
                  bool (*before)(const void *, const void *));

/* NULL if there is no entry with these bytes as its key. */
struct ct_entry *ct_table_find(const struct ct_table *table, const void *key, size_t key_size);
/* Finds or adds the entry with these bytes as its key. NULL when out of memory. */
struct ct_entry *ct_table_intern(struct ct_arena *arena, struct ct_table *table, const void *key,
                                 size_t key_size);

#endif
