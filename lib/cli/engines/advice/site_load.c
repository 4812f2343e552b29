#include "cli/engines/advice/site_load.h"

#include <math.h>

#include "cli/support/memory.h"

enum { LARGE_FRAME = 128 << 10, BYTES_COUNTED_PER_CALL = 256 };
/* Like data differs by no more than these factors, and in this share of its byte values. */
#define LIKE_RATIOS 1.2
#define LIKE_FRAME_SIZES 3
#define LIKE_BYTE_VALUES 0.2

bool ct_has_context_per_frame(const struct ct_site_load *load)
{
    return load->new_contexts > load->frames / 2 && load->uncompressed < LARGE_FRAME * load->frames;
}

void ct_count_byte_values(struct ct_site_load *load, const char *bytes, size_t size)
{
    /* An odd stride does not fall in step with the fields of a table. */
    size_t stride = size / BYTES_COUNTED_PER_CALL | 1;
    for (size_t i = 0; i < size; i += stride)
        load->byte_values[(uint8_t)bytes[i] * CT_BYTE_RANGES / 256] += (double)stride;
}

void ct_add_load(struct ct_site_load *sum, const struct ct_site_load *part)
{
    bool has_one_window = sum->settings.call.window_log == part->settings.call.window_log;
    if (part->uncompressed > sum->uncompressed)
        sum->settings = part->settings;
    if (!has_one_window)
        sum->settings.call.window_log = 0;
    if (part->own_bytes > sum->own_bytes)
        sum->writer = part->writer;
    sum->frames += part->frames;
    sum->new_contexts += part->new_contexts;
    sum->uncompressed += part->uncompressed;
    sum->compressed += part->compressed;
    sum->cpu_ns += part->cpu_ns;
    sum->elapsed_ns += part->elapsed_ns;
    sum->recorded_bytes += part->recorded_bytes;
    sum->recorded_frames += part->recorded_frames;
    sum->read_bytes += part->read_bytes;
    sum->read_cpu_ns += part->read_cpu_ns;
    sum->new_bytes += part->new_bytes;
    sum->own_bytes += part->own_bytes;
    sum->has_split_frames |= part->has_split_frames;
    sum->is_incomplete |= part->is_incomplete;
    sum->is_cpu_unknown |= part->is_cpu_unknown;
    for (size_t i = 0; i < CT_BYTE_RANGES; i++)
        sum->byte_values[i] += part->byte_values[i];
}

static bool have_one_setting(const struct ct_site_load *a, const struct ct_site_load *b)
{
    const struct ct_recorded_call *first = &a->settings.call, *second = &b->settings.call;
    return a->site && b->site && a->site->public.program == b->site->public.program &&
           first->codec == second->codec && first->direction == second->direction &&
           first->level == second->level && first->workers == second->workers &&
           !((first->flags ^ second->flags) & COMPTRACE_DICTIONARY) &&
           a->settings.is_one_shot == b->settings.is_one_shot &&
           ct_has_context_per_frame(a) == ct_has_context_per_frame(b);
}

static bool are_within(double factor, double a, double b)
{
    return a <= factor * b && b <= factor * a;
}

/* The share of one's bytes that would have to change to give the other's histogram. */
static double distance_of_byte_values(const struct ct_site_load *a, const struct ct_site_load *b)
{
    double total_a = 0, total_b = 0, distance = 0;
    for (size_t i = 0; i < CT_BYTE_RANGES; i++) {
        total_a += a->byte_values[i];
        total_b += b->byte_values[i];
    }
    for (size_t i = 0; i < CT_BYTE_RANGES; i++)
        distance += fabs(a->byte_values[i] / total_a - b->byte_values[i] / total_b);
    return distance / 2;
}

static bool have_like_data(const struct ct_site_load *a, const struct ct_site_load *b)
{
    return are_within(LIKE_RATIOS, a->compressed / a->uncompressed,
                      b->compressed / b->uncompressed) &&
           are_within(LIKE_FRAME_SIZES, CT_MIN(a->uncompressed / a->frames, LARGE_FRAME),
                      CT_MIN(b->uncompressed / b->frames, LARGE_FRAME)) &&
           distance_of_byte_values(a, b) <= LIKE_BYTE_VALUES;
}

static bool is_costlier(const void *load, const void *other)
{
    return ((const struct ct_site_load *)load)->cpu_ns >
           ((const struct ct_site_load *)other)->cpu_ns;
}

/* A load is compared with a group's costliest member, so that a group cannot drift. */
static struct ct_site_load *find_group(const struct ct_list *groups,
                                       const struct ct_site_load *load)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct ct_site_load *group = groups->items[i];
        const struct ct_site_load *first = group->members.items[0];
        if (have_one_setting(first, load) && have_like_data(first, load))
            return group;
    }
    return NULL;
}

struct ct_list ct_group_like_loads(struct ct_arena *arena, struct ct_list *loads)
{
    struct ct_list groups = { 0 };
    ct_list_sort(arena, loads, is_costlier);
    for (size_t i = 0; i < loads->count; i++) {
        struct ct_site_load *load = loads->items[i], *group = find_group(&groups, load);
        if (group) {
            ct_add_load(group, load);
        } else {
            group = memcpy(ct_alloc(arena, sizeof *group), load, sizeof *group);
            ct_append(arena, &groups, group);
        }
        ct_append(arena, &group->members, load);
        load->sum = group;
    }
    ct_list_sort(arena, &groups, is_costlier);
    return groups;
}
