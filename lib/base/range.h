#ifndef CT_BASE_RANGE_H
#define CT_BASE_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct ct_range {
    uintptr_t start, size;
};

static inline bool ct_range_holds(struct ct_range range, uintptr_t address)
{
    return address - range.start < range.size;
}

#endif
