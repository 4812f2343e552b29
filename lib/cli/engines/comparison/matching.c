#include "cli/engines/comparison/matching.h"

#include <math.h>

#include "base/hash.h"
#include "cli/engines/comparison/stack_distance.h"
#include "cli/support/memory.h"

/* Comparing each with each is slow, so only the costliest are. */
enum { MAX_CANDIDATES = 200, MAX_STACKS_OF_ROW = 4 };
/* Distances of work are logarithms of quotients. */
#define SAME_WORK 0.1
#define LIKE_WORK 0.4
#define TRIFLE 0.02
#define OTHER_SETTING 0.3
#define CLEAR_LEAD (0.75 * CT_MISSING_FRAME)

/* The subjects that are in one row so far. */
struct group {
    struct ct_list members; /* the costliest first */
    struct ct_work work[CT_SIDES];
};

struct matcher {
    struct ct_runs *runs;
    struct ct_arena arena;
    const char *programs[CT_SIDES]; /* one program's two names, or NULL */
    double total_bytes[CT_DIRECTIONS][CT_SIDES];
};

/* The groups of one direction, program and labels. No site is followed out of these. */
struct bucket {
    struct ct_list only[CT_SIDES], both;
    const double *total_bytes;
};

static struct ct_subject *leader(const struct group *group)
{
    return group->members.items[0];
}

static void add_work(struct ct_work *sum, const struct ct_work *work, double factor)
{
    sum->is_present |= work->is_present;
    sum->calls += factor * work->calls;
    sum->bytes += factor * work->bytes;
    sum->compressed_bytes += factor * work->compressed_bytes;
    sum->time_ns += factor * work->time_ns;
}

static bool is_costlier(const void *subject, const void *other)
{
    const struct ct_subject *a = subject, *b = other;
    return a->work[CT_OLD].time_ns + a->work[CT_NEW].time_ns >
           b->work[CT_OLD].time_ns + b->work[CT_NEW].time_ns;
}

/* The value under a key, which is zeroed memory at first. It is then added to `list`. */
static void *value_for(struct matcher *matcher, struct ct_table *table, uint64_t key, size_t size,
                       struct ct_list *list)
{
    struct ct_entry *entry = ct_intern(&matcher->arena, table, &key, sizeof key);
    if (!entry->value) {
        entry->value = ct_alloc(&matcher->arena, size);
        ct_append(&matcher->arena, list, entry->value);
    }
    return entry->value;
}

/* Their work is that of a mean run. */
static struct ct_list find_groups(struct matcher *matcher)
{
    struct ct_table by_row = { 0 };
    struct ct_list groups = { 0 };
    for (size_t i = 0; i < matcher->runs->sites.count; i++) {
        struct ct_subject *site = matcher->runs->sites.items[i];
        if (site->is_overflow)
            continue;
        struct group *group =
            value_for(matcher, &by_row, (uintptr_t)ct_row_subject(site), sizeof *group, &groups);
        ct_append(&matcher->arena, &group->members, site);
        for (int side = 0; side < CT_SIDES; side++)
            add_work(&group->work[side], &site->work[side],
                     1 / (double)matcher->runs->counts[side]);
    }
    return groups;
}

/* CT_SIDES if it is on both. */
static enum ct_side only_side(const struct ct_work work[CT_SIDES])
{
    return !work[CT_NEW].is_present ? CT_OLD : !work[CT_OLD].is_present ? CT_NEW : CT_SIDES;
}

