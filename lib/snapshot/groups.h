/*
 * Adding sites up by a key. Every snapshot, summary, merge, interval, comparison and folded stack
 * is made here, so a new figure or property of a site is added in groups.c alone.
 */
#ifndef CT_SNAPSHOT_GROUPS_H
#define CT_SNAPSHOT_GROUPS_H

#include "base/arena.h"
#include "snapshot/site.h"

/* The properties that tell sites apart. */
enum ct_site_property {
    CT_SITE_CODEC = 1 << 0,
    CT_SITE_DIRECTION = 1 << 1,
    CT_SITE_LEVEL = 1 << 2,
    CT_SITE_WINDOW = 1 << 3,
    CT_SITE_WORKERS = 1 << 4,
    CT_SITE_FLAGS = 1 << 5,
    CT_SITE_PROGRAM = 1 << 6,
    CT_SITE_LABELS = 1 << 7,
    CT_SITE_STACK = 1 << 8,
    CT_SITE_UNWINDER = 1 << 9,
    CT_SITE_QUALITY = 1 << 10, /* the flags that tell how it was measured, and not what it did */
    CT_SITE_PROPERTIES = 11,
    CT_WHOLE_SITE = (1 << CT_SITE_PROPERTIES) - 1
};

#define CT_QUALITY_FLAGS ((uint32_t)(COMPTRACE_CPU_UNKNOWN | COMPTRACE_INCOMPLETE))

/* Holds interned pointers, so it compares only the sites of one snapshot. */
struct ct_site_identity {
    uintptr_t values[CT_SITE_PROPERTIES];
};

/* A key made of some properties: a set of enum ct_site_property. */
struct ct_site_identity ct_site_identity(const struct ct_site *site, unsigned properties);

enum ct_arithmetic {
    CT_ADD_SUMS,
    /* In fixed point, so that the result does not depend on the order of the sites. Slower. */
    CT_ADD_REPRODUCIBLY,
    /* For the change between two readings of one profile. No figure falls below 0. */
    CT_SUBTRACT_SUMS
};

/* Starts zeroed, but for the first three. */
struct ct_groups {
    struct ct_arena *arena;
    size_t group_size;     /* of the caller's struct, which starts with a struct ct_site */
    bool is_by_whole_site; /* so a group holds one site, from several profiles */
    struct ct_table by_key;
    struct ct_list list; /* in the order in which they were made */
};

/*
 * Adds a site to the group that has these bytes as its key. A new group is zeroed, takes the site's
 * properties, and comes last in the list. Returns the group, or NULL when out of memory.
 */
void *ct_groups_add(struct ct_groups *groups, const void *key, size_t key_size,
                    const struct ct_site *site, enum ct_arithmetic arithmetic);
/* NULL if there is no such group. */
void *ct_groups_find(const struct ct_groups *groups, const void *key, size_t key_size);
/* The groups' own copy of a group's key, followed by a NUL. */
const char *ct_group_key(const struct ct_groups *groups, const void *group);

/* Derives each group's figures, and sorts the list: costliest first. */
void ct_groups_finish(struct ct_groups *groups);

/* The same addition, for a sum that needs no key. */
void ct_site_add(struct ct_site *sum, const struct ct_site *site);

#endif
