#include "cli/launch/scan/descendants.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/launch/scan/tasks.h"

/* The pause after a look is this part of the time so far, and this many times its cost. */
enum { PART_OF_AGE = 20, TIMES_THE_COST = 100 };

/* What a look holds for a process that is not ours. */
static const struct ct_program stranger;

struct look {
    struct ct_descendants *descendants;
    struct ct_processes *processes;
    struct ct_arena arena;
    struct ct_table programs;
};

static const struct ct_program *program_in(const struct ct_table *look, pid_t pid)
{
    const struct ct_entry *entry = ct_table_find(look, &pid, sizeof pid);
    return entry ? entry->value : NULL;
}

static bool is_ours(const struct look *look, pid_t pid)
{
    struct ct_task task;
    for (const struct ct_program *known; pid != getpid(); pid = task.parent) {
        if ((known = program_in(&look->programs, pid)) ||
            (known = program_in(&look->descendants->last_look, pid)))
            return known != &stranger;
        if (!ct_read_task(pid, &task))
            return false;
    }
    return true;
}

static void add_sightings(struct look *look, struct ct_process *process)
{
    struct ct_descendants *descendants = look->descendants;
    const struct ct_mapping *mappings = (const struct ct_mapping *)process->mappings.bytes;
    for (size_t i = 0; i < process->mappings.size / sizeof *mappings; i++) {
        if (!mappings[i].path)
            continue;
        struct ct_sighting seen = {
            ct_program_of(look->processes, process),
            ct_mapping_at(look->processes, process, mappings[i].start)->file
        };
        const uintptr_t key[] = { (uintptr_t)seen.program->name, (uintptr_t)seen.file,
                                  seen.program->has_comptrace };
        struct ct_entry *entry =
            ct_intern(&descendants->arena, &descendants->sightings_by_key, key, sizeof key);
        if (!entry->value)
            ct_append(&descendants->arena, &descendants->sightings,
                      entry->value =
                          memcpy(ct_alloc(&descendants->arena, sizeof seen), &seen, sizeof seen));
    }
}

static void look_at(void *context, pid_t pid)
{
    struct look *look = context;
    if (pid == getpid())
        return;
    const struct ct_program *before = program_in(&look->descendants->last_look, pid);
    const struct ct_program *program = &stranger;
    if (is_ours(look, pid)) {
        struct ct_process *process = ct_process_of(look->processes, pid, pid);
        if (before)
            ct_process_refresh(look->processes, process, pid);
        program = ct_program_of(look->processes, process);
        /* At first sight it may still be loading its libraries, and ours among them. */
        if (program == before || (program->code && program->has_glibc))
            add_sightings(look, process);
    }
    ct_intern(&look->arena, &look->programs, &pid, sizeof pid)->value = (void *)program;
}

void ct_look_for_descendants(struct ct_descendants *descendants, struct ct_processes *processes)
{
    uint64_t now = ct_now_ns();
    if (now < descendants->next_look_ns)
        return;
    uint64_t cpu_before = ct_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct look look = { .descendants = descendants, .processes = processes };
    ct_visit_task_ids(0, look_at, &look);
    for (size_t i = 0; i < descendants->last_look.capacity; i++) {
        const struct ct_entry *entry = descendants->last_look.slots[i];
        if (entry && !program_in(&look.programs, *(const pid_t *)entry->key))
            ct_forget_process(processes, *(const pid_t *)entry->key);
    }
    ct_arena_free(&descendants->arena_of_last_look);
    descendants->arena_of_last_look = look.arena;
    descendants->last_look = look.programs;

    uint64_t cost = ct_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    if (!descendants->first_look_ns)
        descendants->first_look_ns = now;
    /* The first looks read every process, and a short command must not slip through. */
    uint64_t age = now - descendants->first_look_ns;
    descendants->next_look_ns = now + CT_MAX(CT_MIN(age / PART_OF_AGE, CT_NS_PER_SECOND),
                                             CT_MIN(TIMES_THE_COST * cost, age / 4));
}

void ct_descendants_free(struct ct_descendants *descendants)
{
    ct_arena_free(&descendants->arena);
    ct_arena_free(&descendants->arena_of_last_look);
}