/* If just one program is gone and just one has come, they are taken for two builds of one. */
static void find_renamed_program(struct matcher *matcher)
{
    struct program {
        const char *name;
        struct ct_work work[CT_SIDES];
    };
    struct ct_table by_name = { 0 };
    struct ct_list programs = { 0 };
    for (size_t i = 0; i < matcher->runs->sites.count; i++) {
        const struct ct_subject *site = matcher->runs->sites.items[i];
        if (site->is_overflow)
            continue;
        struct program *program = value_for(matcher, &by_name, (uintptr_t)site->caller->program,
                                            sizeof *program, &programs);
        program->name = site->caller->program;
        for (int side = 0; side < CT_SIDES; side++)
            add_work(&program->work[side], &site->work[side], 1);
    }
    size_t counts[CT_SIDES + 1] = { 0 };
    for (size_t i = 0; i < programs.count; i++) {
        const struct program *program = programs.items[i];
        enum ct_side side = only_side(program->work);
        counts[side]++;
        if (side != CT_SIDES)
            matcher->programs[side] = program->name;
    }
    if (counts[CT_OLD] != 1 || counts[CT_NEW] != 1)
        matcher->programs[CT_OLD] = NULL;
}

static uint64_t bucket_key(const struct matcher *matcher, const struct ct_subject *site)
{
    const char *program = site->caller->program;
    if (program == matcher->programs[CT_OLD])
        program = matcher->programs[CT_NEW];
    return ct_mix2(ct_mix2((uintptr_t)program, (uintptr_t)site->caller->labels), site->direction);
}

/* One build, read with and without its symbols or its debug information. */
static void join_by_address(struct matcher *matcher)
{
    struct ct_table by_address = { 0 };
    for (size_t i = 0; i < matcher->runs->sites.count; i++) {
        struct ct_subject *site = matcher->runs->sites.items[i];
        for (size_t slot = 0; slot < site->addresses.capacity; slot++) {
            const struct ct_entry *address = site->addresses.slots[slot];
            if (!address)
                continue;
            const uint64_t key[] = { bucket_key(matcher, site), (uintptr_t)site->codec,
                                     address->hash };
            struct ct_entry *entry = ct_intern(&matcher->arena, &by_address, key, sizeof key);
            struct ct_subject *first = entry->value;
            if (!first)
                entry->value = site;
            else if (first->caller->named_frames != site->caller->named_frames)
                ct_join_subjects(first, site, CT_BY_ADDRESS);
        }
    }
}

/* What must be equal beside the functions' names. */
enum { SAME_CODEC = 1, SAME_OFFSETS = 2 };

static uint64_t caller_key(const struct matcher *matcher, const struct ct_subject *site, int equal)
{
    const struct ct_caller *caller = site->caller;
    uint64_t key =
        ct_mix2(bucket_key(matcher, site), equal & SAME_CODEC ? (uintptr_t)site->codec : 0);
    bool has_offsets = equal & SAME_OFFSETS && *caller->offsets;
    for (size_t i = 0; i < caller->depth; i++) {
        const struct ct_lasting_frame *frame = &caller->frames[i];
        if (!frame->is_unnamed)
            key = ct_mix2(key, (uintptr_t)frame->name);
        else if (has_offsets)
            key = ct_mix2(key, ct_mix2(frame->build, frame->offset));
    }
    return ct_mix2(key, *caller->offsets != 0);
}

/* Of the groups that one side lacks, joins those that have a caller in common with the other side.
 */
static void join_by_caller(struct matcher *matcher, int equal, enum ct_match match)
{
    struct ct_list groups = find_groups(matcher), callers = { 0 };
    struct ct_table by_key = { 0 };
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = groups.items[i];
        enum ct_side side = only_side(group->work);
        for (size_t j = 0; j < group->members.count && side != CT_SIDES; j++) {
            struct ct_subject *site = group->members.items[j];
            struct ct_list *sides = value_for(matcher, &by_key, caller_key(matcher, site, equal),
                                              CT_SIDES * sizeof *sides, &callers);
            ct_append(&matcher->arena, &sides[side], site);
        }
    }
    for (size_t i = 0; i < callers.count; i++) {
        const struct ct_list *sides = callers.items[i];
        for (int side = 0; side < CT_SIDES && sides[CT_OLD].count && sides[CT_NEW].count; side++)
            for (size_t j = 0; j < sides[side].count; j++)
                ct_join_subjects(sides[!side].items[0], sides[side].items[j], match);
    }
}

