/*
 * What stack frames point into: files, and the functions of other languages. A frame in a function
 * has its line for an offset.
 */
#ifndef CT_PROFILE_MODULES_H
#define CT_PROFILE_MODULES_H

#include "profile/layout.h"
#include "stack/language.h"

enum { CT_NO_MODULE = 0xffff, CT_OFFSET_BITS = 48 };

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

/*
 * Stands in for a build ID, to tell whether a file is still the one that the process had. For a
 * binary, the time is that of its last change. For a perf map, it is the start of the process.
 */
struct ct_file_stamp {
    uint64_t unix_ms; /* 0 if there is no stamp */
    uint64_t owner;
};

/* No file has this time. It marks a binary that had changed before the process could stamp it. */
enum { CT_CHANGED_SINCE_START = 1 };

/* Generated code has its JIT's list of names for a module, and its address for an offset. */
#define CT_PERF_MAP_PREFIX "/tmp/perf-"
#define CT_PERF_MAP_SUFFIX ".map"

/* The path comes in two parts, so that a caller with little stack need not join them. */
struct ct_module_name {
    const char *directory; /* empty, or ending in a slash */
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    struct ct_file_stamp stamp; /* only without a build ID */
};

/* The same in every process. 0 for a name that is too long. */
uint64_t ct_module_id(const struct ct_module_name *name);
/* Both return the module's number, or CT_NO_MODULE. A number is reused after an eviction. */
unsigned ct_modules_find(const struct ct_profile *profile, uint64_t id);
unsigned ct_modules_add(struct ct_profile *profile, const struct ct_module_name *name);

struct ct_held_module {
    uint64_t id;
    unsigned number; /* or CT_NO_MODULE */
};

/* Names that are too long for an ordinary slot are shortened, and then show "..." there. */
struct ct_held_module ct_modules_add_function(struct ct_profile *profile,
                                              const struct ct_language_frame *frame);

/* Ranks the modules of a stack at least as high as a site of this cost. */
void ct_modules_keep(struct ct_profile *profile, const uint64_t *frames, size_t depth,
                     uint64_t cost);

struct ct_module_copy {
    uint64_t id;
    const char *language, *function; /* NULL for a file; `path` is a function's source file */
    char path[PATH_MAX];
    uint8_t build_id[CT_BUILD_ID_LIMIT];
    size_t build_id_size;
    struct ct_file_stamp stamp;
};

/* False if there is no such module, or it is damaged. */
bool ct_modules_read(const struct ct_profile *profile, unsigned module,
                     struct ct_module_copy *copy);

#endif
