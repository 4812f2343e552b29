#include "cli/model/order.h"

#include <string.h>

#include "cli/support/memory.h"

#define UNNUMBERED SIZE_MAX

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_strings(const char *a, const char *b)
{
    return a && b && a != b ? strcmp(a, b) : compare_numbers(a != NULL, b != NULL);
}

/* The first result of a comparison that is not 0. */
#define FIRST_OF(...)                                                                              \
    first_of((const int[]){ __VA_ARGS__ }, sizeof((const int[]){ __VA_ARGS__ }) / sizeof(int))
static int first_of(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static int compare_frames(const struct ct_frame *a, const struct ct_frame *b)
{
    static const struct ct_module none;
    const struct comptrace_module *in_a = a->public.module ? a->public.module : &none.public;
    const struct comptrace_module *in_b = b->public.module ? b->public.module : &none.public;
    return FIRST_OF(
        compare_strings(in_a->path, in_b->path), compare_strings(in_a->build_id, in_b->build_id),
        compare_numbers(ct_module_stamp(in_a).unix_ms, ct_module_stamp(in_b).unix_ms),
        compare_numbers(a->public.offset, b->public.offset),
        compare_strings(a->public.language, b->public.language),
        compare_strings(a->public.function, b->public.function),
        compare_strings(a->public.file, b->public.file),
        compare_numbers(a->public.line, b->public.line), compare_numbers(a->inlined, b->inlined));
}

static bool site_is_before(const void *site, const void *other)
{
    if (ct_site_is_costlier(site, other))
        return true;
    if (ct_site_is_costlier(other, site))
        return false;
    const struct comptrace_site *a = site, *b = other;
    int order = FIRST_OF(
        compare_strings(a->algorithm, b->algorithm), compare_numbers(a->direction, b->direction),
        compare_strings(a->program, b->program), compare_numbers(a->flags, b->flags),
        compare_numbers(a->workers, b->workers),
        compare_strings(((const struct ct_site *)site)->unwinder,
                        ((const struct ct_site *)other)->unwinder),
        compare_numbers(a->label_count, b->label_count), compare_numbers(a->depth, b->depth));
    for (size_t i = 0; !order && i < a->label_count; i++)
        order = FIRST_OF(strcmp(a->labels[i].key, b->labels[i].key),
                         strcmp(a->labels[i].value, b->labels[i].value));
    for (size_t i = 0; !order && i < a->depth; i++)
        order = a->stack[i] == b->stack[i]
                    ? 0
                    : compare_frames(ct_frame_of(a->stack[i]), ct_frame_of(b->stack[i]));
    return order < 0;
}

static bool string_is_before(const void *string, const void *other)
{
    return strcmp(string, other) < 0;
}

/* The list has room, since it held the item before it was emptied. */
static void number_on_first_use(struct ct_list *list, void *item, size_t *index)
{
    if (*index == UNNUMBERED) {
        *index = list->count;
        list->items[list->count++] = item;
    }
}

void ct_sort_canonically(comptrace_snapshot *snapshot)
{
    ct_list_sort(&snapshot->arena, &snapshot->sites, site_is_before);
    ct_list_sort(&snapshot->arena, &snapshot->notes, string_is_before);
    if (snapshot->arena.exhausted)
        ct_out_of_memory();
    while (snapshot->frames.count)
        ((struct ct_frame *)snapshot->frames.items[--snapshot->frames.count])->index = UNNUMBERED;
    while (snapshot->modules.count)
        ((struct ct_module *)snapshot->modules.items[--snapshot->modules.count])->index =
            UNNUMBERED;
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct comptrace_site *site = snapshot->sites.items[i];
        for (size_t depth = 0; depth < site->depth; depth++) {
            struct ct_frame *frame = (struct ct_frame *)site->stack[depth];
            struct ct_module *module = (struct ct_module *)frame->public.module;
            number_on_first_use(&snapshot->frames, frame, &frame->index);
            if (module)
                number_on_first_use(&snapshot->modules, module, &module->index);
        }
    }
}