/* A scan has no bytes, and so nothing that speaks against a match. */
static double log_distance(double a, double b)
{
    return a > 0 && b > 0 ? fabs(log(a / b)) : 0;
}

static double call_size_distance(const struct ct_work work[CT_SIDES])
{
    return log_distance(work[CT_OLD].bytes * work[CT_NEW].calls,
                        work[CT_NEW].bytes * work[CT_OLD].calls);
}

static double share_distance(const struct bucket *bucket, const struct ct_work work[CT_SIDES])
{
    return log_distance(work[CT_OLD].bytes * bucket->total_bytes[CT_NEW],
                        work[CT_NEW].bytes * bucket->total_bytes[CT_OLD]);
}

/* A longer run keeps a site's share of the bytes, and a change elsewhere keeps their number. */
static double bytes_distance(const struct bucket *bucket, const struct ct_work work[CT_SIDES])
{
    return fmin(log_distance(work[CT_OLD].bytes, work[CT_NEW].bytes), share_distance(bucket, work));
}

static bool is_like_work(const struct bucket *bucket, const struct ct_work work[CT_SIDES])
{
    return fmin(bytes_distance(bucket, work), call_size_distance(work)) < LIKE_WORK;
}

static double setting_distance(const struct group *old, const struct group *new)
{
    const struct ct_work *a = &old->work[CT_OLD], *b = &new->work[CT_NEW];
    if (leader(old)->codec != leader(new)->codec)
        return 2 * OTHER_SETTING;
    if (leader(old)->levels[CT_OLD] != leader(new)->levels[CT_NEW])
        return OTHER_SETTING;
    return fmin(log_distance(a->bytes * b->compressed_bytes, b->bytes * a->compressed_bytes),
                OTHER_SETTING);
}

static double stack_distance(const struct group *a, const struct group *b, bool has_same_bytes)
{
    double distance = INFINITY;
    for (size_t i = 0; i < CT_MIN(a->members.count, MAX_STACKS_OF_ROW); i++)
        for (size_t j = 0; j < CT_MIN(b->members.count, MAX_STACKS_OF_ROW); j++)
            distance = fmin(distance, ct_stack_distance(a->members.items[i], b->members.items[j],
                                                        has_same_bytes));
    return distance;
}

static void join_groups(const struct group *a, const struct group *b)
{
    bool is_stripped = *leader(a)->caller->offsets || *leader(b)->caller->offsets;
    ct_join_subjects(leader(a), leader(b), is_stripped ? CT_BY_WORK : CT_BY_SIMILAR_STACK);
}

/* An old group and a new one that may be one site. */
struct pair {
    double distance;
    double lead; /* by which any rival must be worse, for this pair to be the clear choice */
    bool is_alike_in_all; /* in bytes and in the size of calls; a sum of sites may be in one */
};

struct candidate {
    const struct group *group;
    bool is_paired;
    struct candidate *linked; /* leads to the one that has the work of all that are linked */
    struct ct_work linked_work[CT_SIDES];
};

struct candidates {
    size_t counts[CT_SIDES];
    struct candidate sides[CT_SIDES][MAX_CANDIDATES];
    struct pair pairs[MAX_CANDIDATES][MAX_CANDIDATES];
};

static const struct pair *pair_of(const struct candidates *all, int side, size_t own, size_t other)
{
    return side == CT_OLD ? &all->pairs[own][other] : &all->pairs[other][own];
}

