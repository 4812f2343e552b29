/* Finding what covers an address among many ranges of code. */
#ifndef CT_CLI_SYMBOLS_RANGES_H
#define CT_CLI_SYMBOLS_RANGES_H

#include "base/arena.h"

/* The first member of each item of such a list. */
struct ct_code_range {
    uint64_t start, end;
    unsigned rank; /* of those that start together, the highest wins, and then the first */
};

/* Adds a copy of the item, unless it is empty or at 0, where the linker leaves what it discarded.
 */
void ct_ranges_add(struct ct_arena *arena, struct ct_list *ranges, const void *item, size_t size);
void ct_ranges_sort(struct ct_arena *arena, struct ct_list *ranges);
/* In a sorted list: how many start below the address. */
size_t ct_ranges_count_below(const struct ct_list *ranges, uint64_t address);
/* In a sorted list: the item that starts nearest below, if it covers the address. Or NULL. */
void *ct_ranges_find(const struct ct_list *ranges, uint64_t address);

#endif
