#include "cli/formats/recording/supplements.h"

#include <string.h>

#include "cli/support/memory.h"

struct ct_supplement *ct_supplements_add(struct ct_supplements *supplements, uint64_t id,
                                         const void *bytes, size_t size)
{
    struct ct_entry *entry = ct_intern(&supplements->arena, &supplements->by_id, &id, sizeof id);
    if (entry->value)
        return entry->value;
    struct ct_supplement *added = ct_alloc(&supplements->arena, sizeof *added + size);
    added->id = id;
    added->size = size;
    memcpy(added->bytes, bytes, size);
    supplements->size += sizeof *added + size;
    return entry->value = added;
}

struct ct_supplement *ct_supplements_find(struct ct_supplements *supplements, uint64_t id)
{
    return id && supplements
               ? ct_intern(&supplements->arena, &supplements->by_id, &id, sizeof id)->value
               : NULL;
}
