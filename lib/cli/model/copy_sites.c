#include "cli/model/copy_sites.h"

#include <string.h>

#include "cli/support/memory.h"
#include "cli/symbols/v8.h"

/* What one frame becomes: itself, all the functions that are inlined at its address, or nothing. */
struct copied_frame {
    const struct comptrace_frame **frames;
    size_t count;
    bool is_done;
};

struct copier {
    comptrace_snapshot *to;
    struct ct_symbolizer *symbolizer;
    uint64_t profile_end_unix_ns;
    struct ct_arena arena;
    struct copied_frame *copied; /* by the index of the original, so that each is copied once */
    struct ct_list stack;
};

static const struct comptrace_frame *copy_frame(comptrace_snapshot *to, struct ct_frame frame)
{
    const struct comptrace_module *module = frame.public.module;
    /* A stamp is there to find names by, and would keep other machines' sites apart. */
    bool needs_stamp = module && !frame.public.function && !frame.public.file;
    struct ct_file_stamp stamp =
        needs_stamp ? ct_module_stamp(module) : (struct ct_file_stamp){ 0 };
    frame.public.module =
        module ? ct_snapshot_module(to, module->path, module->build_id, stamp) : NULL;
    return ct_check_alloc((void *)ct_snapshot_frame(to, &frame));
}

struct ct_site *ct_copy_site(comptrace_snapshot *to, const struct ct_site *site,
                             enum ct_arithmetic arithmetic)
{
    const struct comptrace_frame **stack =
        ct_alloc(&to->arena, site->public.depth * sizeof(void *));
    for (size_t i = 0; i < site->public.depth; i++)
        stack[i] = copy_frame(to, *ct_frame_of(site->public.stack[i]));
    struct ct_site copy = *site;
    copy.public.stack = stack;
    return ct_check_alloc(ct_snapshot_add_site(to, &copy, arithmetic));
}

static struct copied_frame symbolize_and_copy(struct copier *copier,
                                              const struct comptrace_site *site, size_t depth)
{
    const struct ct_frame *frame = ct_frame_of(site->stack[depth]);
    /* The frame that follows an inlined one was symbolized together with it. */
    bool follows_inlined = depth && ct_frame_of(site->stack[depth - 1])->inlined;
    struct ct_frame named[CT_INLINE_LIMIT];
    size_t count = copier->symbolizer && !follows_inlined
                       ? ct_symbolize(copier->symbolizer, frame, copier->profile_end_unix_ns, named)
                       : 0;
    if (!count)
        named[count++] = *frame;
    enum ct_v8_role role = copier->symbolizer ? ct_v8_role_of(&named[0].public) : CT_V8_NONE;
    if (role == CT_V8_INTERPRETER) {
        named[0] = (struct ct_frame){ 0 };
        ct_snapshot_add_note(copier->to, CT_V8_ADVICE);
    }
    count -= role == CT_V8_GLUE;
    struct copied_frame copied = { ct_alloc(&copier->arena, count * sizeof(void *)), count, true };
    for (size_t i = 0; i < count; i++)
        copied.frames[i] = copy_frame(copier->to, named[i]);
    return copied;
}

/* How many unknown frames follow each other depends on what a JIT has inlined, so one is kept. */
static void push_frame(struct copier *copier, const struct comptrace_frame *frame)
{
    struct ct_list *stack = &copier->stack;
    bool is_unknown = !frame->module && !frame->function && !frame->file;
    if (!copier->symbolizer || !is_unknown || !stack->count ||
        stack->items[stack->count - 1] != frame)
        ct_append(&copier->arena, stack, frame);
}

/* Leaves the copy in `copier->stack`. */
static void copy_stack(struct copier *copier, const struct comptrace_site *site)
{
    copier->stack.count = 0;
    for (size_t depth = 0; depth < site->depth; depth++) {
        struct copied_frame *copied = &copier->copied[ct_frame_of(site->stack[depth])->index];
        if (!copied->is_done)
            *copied = symbolize_and_copy(copier, site, depth);
        for (size_t i = 0; i < copied->count; i++)
            push_frame(copier, copied->frames[i]);
    }
}

void ct_copy_sites(comptrace_snapshot *to, const comptrace_snapshot *from,
                   struct ct_symbolizer *symbolizer, enum ct_arithmetic arithmetic,
                   struct ct_list *copies)
{
    struct copier copier = { .to = to,
                             .symbolizer = symbolizer,
                             .profile_end_unix_ns = from->start_unix_ns + from->duration_ns };
    if (symbolizer && !ct_symbolizer_prepare(symbolizer, from))
        ct_snapshot_add_note(
            to, "Generated code has no names, since its /tmp/perf-PID.map is missing or "
                "was not written by the process. Use --sysroot, or --debug-dir with a copy.");
    copier.copied = ct_alloc(&copier.arena, from->frames.count * sizeof *copier.copied);
    for (size_t i = 0; i < from->sites.count; i++) {
        struct ct_site site = *(const struct ct_site *)from->sites.items[i];
        copy_stack(&copier, &site.public);
        site.public.stack = (const struct comptrace_frame *const *)copier.stack.items;
        site.public.depth = copier.stack.count;
        struct ct_copied_site copy = { site.public.id, ct_check_alloc(ct_snapshot_add_site(
                                                           to, &site, arithmetic)) };
        if (copies)
            ct_append(&to->arena, copies,
                      memcpy(ct_alloc(&to->arena, sizeof copy), &copy, sizeof copy));
    }
    ct_arena_free(&copier.arena);
}
