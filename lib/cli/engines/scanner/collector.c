#include "cli/engines/scanner/collector.h"

enum { PENDING_LIMIT = 16 << 20 };

/* Its bytes up to the stack's depth are a key, so it has no padding. */
struct stack_key {
    const struct ct_program *program;
    const char *thread;
    uint32_t is_in_kernel;
    uint32_t is_cut;
    struct ct_code_point *points[CT_STACK_LIMIT];
};

struct tally_key {
    const void *program, *thread, *codec, *implementation, *file, *inliners;
    uint16_t direction, is_cut, is_whole_program, is_inferred;
    struct ct_code_point *callers[CT_STACK_LIMIT];
};

static void add_to_tally(struct ct_collector *collector, const struct stack_key *stack,
                         size_t depth, uint64_t samples)
{
    struct ct_attribution found =
        ct_attribute(stack->program, stack->points, depth, stack->is_in_kernel, samples);
    if (!found.codec)
        return;
    depth -= found.first_caller;
    struct tally_key key = { .program = stack->program,
                             .thread = stack->thread,
                             .codec = found.codec,
                             .implementation = found.implementation,
                             .file = found.file,
                             .inliners = found.inliners,
                             .direction = (uint16_t)found.direction,
                             .is_cut = stack->is_cut && !found.is_whole_program,
                             .is_whole_program = found.is_whole_program,
                             .is_inferred = found.is_inferred };
    memcpy(key.callers, stack->points + found.first_caller, depth * sizeof(void *));
    struct ct_entry *entry =
        ct_intern(&collector->arena, &collector->tallies_by_key, &key,
                  offsetof(struct tally_key, callers) + depth * sizeof(void *));
    struct ct_tally *tally = entry->value;
    if (!tally) {
        tally = entry->value = ct_alloc(&collector->arena, sizeof *tally);
        *tally = (struct ct_tally){ .program = stack->program,
                                    .thread = stack->thread,
                                    .found = found,
                                    .is_cut = key.is_cut,
                                    .depth = depth,
                                    .callers = ((const struct tally_key *)entry->key)->callers };
        ct_append(&collector->arena, &collector->tallies, tally);
    }
    tally->found.reach = CT_MIN(tally->found.reach, found.reach);
    tally->samples += samples;
}

static void attribute_pending(struct ct_collector *collector)
{
    ct_understand_points(&collector->attributor, &collector->processes.files);
    for (size_t i = 0; i < collector->pending.list.count; i++) {
        const struct ct_entry *entry = collector->pending.list.items[i];
        add_to_tally(collector, (const struct stack_key *)entry->key,
                     (entry->key_size - offsetof(struct stack_key, points)) / sizeof(void *),
                     (uintptr_t)entry->value);
    }
    ct_arena_free(&collector->pending.arena);
    memset(&collector->pending, 0, sizeof collector->pending);
}

static void add_sample(struct ct_collector *collector, const struct ct_cpu_sample *sample)
{
    struct ct_processes *processes = &collector->processes;
    collector->samples++;
    /* A process outside our pid namespace has no id. */
    if (!sample->pc || sample->pid <= 0 || sample->thread <= 0)
        return;
    struct ct_process *process = ct_process_of(processes, sample->pid, sample->thread);
    struct ct_sampled_stack stack;
    ct_walk_sample(processes, process, sample, &stack);
    struct stack_key key;
    key.program = ct_program_of(processes, process);
    key.thread = ct_thread_name_of(processes, sample->thread, key.program->name);
    key.is_in_kernel = sample->is_in_kernel;
    key.is_cut = stack.is_cut;
    memcpy(key.points, stack.points, stack.depth * sizeof(void *));
    size_t size = offsetof(struct stack_key, points) + stack.depth * sizeof(void *);
    struct ct_entry *entry =
        ct_intern(&collector->pending.arena, &collector->pending.by_stack, &key, size);
    if (!entry->value) {
        ct_append(&collector->pending.arena, &collector->pending.list, entry);
        collector->pending.size += sizeof *entry + size;
    }
    entry->value = (void *)((uintptr_t)entry->value + 1);
}

static void read_record(void *context, const struct perf_event_header *record)
{
    struct ct_collector *collector = context;
    if (record->type == PERF_RECORD_SAMPLE) {
        struct ct_cpu_sample sample = ct_parse_sample(record);
        add_sample(collector, &sample);
        return;
    }
    if (record->type == PERF_RECORD_LOST) /* its count follows an id */
        collector->lost_records += ((const uint64_t *)(record + 1))[1];
    ct_processes_update(&collector->processes, record);
}

void ct_collect(struct ct_collector *collector)
{
    ct_rings_read(&collector->events.rings, read_record, collector);
    if (collector->pending.size > PENDING_LIMIT)
        attribute_pending(collector);
}

void ct_collector_finish(struct ct_collector *collector, bool watched_whole_cpus)
{
    struct ct_event_counts counts = ct_events_stop(&collector->events);
    ct_collect(collector);
    ct_find_ended_processes(&collector->processes);
    /* A record of a loss is written only when another follows it. */
    collector->lost_records = CT_MAX(collector->lost_records, counts.lost_records);
    /* A CPU's clock runs while it is idle too, but then gives no samples. */
    uint64_t busy_ns =
        (collector->samples + collector->lost_records) * collector->events.plan.period_ns;
    collector->cpu_ns = watched_whole_cpus ? CT_MIN(busy_ns, counts.cpu_ns) : counts.cpu_ns;
    attribute_pending(collector);
}

double ct_sample_weight(const struct ct_collector *collector)
{
    double period = (double)collector->events.plan.period_ns, samples = (double)collector->samples;
    if (!collector->lost_records || !collector->samples)
        return period;
    /* Not all that was lost need have been samples. */
    double all_ns = (samples + (double)collector->lost_records) * period;
    return CT_MAX(CT_MIN(all_ns, (double)collector->cpu_ns) / samples, period);
}

void ct_collector_free(struct ct_collector *collector)
{
    ct_events_close(&collector->events);
    ct_attributor_free(&collector->attributor, &collector->processes.files);
    ct_processes_free(&collector->processes);
    ct_arena_free(&collector->pending.arena);
    ct_arena_free(&collector->arena);
}
