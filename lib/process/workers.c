/*
 * One thread at a time uses a context, and with it the entries of its workers. An entry is given up
 * when its thread's clock can no longer be read, which is once the codec has ended the thread.
 */
#include "process/workers.h"

#include "process/seccomp.h"

enum { COLLECTION_INTERVAL_NS = 2000000, CLAIMED = 1 };

static size_t entries_used(void)
{
    return CT_LOAD(ct_process->workers_used);
}

static bool take_entry(struct ct_worker *entry, uintptr_t held, const void *context,
                       clockid_t clock)
{
    if (!atomic_compare_exchange_strong(&entry->context, &held, CLAIMED))
        return false;
    CT_STORE(entry->clock, clock);
    CT_STORE(entry->cpu_ns, 0);
    CT_STORE(entry->collected_ns, 0);
    atomic_store_explicit(&entry->context, (uintptr_t)context, memory_order_release);
    return true;
}

static struct ct_worker *entry_of(clockid_t clock)
{
    for (struct ct_worker *entry = ct_process->workers;
         entry < ct_process->workers + entries_used(); entry++)
        if (atomic_load(&entry->context) > CLAIMED && CT_LOAD(entry->clock) == clock)
            return entry;
    return NULL;
}

bool ct_workers_add(const void *context, pthread_t worker)
{
    clockid_t clock;
    if (pthread_getcpuclockid(worker, &clock) != 0)
        return false;
    /* The id was a dead thread's, or the other copy of the library has seen this one too. */
    struct ct_worker *same = entry_of(clock);
    if (same && take_entry(same, CT_LOAD(same->context), context, clock))
        return true;
    for (bool checks_for_dead = false;; checks_for_dead = true) {
        for (size_t i = 0; i < CT_WORKER_LIMIT; i++) {
            struct ct_worker *entry = &ct_process->workers[i];
            uintptr_t held = CT_LOAD(entry->context);
            bool is_free = !held || (checks_for_dead && held != CLAIMED &&
                                     !ct_cpu_clock_ns(CT_LOAD(entry->clock)));
            if (!is_free || !take_entry(entry, held, context, clock))
                continue;
            for (size_t used = entries_used();
                 used <= i &&
                 !atomic_compare_exchange_weak(&ct_process->workers_used, &used, i + 1);)
                continue;
            return true;
        }
        if (checks_for_dead)
            return false;
    }
}

bool ct_is_known_worker(void)
{
    clockid_t clock;
    return entries_used() && pthread_getcpuclockid(pthread_self(), &clock) == 0 && entry_of(clock);
}

bool ct_has_known_workers(const void *context)
{
    for (size_t i = 0; i < entries_used(); i++)
        if (CT_LOAD(ct_process->workers[i].context) == (uintptr_t)context)
            return true;
    return false;
}

uint64_t ct_workers_collect(const void *context, uint64_t now_ns, bool is_urgent)
{
    uint64_t collected = 0;
    for (struct ct_worker *entry = ct_process->workers;
         entry < ct_process->workers + entries_used(); entry++) {
        uintptr_t held = atomic_load_explicit(&entry->context, memory_order_acquire);
        if (held != (uintptr_t)context)
            continue;
        if (!is_urgent && now_ns - CT_LOAD(entry->collected_ns) < COLLECTION_INTERVAL_NS)
            continue;
        uint64_t cpu_ns = ct_cpu_clock_ns(CT_LOAD(entry->clock)), before = CT_LOAD(entry->cpu_ns);
        if (cpu_ns < before) { /* the thread has ended */
            atomic_compare_exchange_strong(&entry->context, &held, 0);
            continue;
        }
        collected += cpu_ns - before;
        CT_STORE(entry->cpu_ns, cpu_ns);
        CT_STORE(entry->collected_ns, now_ns);
    }
    return collected;
}

void ct_workers_forget(void)
{
    for (size_t i = 0; i < entries_used(); i++)
        CT_STORE(ct_process->workers[i].context, 0);
    CT_STORE(ct_process->workers_used, 0);
}
