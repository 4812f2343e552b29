/*
 * The _init of nearly every object calls __gmon_start__ if some library exports it. That comes
 * after the object is relocated and before its constructors, so nothing in it is running yet.
 * Wrapping dlopen instead would change whose RUNPATH it searches.
 */
#include "codec/loaded_objects.h"

#include <sched.h>
#include <sys/auxv.h>

#include "base/cache.h"
#include "base/os.h"
#include "codec/patched_entries.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"
#include "loader/lookup.h"
#include "process/start.h"

static const char notifier[] = "__gmon_start__";

/* Of the process whose thread is patching, or 0. A child may inherit its parent's. */
static _Atomic pid_t patcher;
static atomic_bool has_opened;
/* The plugins that need no second look: they announce themselves, or have no copy. */
enum { SETTLED_SLOTS = 4096 };
CT_TABLE static struct ct_cache_slot settled[SETTLED_SLOTS];

/* Returns whether it has a copy. */
static bool patch(const struct link_map *map, bool is_new)
{
    struct ct_object object;
    return ct_object_at((uintptr_t)map->l_ld, &object) && map != ct_objects_libc() &&
           map->l_addr != getauxval(AT_SYSINFO_EHDR) &&
           !ct_dynamic_lookup(map, CT_SHARE_STATE_FUNCTION) && ct_patch_object(&object, is_new);
}

/* `work` runs in one thread at a time, and leaves no trace in it. */
static void exclusively(void (*work)(const struct link_map *), const struct link_map *map)
{
    uint64_t mask = ct_signals_block();
    struct ct_host_state host_state = ct_host_state_save();
    pid_t self = ct_process->pid;
    while (atomic_exchange(&patcher, self) == self)
        sched_yield();
    work(map);
    atomic_store(&patcher, 0);
    ct_host_state_restore(host_state);
    ct_signals_restore(mask);
}

/* A program that was built with -pg gets the calls that would tell us of plugins. */
static void note_other_notifier(const struct link_map *map)
{
    struct ct_object object;
    if (ct_definition(map, notifier, NULL) && ct_object_at((uintptr_t)map->l_ld, &object))
        ct_note_refusal(&object, CT_ZSTD, CT_PLUGINS_UNSEEN);
}

static void patch_all_loaded(const struct link_map *own)
{
    bool precedes_us = true;
    ct_start_patching();
    for (const struct link_map *map = ct_objects_first(); map; map = ct_objects_next(map)) {
        precedes_us &= map != own;
        if (precedes_us)
            note_other_notifier(map);
        patch(map, false);
    }
}

void ct_open_doors(void)
{
    const struct ct_profile *profile = ct_start();
    if (CT_LIKELY(CT_LOAD(has_opened)))
        return;
    if (profile && ct_process == &ct_own_process && ct_process->config.values[CT_PATCH])
        CT_STORE(ct_patches_entries, true);
    if (!atomic_exchange(&has_opened, true) && CT_LOAD(ct_patches_entries))
        exclusively(patch_all_loaded, ct_own_object().map);
}

/* Whoever loads a plugin holds the loader's lock, so the list stands still. */
CT_UNSANITIZED static void patch_plugin(const struct link_map *plugin)
{
    patch(plugin, true);
    /* An object without the usual _init tells nobody, and is met when the next one comes. */
    for (const struct link_map *map = ct_objects_last_permanent(); (map = map->l_next);) {
        uint64_t key = ct_hash(map->l_name, strlen(map->l_name), (uintptr_t)map->l_ld);
        if (!ct_cache_get(settled, SETTLED_SLOTS, key) &&
            (ct_dynamic_is_import(map, notifier) || !patch(map, false)))
            ct_cache_put(settled, SETTLED_SLOTS, key, true);
    }
}

/* libcomptrace.so otherwise waits for its constructor, or for a call. */
static bool may_patch(void)
{
    return ct_patches_by_default || ct_getenv("COMPTRACE_PATCH");
}

CT_EXPORT void ct_notice_object(void) __asm__("__gmon_start__");

void ct_notice_object(void)
{
    struct ct_object caller;
    if (!CT_LOAD(has_opened) && may_patch())
        ct_open_doors();
    if (ct_object_at(CT_CALLER(), &caller) && !ct_is_permanent(caller.map)) {
        ct_exported_names_notice(caller.map);
        if (CT_LOAD(ct_patches_entries))
            exclusively(patch_plugin, caller.map);
    }
    const struct link_map *holder;
    void (*next)(void) = (void (*)(void))ct_lookup_after_us(notifier, &holder);
    if (next)
        next();
}

__attribute__((constructor)) static void on_load(void)
{
    ct_open_doors();
}
