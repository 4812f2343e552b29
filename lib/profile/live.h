/* A profile in a file that several processes map. No descriptor stays open. */
#ifndef CT_PROFILE_LIVE_H
#define CT_PROFILE_LIVE_H

#include <sys/types.h>

#include "profile/layout.h"

/* `error` is 0 or a negative errno value, and `cause` then says more. */
struct ct_live_result {
    int error;
    const char *cause;
};

struct ct_live_recipe {
    size_t size;
    mode_t mode;
    const uint64_t *options;
    size_t option_count;
    bool announces_writer; /* see writers.h */
};

/*
 * Maps the file for writing, and creates it from the recipe if it is not there. It must belong to
 * this user or to root, and not be a symbolic link. A file of version 1 is left to the older
 * processes that may still write to it, and its successor is used instead. Not reentrant.
 */
struct ct_live_result ct_live_attach(struct ct_profile *profile, const char *path,
                                     const struct ct_live_recipe *recipe);

/* The file beside one of version 1. False if the name is too long. */
bool ct_live_successor_path(char successor[PATH_MAX], const char *path);

enum { CT_VERSION_1_OPTIONS = 8 };

/* Such a view has only its header, which starts as today's does, and its size. */
static inline bool ct_live_is_version_1(const struct ct_profile *profile)
{
    return !profile->stripes;
}

/* Maps an open file of either version, whoever owns it. */
struct ct_live_result ct_live_map(struct ct_profile *profile, int fd, bool writable);

/* Checks the header of a file that has `size` bytes. */
struct ct_live_result ct_live_check(const struct ct_header *header, uint64_t size);

#endif