static void measure_pairs(struct candidates *all, const struct bucket *bucket)
{
    for (int side = 0; side < CT_SIDES; side++) {
        all->counts[side] = CT_MIN(bucket->only[side].count, MAX_CANDIDATES);
        for (size_t i = 0; i < all->counts[side]; i++) {
            const struct group *group = bucket->only[side].items[i];
            all->sides[side][i] = (struct candidate){ .group = group };
            all->sides[side][i].linked_work[side] = group->work[side];
        }
    }
    for (size_t i = 0; i < all->counts[CT_OLD]; i++) {
        for (size_t j = 0; j < all->counts[CT_NEW]; j++) {
            const struct group *old = all->sides[CT_OLD][i].group,
                               *new = all->sides[CT_NEW][j].group;
            const struct ct_work work[] = { old->work[CT_OLD], new->work[CT_NEW] };
            double bytes = bytes_distance(bucket, work), doubt = bytes + call_size_distance(work);
            bool has_same_bytes =
                bytes < SAME_WORK && work[CT_OLD].bytes > 0 && work[CT_NEW].bytes > 0;
            all->pairs[i][j] = (struct pair){ stack_distance(old, new, has_same_bytes) + doubt +
                                                  setting_distance(old, new),
                                              CLEAR_LEAD + doubt / 2,
                                              fmax(bytes, call_size_distance(work)) < LIKE_WORK };
        }
    }
}

/* Lists the unpaired candidates of the other side that are about as near as the nearest. */
static size_t find_nearest(const struct candidates *all, int side, size_t own,
                           size_t nearest[MAX_CANDIDATES])
{
    struct pair best = { .distance = INFINITY };
    for (size_t i = 0; i < all->counts[!side]; i++)
        if (!all->sides[!side][i].is_paired && pair_of(all, side, own, i)->distance < best.distance)
            best = *pair_of(all, side, own, i);
    size_t count = 0;
    for (size_t i = 0; i < all->counts[!side]; i++)
        if (!all->sides[!side][i].is_paired &&
            pair_of(all, side, own, i)->distance < best.distance + best.lead)
            nearest[count++] = i;
    return count;
}

/* Joins those that are each other's clear choice. That may make other choices clear. */
static bool join_clear_pairs(struct candidates *all)
{
    bool has_joined = false;
    size_t news[MAX_CANDIDATES], olds[MAX_CANDIDATES];
    for (size_t i = 0; i < all->counts[CT_OLD]; i++) {
        struct candidate *old = &all->sides[CT_OLD][i];
        if (old->is_paired || find_nearest(all, CT_OLD, i, news) != 1 ||
            find_nearest(all, CT_NEW, news[0], olds) != 1 || olds[0] != i ||
            !all->pairs[i][news[0]].is_alike_in_all)
            continue;
        struct candidate *new = &all->sides[CT_NEW][news[0]];
        join_groups(old->group, new->group);
        has_joined = old->is_paired = new->is_paired = true;
    }
    return has_joined;
}

static struct candidate *last_linked(struct candidate *candidate)
{
    while (candidate->linked)
        candidate = candidate->linked;
    return candidate;
}

static void link_candidates(struct candidate *one, struct candidate *other)
{
    one = last_linked(one);
    other = last_linked(other);
    for (int side = 0; side < CT_SIDES && one != other; side++) {
        other->linked = one;
        add_work(&one->linked_work[side], &other->linked_work[side], 1);
    }
}

/* Sites that were inlined into one function, or stripped ones that look the same. */
static void join_unclear_candidates(struct candidates *all, const struct bucket *bucket)
{
    size_t nearest[MAX_CANDIDATES];
    for (int side = 0; side < CT_SIDES; side++) {
        for (size_t i = 0; i < all->counts[side]; i++) {
            size_t count = all->sides[side][i].is_paired ? 0 : find_nearest(all, side, i, nearest);
            for (size_t j = 0; j < count; j++)
                link_candidates(&all->sides[!side][nearest[j]], &all->sides[side][i]);
        }
    }
    for (int side = 0; side < CT_SIDES; side++) {
        for (size_t i = 0; i < all->counts[side]; i++) {
            struct candidate *candidate = &all->sides[side][i], *last = last_linked(candidate);
            if (is_like_work(bucket, last->linked_work))
                join_groups(last->group, candidate->group);
        }
    }
}

