/*
 * The _init of nearly every object calls __gmon_start__ if some library exports it. That comes
 * after the object is relocated and before its constructors, so nothing in it is running yet.
 * Wrapping dlopen instead would change whose RUNPATH it searches.
 */
#include "codec/loaded_objects.h"

#include <errno.h>
#include <sched.h>
#include <sys/auxv.h>

#include "base/cache.h"
#include "base/os.h"
#include "codec/late_imports.h"
#include "codec/patched_entries.h"
#include "codec/zstd_hooks.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"
#include "loader/lookup.h"
#include "loader/patching/loaded_file.h"
#include "process/start.h"
#include "stack/java/jvm.h"

/* Of the process whose thread is patching, or 0. A child may inherit its parent's. */
static _Atomic pid_t patcher;
static atomic_bool has_opened;
/* The plugins that need no second look: they announce themselves, or have no copy. */
enum { SETTLED_SLOTS = 4096 };
CT_TABLE static struct ct_cache_slot settled[SETTLED_SLOTS];

static bool may_hold_copy(const struct link_map *map, struct ct_object *object)
{
    return ct_object_at((uintptr_t)map->l_ld, object) && map != ct_objects_libc() &&
           map->l_addr != getauxval(AT_SYSINFO_EHDR) &&
           !ct_dynamic_lookup(map, CT_SHARE_STATE_FUNCTION);
}

static enum ct_patch_outcome patch(const struct link_map *map, enum ct_patch_time time)
{
    struct ct_object object;
    return may_hold_copy(map, &object) ? ct_patch_object(&object, time) : CT_HAS_NO_COPY;
}

/* `work` runs in one thread at a time, and leaves no trace in it. Does nothing if another is in. */
static bool try_exclusively(void (*work)(const struct link_map *), const struct link_map *map)
{
    pid_t self = ct_process->pid;
    uint64_t mask = ct_signals_block();
    if (atomic_exchange(&patcher, self) == self) {
        ct_signals_restore(mask);
        return false;
    }
    struct ct_host_state host_state = ct_host_state_save();
    /* This adds nothing but to tell a host's ThreadSanitizer, which does not see our atomics. */
    static pthread_mutex_t order = PTHREAD_MUTEX_INITIALIZER;
    bool is_locked = pthread_mutex_trylock(&order) == 0;
    work(map);
    if (is_locked)
        pthread_mutex_unlock(&order);
    atomic_store(&patcher, 0);
    ct_host_state_restore(host_state);
    ct_signals_restore(mask);
    return true;
}

static void exclusively(void (*work)(const struct link_map *), const struct link_map *map)
{
    while (!try_exclusively(work, map))
        sched_yield();
}

