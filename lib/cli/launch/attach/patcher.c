#include "cli/launch/attach/patcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "cli/support/memory.h"

enum { ROUNDS = 40, STOP_WAIT_MS = 20, REST_US = 500, SEARCHED_STACK_WORDS = 4096 };

struct patcher {
    struct ct_host *host;
    struct ct_remote_unwinder *unwinder;
    pid_t stopped;
    const struct ct_patch *patches;
    size_t count;
    struct ct_range all; /* holds every patch */
    struct ct_arena arena;
    struct ct_table by_id;
    struct ct_list tracees;
};

static struct ct_tracee *tracee_of(struct patcher *patcher, pid_t id)
{
    struct ct_entry *entry = ct_intern(&patcher->arena, &patcher->by_id, &id, sizeof id);
    if (!entry->value) {
        entry->value = ct_alloc(&patcher->arena, sizeof(struct ct_tracee));
        ct_append(&patcher->arena, &patcher->tracees, entry->value);
    }
    return entry->value;
}

/* Returns how many were not traced yet. Any of those may have started another. */
static size_t seize_all(struct patcher *patcher)
{
    struct ct_ids tasks = ct_list_tasks(patcher->host->pid);
    size_t seized = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        pid_t id = tasks.ids[i];
        struct ct_tracee *tracee = tracee_of(patcher, id);
        if (id == patcher->stopped || tracee->phase != CT_UNTRACED)
            continue;
        int error = ct_tracee_seize(tracee, patcher->host, id);
        if (error && error != -ESRCH)
            ct_explain_failed_seize(patcher->host, id, error);
        /* One that has just ended may have hidden the next from the listing. */
        seized += !error || (error == -ESRCH && id != patcher->host->pid);
    }
    free(tasks.ids);
    return seized;
}

bool ct_is_inside_patch(const struct ct_patch *patches, size_t count, uintptr_t address)
{
    for (size_t i = 0; i < count; i++)
        if (address - patches[i].address - 1 < patches[i].size - 1)
            return true;
    return false;
}

static bool is_inside_patch(const struct patcher *patcher, uintptr_t address)
{
    return ct_range_holds(patcher->all, address) &&
           ct_is_inside_patch(patcher->patches, patcher->count, address);
}

/* A signal's handler returns to where the thread was, and that address is on the stack. */
static bool may_return_into_patch(const struct patcher *patcher, uintptr_t sp)
{
    uintptr_t words[SEARCHED_STACK_WORDS];
    const struct ct_mapping *stack = ct_host_mapping_at(patcher->host, sp);
    size_t size =
        stack ? CT_MIN(stack->range.start + stack->range.size - sp, sizeof words) : sizeof words;
    ssize_t got = pread(patcher->host->memory, words, size, (off_t)(sp & ~(uintptr_t)7));
    for (ssize_t i = 0; i < got / (ssize_t)sizeof *words; i++)
        if (is_inside_patch(patcher, words[i]))
            return true;
    return false;
}

static bool is_out_of_the_way(const struct patcher *patcher, const struct ct_tracee *tracee)
{
    /* In an uninterruptible sleep, as for vfork. It will stop before it runs any code. */
    struct ct_sleep sleep;
    if (tracee->phase == CT_TRACEE_RUNNING)
        return ct_read_sleep(tracee->id, &sleep) && !is_inside_patch(patcher, sleep.pc) &&
               !may_return_into_patch(patcher, sleep.sp);
    if (is_inside_patch(patcher, ct_machine_pc(&tracee->state)))
        return false;
    if (!may_return_into_patch(patcher, ct_machine_sp(&tracee->state)))
        return true;
    /* The word may be left over from a handler that returned long ago. */
    struct ct_remote_stack stack;
    ct_unwind_tracee(patcher->unwinder, tracee, &stack);
    return stack.is_whole && !stack.crosses_signal;
}

static bool stop_all(struct patcher *patcher, uint64_t deadline_ns)
{
    while (seize_all(patcher)) {
        if (patcher->host->failure[0] || ct_now_ns() > deadline_ns + CT_NS_PER_SECOND)
            return false;
        for (size_t i = 0; i < patcher->tracees.count; i++)
            ct_tracee_await(patcher->tracees.items[i], deadline_ns);
    }
    for (size_t i = 0; i < patcher->tracees.count; i++) {
        struct ct_tracee *tracee = patcher->tracees.items[i];
        ct_tracee_await(tracee, deadline_ns);
        if (tracee->phase != CT_UNTRACED && !is_out_of_the_way(patcher, tracee))
            return false;
    }
    return !patcher->host->failure[0];
}

static void release_all(struct patcher *patcher)
{
    for (size_t i = 0; i < patcher->tracees.count; i++) {
        ct_tracee_await(patcher->tracees.items[i], 0);
        ct_tracee_release(patcher->tracees.items[i]);
    }
}

/* Each is whole by itself. The loader may have bound an import's slot since it was read. */
static bool write_all(const struct patcher *patcher)
{
    for (const struct ct_patch *patch = patcher->patches; patch < patcher->patches + patcher->count;
         patch++) {
        const struct ct_mapping *mapping = ct_host_mapping_at(patcher->host, patch->address);
        uint8_t now[CT_LARGEST_PATCH];
        if (!ct_host_read(patcher->host, patch->address, now, patch->size) ||
            (mapping && mapping->is_executable && memcmp(now, patch->original, patch->size) != 0) ||
            !ct_host_write(patcher->host, patch->address, patch->bytes, patch->size))
            return ct_host_fail(patcher->host,
                                "its code has changed meanwhile, or cannot be written");
    }
    return true;
}

bool ct_write_patches(struct ct_host *host, struct ct_remote_unwinder *unwinder, pid_t stopped,
                      const struct ct_patch *patches, size_t count)
{
    struct patcher patcher = {
        .host = host, .unwinder = unwinder, .stopped = stopped, .patches = patches, .count = count
    };
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        if (!patches[i].size || patches[i].size > CT_LARGEST_PATCH)
            return ct_host_fail(host, "the library in it asks for a patch that makes no sense");
        low = CT_MIN(low, patches[i].address);
        high = CT_MAX(high, patches[i].address + patches[i].size);
    }
    patcher.all = (struct ct_range){ low, high - low };
    bool is_written = false;
    for (uint64_t round = 1; round <= ROUNDS && !is_written && !host->failure[0]; round++) {
        is_written = stop_all(&patcher, ct_now_ns() + round * STOP_WAIT_MS * CT_NS_PER_MS) &&
                     write_all(&patcher);
        release_all(&patcher);
        /* On a busy machine, the thread that was in the way needs a while to run at all. */
        if (!is_written)
            usleep((useconds_t)round * REST_US);
    }
    ct_arena_free(&patcher.arena);
    return is_written || ct_host_fail(host, CT_THREAD_STAYED);
}