/* Whether `work` is what a row lacks on that side, so that it must have gone there. */
static bool explains_gap(const struct bucket *bucket, const struct group *row,
                         const struct ct_work *work, enum ct_side side)
{
    const struct ct_work *before = row->work;
    struct ct_work after[] = { before[CT_OLD], before[CT_NEW] };
    if (work->bytes < TRIFLE * before[side].bytes)
        return false;
    add_work(&after[side], work, 1);
    double size_before = call_size_distance(before), size_after = call_size_distance(after);
    /* A row that was itself followed to another stack needs less proof. */
    bool has_other_stack = ct_row_subject(leader(row))->match >= CT_BY_SIMILAR_STACK;
    return (work->bytes > 0 && before[!side].bytes - before[side].bytes > 0.75 * work->bytes) ||
           (size_before > SAME_WORK && size_after < size_before / 4) ||
           (has_other_stack && share_distance(bucket, after) < share_distance(bucket, before));
}

/* A site may have been inlined into one that was there, or changed to a codec that was in use. */
static void join_to_rows(const struct bucket *bucket, enum ct_side side)
{
    for (size_t i = 0; i < CT_MIN(bucket->only[side].count, MAX_CANDIDATES); i++) {
        const struct group *group = bucket->only[side].items[i];
        struct group *nearest = NULL;
        double least = INFINITY;
        for (size_t j = 0; j < CT_MIN(bucket->both.count, MAX_CANDIDATES); j++) {
            struct group *row = bucket->both.items[j];
            double distance = explains_gap(bucket, row, &group->work[side], side)
                                  ? stack_distance(row, group, false)
                                  : INFINITY;
            if (distance < least) {
                least = distance;
                nearest = row;
            }
        }
        if (nearest) {
            join_groups(nearest, group);
            add_work(&nearest->work[side], &group->work[side], 1);
        }
    }
}

static struct ct_list find_buckets(struct matcher *matcher)
{
    struct ct_list groups = find_groups(matcher), buckets = { 0 };
    struct ct_table by_key = { 0 };
    for (size_t i = 0; i < groups.count; i++) {
        struct group *group = groups.items[i];
        struct bucket *bucket = value_for(matcher, &by_key, bucket_key(matcher, leader(group)),
                                          sizeof *bucket, &buckets);
        bucket->total_bytes = matcher->total_bytes[leader(group)->direction];
        enum ct_side side = only_side(group->work);
        ct_append(&matcher->arena, side == CT_SIDES ? &bucket->both : &bucket->only[side], group);
    }
    return buckets;
}

static void join_by_likeness(struct matcher *matcher)
{
    struct candidates *all = ct_alloc(&matcher->arena, sizeof *all);
    struct ct_list buckets = find_buckets(matcher);
    for (size_t i = 0; i < buckets.count; i++) {
        measure_pairs(all, buckets.items[i]);
        while (join_clear_pairs(all))
            continue;
        join_unclear_candidates(all, buckets.items[i]);
    }
    buckets = find_buckets(matcher);
    for (size_t i = 0; i < buckets.count; i++)
        for (enum ct_side side = 0; side < CT_SIDES; side++)
            join_to_rows(buckets.items[i], side);
}

void ct_match_sites(struct ct_runs *runs)
{
    struct matcher matcher = { .runs = runs };
    ct_list_sort(&runs->arena, &runs->sites, is_costlier);
    for (size_t i = 0; i < runs->sites.count; i++) {
        const struct ct_subject *site = runs->sites.items[i];
        for (int side = 0; side < CT_SIDES; side++)
            matcher.total_bytes[site->direction][side] +=
                site->work[side].bytes / (double)runs->counts[side];
    }
    find_renamed_program(&matcher);
    join_by_address(&matcher);
    join_by_caller(&matcher, SAME_CODEC | SAME_OFFSETS, CT_BY_NAME);
    join_by_caller(&matcher, SAME_OFFSETS, CT_BY_NAME);
    join_by_likeness(&matcher);
    /* What is left of a stripped file's sites is compared as one. */
    join_by_caller(&matcher, SAME_CODEC, CT_BY_WORK);
    ct_arena_free(&matcher.arena);
}