static void patch_all_loaded(const struct link_map *own)
{
    const struct link_map *notified = ct_first_notified();
    ct_set_debug_folders(ct_getenv(CT_DEBUG_FOLDERS_VARIABLE));
    if (notified && notified != own)
        ct_note_file(notified, CT_PLUGINS_UNSEEN);
    for (const struct link_map *map = ct_objects_first(); map; map = ct_objects_next(map))
        patch(map, CT_WHILE_IN_USE);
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

/*
 * A plugin without the usual _init tells nobody, and is met when the next one comes, or at exit.
 * That is in time only if it has come along with `newcomer`, which it then follows in the list.
 */
CT_UNSANITIZED static void meet_silent_plugins(const struct link_map *newcomer)
{
    bool is_late = true;
    for (const struct link_map *map = ct_objects_last_permanent(); (map = map->l_next);) {
        uint64_t key = ct_hash(map->l_name, strlen(map->l_name), (uintptr_t)map->l_ld);
        struct ct_object object;
        is_late &= map != newcomer;
        if (ct_cache_get(settled, SETTLED_SLOTS, key) ||
            !ct_object_at((uintptr_t)map->l_ld, &object))
            continue;
        enum ct_patch_outcome outcome = map == newcomer || ct_announces_itself(&object)
                                            ? CT_HAS_NO_COPY
                                            : patch(map, CT_WHILE_IN_USE);
        if (outcome == CT_HAS_NO_COPY)
            ct_cache_put(settled, SETTLED_SLOTS, key, true);
        else if (outcome == CT_HAS_COPY && is_late)
            ct_note_file(map, CT_MET_LATE);
    }
}

/* As for the CPU clock, a request for a filter waits until this is over. */
static void bind_imports(const struct link_map *plugin, bool has_copy)
{
    struct ct_object object;
    atomic_fetch_add(&ct_process->optional_calls, 1);
    if (!atomic_load(&ct_process->installed_filters) && may_hold_copy(plugin, &object) &&
        !ct_bind_late_imports(&object, has_copy)) {
        ct_process->sees_new_filters = false;
        ct_process->may_have_unseen_filter = true;
    }
    atomic_fetch_sub(&ct_process->optional_calls, 1);
}

/* Whoever loads a plugin holds the loader's lock, so the list stands still. */
static void patch_plugin(const struct link_map *plugin)
{
    if (!ct_lease_is_held())
        return; /* until the next attach */
    bool has_copy = patch(plugin, CT_BEFORE_FIRST_USE) != CT_HAS_NO_COPY;
    if (ct_process->attach)
        bind_imports(plugin, has_copy);
    meet_silent_plugins(plugin);
}

/* ---- A process that is running ---- */

/* Of the one attach that is under way. */
static struct {
    struct ct_arena arena;
    struct ct_list patches;
    const char *debug_folders;
    ct_patch_writer *write;
    void *context;
    int result;
    bool is_done;
} attaching;

static void prepare_object(const struct link_map *map)
{
    struct ct_object object;
    if (!may_hold_copy(map, &object))
        return;
    ct_patch_object(&object, CT_WHILE_ATTACHING);
    bool has_copy = ct_list_patches(&object, &attaching.arena, &attaching.patches);
    ct_list_late_imports(&object, has_copy, &attaching.arena, &attaching.patches);
}

static void prepare_permanent_objects(const struct link_map *last)
{
    const struct link_map *notified = ct_first_notified();
    if (notified)
        ct_note_file(notified, CT_PLUGINS_UNSEEN);
    ct_set_debug_folders(attaching.debug_folders);
    for (const struct link_map *map = last; map; map = map->l_prev) {
        /* A child would keep the descriptor of the file that is being read. */
        bool holds_forks = ct_fork_gate_enter_in_turn();
        prepare_object(map);
        if (holds_forks)
            ct_fork_gate_leave();
    }
}

static void prepare_plugins_and_write(const struct link_map *last_permanent)
{
    for (const struct link_map *map = last_permanent; (map = ct_objects_next(map));)
        prepare_object(map);
    size_t count = attaching.patches.count;
    struct ct_patch *patches = ct_arena_take(&attaching.arena, (count + 1) * sizeof *patches);
    for (size_t i = 0; patches && i < count; i++)
        patches[i] = *(const struct ct_patch *)attaching.patches.items[i];
    attaching.result =
        attaching.arena.exhausted ? -ENOMEM : attaching.write(patches, count, attaching.context);
}

/* The loader's list stands still during this callback. A thread that is patching may want it. */
static int try_with_list_held(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)first, (void)size, (void)unused;
    attaching.is_done = try_exclusively(prepare_plugins_and_write, ct_objects_last_permanent());
    return 1;
}

int ct_patch_running_process(const char *debug_folders, ct_patch_writer *write, void *context)
{
    attaching = (__typeof__(attaching)){
        .debug_folders = debug_folders, .write = write, .context = context, .result = -EAGAIN
    };
    CT_STORE(ct_patches_entries, true);
    exclusively(prepare_permanent_objects, ct_objects_last_permanent());
    /* A child would inherit the lock on the list. */
    while (!attaching.is_done && ct_fork_gate_enter_in_turn()) {
        dl_iterate_phdr(try_with_list_held, NULL);
        ct_fork_gate_leave();
        if (!attaching.is_done)
            sched_yield();
    }
    ct_arena_free(&attaching.arena);
    return attaching.result;
}

/* ---- The loader's calls ---- */

/* libcomptrace.so otherwise waits for its constructor, or for a call. */
static bool may_patch(void)
{
    return ct_patches_by_default || ct_getenv("COMPTRACE_PATCH");
}

CT_EXPORT void ct_notice_object(void) __asm__(CT_LOAD_NOTIFIER);

void ct_notice_object(void)
{
    struct ct_object caller;
    if (!CT_LOAD(has_opened) && may_patch())
        ct_open_doors();
    if (ct_object_at(CT_CALLER(), &caller) && !ct_is_permanent(caller.map)) {
        ct_exported_names_notice(caller.map);
        ct_zstd_hooks_notice_plugin();
        ct_jvm_notice(caller.map);
        if (CT_LOAD(ct_patches_entries))
            exclusively(patch_plugin, caller.map);
    }
    const struct link_map *holder;
    void (*next)(void) = (void (*)(void))ct_lookup_after_us(CT_LOAD_NOTIFIER, &holder);
    if (next)
        next();
}

__attribute__((constructor)) static void on_load(void)
{
    ct_open_doors();
}

static void look_a_last_time(void *unused)
{
    (void)unused;
    /* Only tried: a thread that is patching may be waiting for the list that we hold. */
    try_exclusively(meet_silent_plugins, NULL);
}

__attribute__((destructor)) static void on_exit_of_host(void)
{
    if (CT_LOAD(ct_patches_entries) && ct_lease_is_held() && ct_objects_last_permanent()->l_next &&
        !atomic_load(&ct_process->installed_filters))
        ct_with_objects_held(look_a_last_time, NULL);
}
