#include "cli/engines/scanner/scanned_sites.h"

#include <stdio.h>

#include "base/hash.h"
#include "config/options.h"

enum { MOST_LABELS = 4 };

/* The directions that were seen at a stack, a bit for each. */
static uintptr_t *directions_at(struct ct_arena *arena, struct ct_table *table,
                                const struct ct_tally *tally)
{
    const uintptr_t key[] = { (uintptr_t)tally->program->name, (uintptr_t)tally->found.inliners,
                              ct_hash(tally->found.codec, strlen(tally->found.codec), 0),
                              /* Without a stack, only the same process tells anything. */
                              tally->depth
                                  ? ct_hash(tally->callers, tally->depth * sizeof(void *), 0)
                                  : (uintptr_t)tally->program };
    struct ct_entry *entry = ct_intern(arena, table, key, sizeof key);
    if (!entry->value)
        entry->value = ct_alloc(arena, sizeof(uintptr_t));
    return entry->value;
}

static const struct comptrace_frame *add_frame(comptrace_snapshot *snapshot, struct ct_frame frame)
{
    const struct comptrace_module *module = frame.public.module;
    if (module->path)
        frame.public.module =
            ct_snapshot_module(snapshot, module->path, module->build_id, ct_module_stamp(module));
    else
        frame = (struct ct_frame){ 0 };
    return ct_check_alloc((void *)ct_snapshot_frame(snapshot, &frame));
}

static size_t add_stack(comptrace_snapshot *snapshot, const struct ct_tally *tally,
                        const struct comptrace_frame **stack)
{
    size_t depth = 0;
    for (; tally->found.inliners && depth < tally->found.inliners->count; depth++)
        stack[depth] = add_frame(snapshot, tally->found.inliners->frames[depth]);
    for (size_t i = 0; i < tally->depth; i++) {
        const struct ct_code_point *point = tally->callers[i];
        stack[depth++] = add_frame(
            snapshot, (struct ct_frame){ .public = { .module = &point->file->module.public,
                                                     .offset = point->offset } });
    }
    return depth;
}

static void add_site(comptrace_snapshot *snapshot, const struct ct_tally *tally, unsigned direction,
                     double weight)
{
    char pid[sizeof "-2147483648"];
    snprintf(pid, sizeof pid, "%d", tally->program->pid);
    /* A thousand runs of gzip are one site, and a process that can still be attached is its own. */
    const struct comptrace_label possible[MOST_LABELS] = {
        { CT_THREAD_LABEL, tally->thread },
        { CT_PID_LABEL, tally->program->has_ended ? NULL : pid },
        { "implementation", tally->found.implementation },
        { CT_DIRECTION_LABEL, direction == CT_UNKNOWN_DIRECTION ? "unknown" : NULL }
    };
    struct comptrace_label labels[MOST_LABELS];
    const struct comptrace_frame *stack[CT_INLINE_LIMIT + CT_STACK_LIMIT];
    struct ct_site site = {
        .public = { .codec = tally->found.codec,
                    .program = tally->program->name ? tally->program->name : "",
                    .direction = direction == COMPTRACE_DECOMPRESS ? COMPTRACE_DECOMPRESS
                                                                   : COMPTRACE_COMPRESS,
                    .level = COMPTRACE_LEVEL_UNKNOWN,
                    .flags = COMPTRACE_SCANNED | (tally->is_cut ? COMPTRACE_STACK_CUT : 0),
                    .labels = labels,
                    .stack = stack,
                    .depth = add_stack(snapshot, tally, stack) },
        .unwinder = "libdw",
        .figures.samples = tally->samples
    };
    for (size_t i = 0; i < MOST_LABELS; i++)
        if (possible[i].value)
            labels[site.public.label_count++] = possible[i];
    /* The count is taken as Poisson's, which overstates the error where it is most of them. */
    double *sums = site.figures.sums;
    sums[CT_SUM_CPU] = sums[CT_SUM_SAMPLED + CT_SUM_CPU] = (double)tally->samples * weight;
    sums[CT_SUM_VARIANCE + CT_SUM_CPU] = (double)tally->samples * weight * weight;
    ct_check_alloc(ct_snapshot_add_site(snapshot, &site, CT_ADD_SUMS));
}

void ct_add_scanned_sites(comptrace_snapshot *snapshot, const struct ct_collector *collector)
{
    struct ct_arena arena = { 0 };
    struct ct_table directions = { 0 };
    for (size_t i = 0; i < collector->tallies.count; i++) {
        const struct ct_tally *tally = collector->tallies.items[i];
        if (tally->found.direction != CT_UNKNOWN_DIRECTION)
            *directions_at(&arena, &directions, tally) |= 1U << tally->found.direction;
    }
    for (size_t i = 0; i < collector->tallies.count; i++) {
        const struct ct_tally *tally = collector->tallies.items[i];
        unsigned direction = tally->found.direction;
        /* A checksum, say, is part of what the other samples of its stack were doing. */
        for (unsigned each = 0; each < CT_DIRECTIONS && direction == CT_UNKNOWN_DIRECTION; each++)
            if (*directions_at(&arena, &directions, tally) == 1U << each)
                direction = each;
        if (direction == CT_UNKNOWN_DIRECTION)
            ct_snapshot_add_note(snapshot, "A site with direction=unknown may compress or "
                                           "decompress. It is listed under compress.");
        add_site(snapshot, tally, direction, ct_sample_weight(collector));
    }
    ct_arena_free(&arena);
}
