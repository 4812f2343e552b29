#include "cli/symbols/ranges.h"

#include <string.h>

#include "cli/support/memory.h"

void ct_ranges_add(struct ct_arena *arena, struct ct_list *ranges, const void *item, size_t size)
{
    const struct ct_code_range *range = item;
    if (range->start && range->start < range->end)
        ct_append(arena, ranges, memcpy(ct_alloc(arena, size), item, size));
}

static bool comes_before(const void *first, const void *second)
{
    const struct ct_code_range *range = first, *other = second;
    return range->start != other->start ? range->start < other->start : range->rank > other->rank;
}

void ct_ranges_sort(struct ct_arena *arena, struct ct_list *ranges)
{
    ct_list_sort(arena, ranges, comes_before);
}

size_t ct_ranges_count_below(const struct ct_list *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct ct_code_range *)ranges->items[middle])->start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *ct_ranges_find(const struct ct_list *ranges, uint64_t address)
{
    size_t end = ct_ranges_count_below(ranges, address + 1);
    if (!end)
        return NULL;
    const struct ct_code_range *nearest = ranges->items[end - 1];
    for (size_t i = ct_ranges_count_below(ranges, nearest->start); i < end; i++)
        if (address < ((const struct ct_code_range *)ranges->items[i])->end)
            return ranges->items[i];
    return NULL;
}
