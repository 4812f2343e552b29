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
};

/*
 * Maps the file for writing, and creates it from the recipe if it is not there. It must belong to
 * this user or to root, and not be a symbolic link. Not reentrant.
 */
struct ct_live_result ct_live_attach(struct ct_profile *profile, const char *path,
                                     const struct ct_live_recipe *recipe);

/* Maps an open file, whoever owns it. */
struct ct_live_result ct_live_map(struct ct_profile *profile, int fd, bool writable);

/* Checks the header of a file that has `size` bytes. */
struct ct_live_result ct_live_check(const struct ct_header *header, uint64_t size);

#endif
