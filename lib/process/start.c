#include "process/start.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/snapshot.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/os.h"
#include "base/warning.h"
#include "call/recording.h"
#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/identify.h"
#include "loader/object_path.h"
#include "process/second_copy.h"
#include "profile/live.h"
#include "profile/ring.h"
#include "stack/alternate_stack.h"
#include "stack/libunwind.h"
#include "stack/walk.h"

_Static_assert((int)CT_DEPTH_LIMIT <= CT_STACK_LIMIT && (int)CT_SHARED_OPTIONS <= CT_OPTION_SLOTS,
               "the options fit the profile");

const ct_word ct_always_on = 1;
static const ct_word always_off = 0;
static struct ct_process own_process;

struct ct_process *ct_process = &own_process;
CT_THREAD_LOCAL struct ct_thread ct_own_thread;
uintptr_t ct_thread_shift;
struct ct_range ct_own_code;
bool ct_may_be_unloaded;
ct_gate ct_enabled = &ct_always_on;
_Atomic pid_t ct_start_state;

void ct_current_options(const struct ct_profile *profile, uint64_t values[CT_SHARED_OPTIONS])
{
    ct_profile_options(profile, values, CT_SHARED_OPTIONS);
    ct_options_settle(values);
}

void ct_load_unwinder(const struct ct_profile *profile)
{
    /* Each reload of a plugin would use up another of the process's few namespaces. */
    if (ct_may_be_unloaded)
        return;
    uint64_t options[CT_SHARED_OPTIONS];
    ct_current_options(profile, options);
    /* A live profile can be switched on from outside, when it would be too late to load. */
    if (options[CT_UNWINDER] == CT_USE_LIBUNWIND && (options[CT_ENABLED] || profile->is_live))
        ct_libunwind_load();
}

/* Unless we come first, calls go straight to the codec, and only zstd's hooks tell of them. */
static void note_search_order(struct ct_profile *profile)
{
    const struct link_map *own = ct_own_object().map;
    if (!ct_is_shared_library || !own)
        return;
    for (const struct link_map *map = ct_objects_first(); map && map != own;
         map = ct_objects_next(map)) {
        for (unsigned row = 0; row < CT_CODEC_ROWS; row++)
            if (!ct_is_main_program(map) && ct_is_codec_library(map, ct_codecs[row].number))
                ct_profile_note(profile, ct_codecs[row].number, CT_NOTE_CODEC_FIRST);
        if (ct_dynamic_lookup(map, "ZSTD_trace_compress_begin") &&
            !ct_is_our_definition(map, "ZSTD_trace_compress_begin"))
            ct_profile_note(profile, CT_ZSTD, CT_NOTE_HOST_HOOKS);
    }
}

int ct_replace_profile(const char **cause)
{
    const struct ct_config *config = &ct_process->config;
    struct ct_live_recipe recipe = { config->values[CT_MEMORY], 0600, config->values,
                                     CT_SHARED_OPTIONS };
    struct ct_live_result result = { -ENOMEM, "out of memory" };
    struct ct_profile *profile = ct_map_private(sizeof *profile);
    if (profile && config->live[0])
        result = ct_live_attach(profile, config->live, &recipe);
    else if (profile)
        result.error = ct_profile_create(profile, recipe.size, recipe.options, recipe.option_count);
    if (result.error) {
        if (profile)
            munmap(profile, sizeof *profile);
        *cause = result.cause;
        return result.error;
    }
    note_search_order(profile);
    struct ct_profile *old = atomic_exchange(&ct_process->profile, profile);
    atomic_store(ct_process->gate, &profile->header->options[CT_ENABLED]);
    /* Sends the wrappers and threads that still look at the old one down the full path. */
    if (old)
        ct_profile_set_option(old, CT_ENABLED, true);
    return 0;
}

