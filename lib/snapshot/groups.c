#include "snapshot/groups.h"

#include <string.h>

enum { MILLION = 1000000 };

typedef unsigned __int128 millionths __attribute__((aligned(8)));

/* In millionths, which is how a saved profile rounds. */
struct ct_fixed_point_sums {
    millionths sums[CT_SUM_COUNT], call_sizes[COMPTRACE_SIZE_BUCKETS],
        unsampled_variance[CT_ESTIMATES];
};

struct ct_site_identity ct_site_identity(const struct ct_site *site, unsigned properties)
{
    const struct comptrace_site *public = &site->public;
    /* In the order of enum ct_site_property. */
    struct ct_site_identity identity = {
        { (uintptr_t) public->codec, public->direction, (uint32_t) public->level,
          public->window_log, public->workers, public->flags & ~CT_QUALITY_FLAGS,
          (uintptr_t) public->program, (uintptr_t) public->labels, (uintptr_t) public->stack,
          (uintptr_t)site->unwinder, public->flags & CT_QUALITY_FLAGS }
    };
    for (unsigned unused = CT_WHOLE_SITE & ~properties; unused; unused &= unused - 1)
        identity.values[__builtin_ctz(unused)] = 0;
    return identity;
}

static uint64_t combine_counts(uint64_t count, uint64_t amount, enum ct_arithmetic arithmetic)
{
    return arithmetic == CT_SUBTRACT_SUMS ? count - CT_MIN(amount, count) : count + amount;
}

static millionths to_millionths(double amount)
{
    millionths whole = (millionths)CT_MIN(amount, 1e32);
    double fraction = CT_MIN(amount - (double)whole, 1);
    return whole * MILLION + ((uint64_t)(2 * MILLION * fraction) + 1) / 2;
}

static void add_in_fixed_point(double *sums, millionths *fixed_point, const double *amounts,
                               size_t count)
{
    const millionths most = ~(millionths)0 >> 1;
    for (size_t i = 0; i < count; i++) {
        if (!(amounts[i] > 0))
            continue;
        fixed_point[i] += to_millionths(amounts[i]);
        fixed_point[i] = CT_MIN(fixed_point[i], most);
        sums[i] = (double)((long double)fixed_point[i] / MILLION);
    }
}

/* `fixed_point` is NULL unless they are added reproducibly. */
static inline void combine_sums(double *restrict sums, millionths *fixed_point,
                                const double *restrict amounts, size_t count,
                                enum ct_arithmetic arithmetic)
{
    if (fixed_point)
        add_in_fixed_point(sums, fixed_point, amounts, count);
    else if (arithmetic == CT_SUBTRACT_SUMS)
        for (size_t i = 0; i < count; i++)
            sums[i] -= CT_MIN(amounts[i], sums[i]);
    else
        for (size_t i = 0; i < count; i++)
            sums[i] += amounts[i];
}

static void combine_figures(struct ct_site *sum, const struct ct_site_sums *amounts,
                            enum ct_arithmetic arithmetic)
{
    struct ct_fixed_point_sums *fixed = arithmetic == CT_ADD_REPRODUCIBLY ? sum->fixed_point : NULL;
    combine_sums(sum->figures.sums, fixed ? fixed->sums : NULL, amounts->sums, CT_SUM_COUNT,
                 arithmetic);
    combine_sums(sum->figures.call_sizes, fixed ? fixed->call_sizes : NULL, amounts->call_sizes,
                 COMPTRACE_SIZE_BUCKETS, arithmetic);
}

static void combine(struct ct_site *sum, const struct ct_site *site, enum ct_arithmetic arithmetic)
{
    combine_figures(sum, &site->figures, arithmetic);
    sum->figures.samples = combine_counts(sum->figures.samples, site->figures.samples, arithmetic);
    sum->call_samples = combine_counts(sum->call_samples, site->call_samples, arithmetic);
    sum->figures.signatures |= site->figures.signatures;
    sum->figures.longest_period = CT_MAX(sum->figures.longest_period, site->figures.longest_period);
    sum->partly_untimed |= site->partly_untimed;
    sum->partly_incomplete |= site->partly_incomplete;
    sum->partly_cpu |= site->partly_cpu;
    sum->partly_elapsed |= site->partly_elapsed;
    sum->partly_scanned |= site->partly_scanned;
    sum->partly_counted |= site->partly_counted;
    sum->lacks_sampled_sums |= site->lacks_sampled_sums;
    if (!sum->smallest_window_log || site->smallest_window_log < sum->smallest_window_log)
        sum->smallest_window_log = site->smallest_window_log;
    sum->largest_window_log = CT_MAX(sum->largest_window_log, site->largest_window_log);
}

