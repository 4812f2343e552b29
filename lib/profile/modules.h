/* The files that frames point into. A reset keeps them. */
#ifndef CT_PROFILE_MODULES_H
#define CT_PROFILE_MODULES_H

#include <limits.h>

#include "profile/layout.h"

enum { CT_NO_MODULE = 0xffff, CT_BUILD_ID_LIMIT = 64, CT_OFFSET_BITS = 48 };

static inline uint64_t ct_frame_pack(unsigned module, uint64_t offset)
{
    return (uint64_t)module << CT_OFFSET_BITS | (offset & ((UINT64_C(1) << CT_OFFSET_BITS) - 1));
}

static inline unsigned ct_frame_module(uint64_t frame)
{
    return (unsigned)(frame >> CT_OFFSET_BITS);
}

static inline uint64_t ct_frame_offset(uint64_t frame)
{
    return ct_frame_pack(0, frame);
}

/* The path comes in two parts, so that a caller with little stack need not join them. */
struct ct_module_name {
    const char *directory; /* empty, or ending in a slash */
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
};

/* Returns the module's number, or CT_NO_MODULE if there is no room. */
unsigned ct_modules_add(struct ct_profile *profile, const struct ct_module_name *name);

struct ct_module_copy {
    char path[PATH_MAX];
    uint8_t build_id[CT_BUILD_ID_LIMIT];
    size_t build_id_size;
};

/* False if there is no such module, or it is damaged. */
bool ct_modules_read(const struct ct_profile *profile, unsigned module,
                     struct ct_module_copy *copy);

#endif
