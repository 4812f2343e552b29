#include "cli/model/merge.h"

#include <string.h>

#include "cli/input/load.h"
#include "cli/model/order.h"
#include "cli/support/memory.h"

/* What one frame of the part becomes in the sum: itself, or the functions inlined at its address.
 */
struct expansion {
    const struct comptrace_frame **frames;
    size_t count;
};

static const char *if_agreed(comptrace_snapshot *sum, const char *held, const char *other,
                             bool first)
{
    other = ct_snapshot_string(sum, other);
    return first || held == other ? other : NULL;
}

static void keep_agreed(struct ct_list *settings, const struct ct_list *others)
{
    size_t count = settings->count;
    settings->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ct_setting *setting = settings->items[i];
        const char *other = ct_setting_value(others, setting->name);
        if (other && strcmp(other, setting->value) == 0)
            settings->items[settings->count++] = settings->items[i];
    }
}

static void merge_meta(comptrace_snapshot *sum, const comptrace_snapshot *part, bool first)
{
    sum->host = if_agreed(sum, sum->host, part->host, first);
    sum->command = if_agreed(sum, sum->command, part->command, first);
    sum->cpu_ns = first || (sum->cpu_ns && part->cpu_ns) ? sum->cpu_ns + part->cpu_ns : 0;
    uint64_t end =
        CT_MAX(sum->start_unix_ns + sum->duration_ns, part->start_unix_ns + part->duration_ns);
    if (!sum->start_unix_ns || (part->start_unix_ns && part->start_unix_ns < sum->start_unix_ns))
        sum->start_unix_ns = part->start_unix_ns;
    sum->duration_ns = end - sum->start_unix_ns;
    sum->is_filtered |= part->is_filtered;
    sum->dropped_samples += part->dropped_samples;
    sum->damaged_sites += part->damaged_sites;
    ct_merge_settings(sum, part, first);
}

void ct_merge_settings(comptrace_snapshot *sum, const comptrace_snapshot *part, bool first)
{
    for (size_t i = 0; first && i < part->options.count; i++) {
        const struct ct_setting *option = part->options.items[i];
        ct_snapshot_add_option(sum, option->name, option->value, option->is_number);
    }
    for (size_t i = 0; first && i < part->tags.count; i++) {
        const struct ct_setting *tag = part->tags.items[i];
        ct_snapshot_add_tag(sum, tag->name, tag->value);
    }
    keep_agreed(&sum->options, &part->options);
    keep_agreed(&sum->tags, &part->tags);
    for (size_t i = 0; i < part->versions.count; i++) {
        const struct ct_setting *version = part->versions.items[i];
        ct_snapshot_add_version(sum, version->name, version->value);
    }
    for (size_t i = 0; i < part->notes.count; i++)
        ct_snapshot_add_note(sum, part->notes.items[i]);
}

static struct expansion expand(comptrace_snapshot *sum, comptrace_snapshot *part,
                               const struct ct_frame *frame, bool may_name,
                               struct ct_symbolizer *symbolizer)
{
    const struct comptrace_module *module = frame->public.module;
    struct ct_frame found[CT_INLINE_LIMIT];
    size_t count = 0;
    if (symbolizer && module && may_name && !frame->file && !frame->inlined)
        count = ct_symbolize(symbolizer, &frame->public, part->start_unix_ns + part->duration_ns,
                             found);
    if (!count || (frame->function && !found[0].file)) {
        found[0] = *frame;
        count = 1;
    }
    struct expansion expansion = { ct_alloc(&part->arena, count * sizeof(void *)), count };
    for (size_t i = 0; i < count; i++) {
        found[i].public.module =
            module ? ct_snapshot_module(sum, module->path, module->build_id) : NULL;
        found[i].public.offset = frame->public.offset;
        expansion.frames[i] = ct_snapshot_frame(sum, &found[i]);
    }
    return expansion;
}

static void merge_sites(comptrace_snapshot *sum, comptrace_snapshot *part,
                        struct ct_symbolizer *symbolizer)
{
    struct expansion *expansions = ct_alloc(&part->arena, part->frames.count * sizeof *expansions);
    struct ct_list stack = { 0 };
    for (size_t i = 0; i < part->sites.count; i++) {
        struct ct_site site = *(const struct ct_site *)part->sites.items[i];
        stack.count = 0;
        for (size_t depth = 0; depth < site.public.depth; depth++) {
            const struct ct_frame *frame = ct_frame_of(site.public.stack[depth]);
            /* The function that others were inlined into has been named already. */
            bool may_name = !depth || !ct_frame_of(site.public.stack[depth - 1])->inlined;
            struct expansion *expansion = &expansions[frame->index];
            if (!expansion->count)
                *expansion = expand(sum, part, frame, may_name, symbolizer);
            for (size_t k = 0; k < expansion->count; k++)
                ct_append(&part->arena, &stack, expansion->frames[k]);
        }
        site.public.stack = (const struct comptrace_frame *const *)stack.items;
        site.public.depth = stack.count;
        ct_check_alloc(ct_snapshot_add_site(sum, &site, CT_ADD_REPRODUCIBLY));
    }
}

comptrace_snapshot *ct_merge(comptrace_snapshot *sum, comptrace_snapshot *part,
                             struct ct_symbolizer *symbolizer)
{
    bool first = !sum;
    if (first)
        sum = ct_check_alloc(ct_snapshot_new());
    merge_meta(sum, part, first);
    for (size_t i = 0; i < part->totals.count; i++)
        ct_snapshot_add_total(sum, part->totals.items[i]);
    merge_sites(sum, part, symbolizer);
    ct_snapshot_free(part);
    return sum;
}

comptrace_snapshot *ct_merge_finish(comptrace_snapshot *sum, const struct ct_symbolizer *symbolizer)
{
    if (symbolizer)
        ct_symbolizer_add_notes(symbolizer, sum);
    ct_check_alloc(ct_snapshot_finish(sum) ? sum : NULL);
    ct_sort_canonically(sum);
    return sum;
}

comptrace_snapshot *ct_load_merged(char *const *paths, struct ct_symbolizer *symbolizer)
{
    comptrace_snapshot *sum = NULL;
    for (; *paths; paths++) {
        comptrace_snapshot *part = ct_load(*paths);
        if (!part) {
            ct_snapshot_free(sum);
            return NULL;
        }
        sum = ct_merge(sum, part, symbolizer);
    }
    return ct_merge_finish(sum, symbolizer);
}

struct ct_site *ct_counterpart(comptrace_snapshot *snapshot, const struct ct_site *site)
{
    struct ct_site copy = { .public = site->public, .unwinder = site->unwinder };
    const struct comptrace_frame **stack =
        ct_alloc(&snapshot->arena, site->public.depth * sizeof(void *));
    for (size_t i = 0; i < site->public.depth; i++) {
        struct ct_frame frame = *ct_frame_of(site->public.stack[i]);
        const struct comptrace_module *module = frame.public.module;
        frame.public.module =
            module ? ct_snapshot_module(snapshot, module->path, module->build_id) : NULL;
        stack[i] = ct_check_alloc((void *)ct_snapshot_frame(snapshot, &frame));
    }
    copy.public.stack = stack;
    return ct_check_alloc(ct_snapshot_add_site(snapshot, &copy, CT_ADD_SUMS));
}