/* The sites of one profile share one allowance, and different profiles each have their own. */
static void combine_allowances(struct ct_site *sum, const double variances[CT_ESTIMATES],
                               enum ct_arithmetic arithmetic, bool is_same_site)
{
    struct ct_fixed_point_sums *fixed = arithmetic == CT_ADD_REPRODUCIBLY ? sum->fixed_point : NULL;
    if (is_same_site)
        combine_sums(sum->unsampled_variance, fixed ? fixed->unsampled_variance : NULL, variances,
                     CT_ESTIMATES, arithmetic);
    for (size_t i = 0; i < CT_ESTIMATES && !is_same_site; i++)
        sum->unsampled_variance[i] = CT_MAX(sum->unsampled_variance[i], variances[i]);
}

void ct_site_add(struct ct_site *sum, const struct ct_site *site)
{
    combine(sum, site, CT_ADD_SUMS);
    combine_allowances(sum, site->unsampled_variance, CT_ADD_SUMS, false);
}

/* Most groups have only one site, so the room for this is taken when a second one comes. */
static bool switch_to_fixed_point(struct ct_arena *arena, struct ct_site *sum)
{
    sum->fixed_point = ct_arena_take(arena, sizeof *sum->fixed_point);
    const struct ct_site so_far = *sum;
    if (sum->fixed_point) {
        combine_figures(sum, &so_far.figures, CT_ADD_REPRODUCIBLY);
        combine_allowances(sum, so_far.unsampled_variance, CT_ADD_REPRODUCIBLY, true);
    }
    return sum->fixed_point;
}

/* A group is followed by a pointer to its key. */
static struct ct_site *new_group(struct ct_groups *groups, const struct ct_entry *entry,
                                 const struct ct_site *site)
{
    struct ct_site *group = ct_arena_take(groups->arena, groups->group_size + sizeof(char *));
    if (!group || !ct_list_push(groups->arena, &groups->list, group))
        return NULL;
    *(const char **)((char *)group + groups->group_size) = entry->key;
    group->public = site->public;
    group->unwinder = site->unwinder;
    return group;
}

const char *ct_group_key(const struct ct_groups *groups, const void *group)
{
    return *(const char *const *)((const char *)group + groups->group_size);
}

void *ct_groups_add(struct ct_groups *groups, const void *key, size_t key_size,
                    const struct ct_site *site, enum ct_arithmetic arithmetic)
{
    struct ct_entry *entry = ct_table_intern(groups->arena, &groups->by_key, key, key_size);
    if (!entry || groups->arena->exhausted)
        return NULL;
    struct ct_site *group = entry->value;
    if (!group)
        group = entry->value = new_group(groups, entry, site);
    else if (arithmetic == CT_ADD_REPRODUCIBLY && !group->fixed_point &&
             !switch_to_fixed_point(groups->arena, group))
        return NULL;
    if (group) {
        combine(group, site, arithmetic);
        combine_allowances(group, site->unsampled_variance, arithmetic, groups->is_by_whole_site);
    }
    return group;
}

void *ct_groups_find(const struct ct_groups *groups, const void *key, size_t key_size)
{
    const struct ct_entry *entry = ct_table_find(&groups->by_key, key, key_size);
    return entry ? entry->value : NULL;
}

void ct_groups_finish(struct ct_groups *groups)
{
    for (size_t i = 0; i < groups->list.count; i++)
        ct_site_derive(groups->list.items[i]);
    ct_list_sort(groups->arena, &groups->list, ct_site_is_costlier);
}