void ct_reset(struct ct_profile *profile)
{
    CT_STORE(ct_process->cpu_ns_at_reset, ct_clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    ct_profile_reset(profile);
}

/* Named in LD_PRELOAD, or loaded with the program ahead of all that the program asks for. */
static bool is_preloaded(void)
{
    const struct link_map *own = ct_own_object().map;
    const char *preloads = ct_getenv("LD_PRELOAD");
    if (!ct_is_shared_library || !own)
        return false;
    if (preloads && strstr(preloads, ct_base_name(own->l_name)))
        return true;
    const struct link_map *program = ct_objects_first();
    struct ct_needed needed = ct_dynamic_needed(program);
    for (const char *name; (name = ct_needed_next(&needed));)
        for (const struct link_map *map = own; map != program; map = map->l_prev)
            if (ct_dynamic_answers_to(map, name))
                return false;
    return true;
}

static void complain(const char *variable, const char *value, const char *allowed)
{
    CT_WARN(variable, "=", value, " is not allowed; expected ", allowed, ". Using the default.");
}

static void start_as_owner(void)
{
    struct ct_config *config = &own_process.config;
    own_process.pid = getpid();
    own_process.gate = &ct_enabled;
    own_process.preloaded = is_preloaded();
    ct_config_init(config);
    ct_config_read_environment(config, complain);
    if (!config->given[CT_ENABLED])
        config->values[CT_ENABLED] = own_process.preloaded || config->output[0] || config->live[0];

    ct_recording_start();
    const char *cause;
    int error = ct_replace_profile(&cause);
    if (error && config->live[0]) {
        /* The path stays set: whoever asked for a live file wants no summary on stderr. */
        CT_WARN("cannot use the live file ", config->live, ": ", cause, ". Running without it.");
        char first = config->live[0];
        config->live[0] = '\0';
        config->values[CT_ENABLED] &= config->output[0] != '\0';
        error = ct_replace_profile(&cause);
        config->live[0] = first;
    }
    if (error)
        CT_WARN("cannot make a profile: ", cause, ". Running without one.");
}

/* Empty until libc is initialised; a service may overwrite it later. */
static void remember_program_name(void)
{
    struct ct_object program = { .map = ct_objects_first() };
    const char *name = program_invocation_short_name, *directory;
    if (!*name && program.map)
        name = ct_base_name(ct_object_path(&program, &directory));
    struct ct_text text = ct_text_over(own_process.program, sizeof own_process.program);
    ct_text_add(&text, name);
}

static void start(void)
{
    struct ct_object own = ct_own_object();
    ct_own_code = own.range;
    /* Asked in any case, so that it is worked out before threads can unload anything. */
    bool permanent = ct_is_permanent(own.map);
    ct_may_be_unloaded = !ct_is_shared_library && own.map && !permanent;
    ct_stderr_remember();
    ct_object_paths_remember();
    ct_walk_prepare();
    remember_program_name();
    if (!ct_join_shared_copy())
        start_as_owner();
    if (!atomic_load(&ct_process->profile))
        atomic_store(&ct_enabled, &always_off);
}

void ct_start_once(void)
{
    /* With signals blocked, a thread never has to wait for itself. */
    uint64_t mask = ct_signals_block();
    struct ct_host_state host_state = ct_host_state_save();
    pid_t self = getpid();
    for (pid_t state; (state = atomic_load(&ct_start_state)) != CT_STARTED;) {
        /* Another process's id means that we were forked in the middle of its start. */
        if (state != self && atomic_compare_exchange_strong(&ct_start_state, &state, self)) {
            start();
            atomic_store(&ct_start_state, CT_STARTED);
        } else {
            sched_yield();
        }
    }
    ct_host_state_restore(host_state);
    ct_signals_restore(mask);
}

static void before_fork(void)
{
    CT_ADD(own_process.forks, 1);
}

static void in_forked_child(void)
{
    ct_alternate_stacks_after_fork();
    if (ct_process != &own_process)
        return;
    int saved_errno = errno;
    own_process.pid = getpid();
    own_process.forked = true;
    own_process.config_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    CT_STORE(own_process.saw_call, false);
    CT_STORE(own_process.zstd_threaded_frames, 0);
    ct_own_thread.profile = NULL; /* a new stripe and a new countdown */
    ct_own_thread.quick = 0;
    ct_own_thread.number = 0;

    struct ct_profile *profile = CT_LOAD(own_process.profile);
    if (profile && !profile->is_live) {
        ct_reset(profile);
        ct_ring_clear(profile);
        /* Siblings copied the same counter, and must not draw the same numbers. */
        CT_STORE(profile->header->streams_drawn,
                 ct_mix2(CT_LOAD(profile->header->streams_drawn), CT_LOAD(own_process.forks)));
    }
    errno = saved_errno;
}

__attribute__((constructor)) static void on_load(void)
{
    struct ct_profile *profile = ct_start();
    struct ct_host_state host_state = ct_host_state_save();
    pthread_atfork(before_fork, NULL, in_forked_child);
    ct_fork_gate_open();
    if (profile)
        ct_load_unwinder(profile);
    ct_host_state_restore(host_state);
}

int ct_at_exit(void (*function)(void *), void *argument, void *owner) __asm__("__cxa_atexit");

__attribute__((destructor)) static void on_unload(void)
{
    if (ct_process != &own_process)
        return;
    /*
     * Other libraries' destructors may yet compress. A handler that is registered now runs after
     * them all. A plugin that linked the archive cannot wait, for it may be about to be unmapped.
     */
    struct ct_host_state host_state = ct_host_state_save();
    if (ct_may_be_unloaded || ct_at_exit(ct_write_at_exit, NULL, NULL) != 0)
        ct_write_at_exit(NULL);
    ct_host_state_restore(host_state);
}
