#include "process/start.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/os.h"
#include "base/warning.h"
#include "config/run_folder.h"
#include "loader/dynamic.h"
#include "loader/object_path.h"
#include "loader/vdso.h"
#include "process/label_store.h"
#include "process/seccomp.h"
#include "process/second_copy.h"
#include "process/stopwatch.h"
#include "stack/walk.h"

CT_HOT_DATA _Atomic pid_t ct_start_state;

/* Also true of a copy that such a process has linked, but not of one that it preloads by hand. */
static bool is_under_run(void)
{
    const struct link_map *own = ct_own_object().map;
    const char *path = ct_is_shared_library && own ? own->l_name : "";
    const char *preloads = ct_getenv("LD_PRELOAD");
    return ct_mentions_run_folder(path) ||
           (preloads && ct_mentions_run_folder(preloads) && !(*path && strstr(preloads, path)));
}

bool ct_is_loaded_by_attach(void)
{
    const struct link_map *own = ct_own_object().map;
    return ct_is_shared_library && own && strstr(own->l_name, CT_ATTACH_MARK) &&
           !ct_is_permanent(own);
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

/* `comptrace record` names the buffer in the environment. */
static void attach_call_buffer(void)
{
    const char *path = ct_getenv(CT_CALL_BUFFER_VARIABLE);
    int error = path ? ct_call_buffer_attach(&ct_process->call_buffer, path) : 0;
    if (error)
        CT_WARN("cannot record into ", path, ": ", ct_error_text(error), ".");
}

/* Under `run`, false once that has ended or its variables are lost. */
static bool has_reader(void)
{
    const struct ct_profile *profile = atomic_load(&ct_process->profile);
    return (profile && profile->is_live) || ct_process->config.output[0];
}

static void start_as_owner(bool under_run)
{
    struct ct_config *config = &ct_own_process.config;
    ct_own_process.pid = getpid();
    ct_own_process.start_unix_ns = ct_own_process.pid_unix_ns = ct_unix_ns();
    ct_own_process.enabled = &ct_enabled;
    ct_own_process.label_record = ct_own_label_record;
    ct_config_init(config);
    if (ct_is_loaded_by_attach())
        return;
    ct_own_process.preloaded = !under_run && is_preloaded();
    config->values[CT_PATCH] = ct_patches_by_default;
    if (under_run)
        config->values[CT_LANGUAGES_READ] |= 1 << CT_JAVA;
    ct_config_read_environment(config, complain);
    if (!config->given[CT_ENABLED])
        config->values[CT_ENABLED] =
            ct_own_process.preloaded || config->output[0] || config->live[0];

    ct_apply_own_options();
    ct_seccomp_detect();
    attach_call_buffer();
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
    /* The archive cannot patch, and a stray child of `run` has no reason to. */
    if (!ct_is_shared_library || (under_run && !has_reader() && !config->given[CT_PATCH]))
        config->values[CT_PATCH] = false;
}

static void note_if_on_from_start(void)
{
    const struct ct_profile *profile = atomic_load(&ct_process->profile);
    if (profile)
        ct_process->on_from_start.epoch = (uint32_t)atomic_load(&profile->header->epoch);
    if (ct_is_enabled(profile))
        ct_process->on_from_start.profile = profile;
}

/* A service may have written a title over its arguments, such as "nginx: worker process". */
static bool is_retitled(void)
{
    const char *name = program_invocation_short_name;
    return strchr(name, ' ') || strcmp(name, ct_base_name(program_invocation_name)) != 0;
}

/* The name is empty until libc is initialised. */
static void remember_program_name(void)
{
    struct ct_object program = { .map = ct_objects_first() };
    const char *name = program_invocation_short_name, *directory;
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if (executed && is_retitled())
        name = ct_base_name(executed);
    if (!*name && program.map)
        name = ct_base_name(ct_object_path(&program, &directory));
    struct ct_text text = ct_text_over(ct_own_process.program, sizeof ct_own_process.program);
    ct_text_add(&text, name);
}

static void start(void)
{
    static const ct_word always_off = 0;
    struct ct_object own = ct_own_object();
    ct_own_code = own.range;
    /* Asked in any case, so that it is worked out before threads can unload anything. */
    bool permanent = ct_is_permanent(own.map);
    ct_may_be_unloaded = !ct_is_shared_library && own.map && !permanent;
    ct_use_vdso_clock();
    ct_stopwatch_calibrate();
    /* Until stderr is remembered, nothing is written to it. */
    bool is_attached = ct_is_loaded_by_attach(), under_run = !is_attached && is_under_run();
    if (!under_run && !is_attached)
        ct_stderr_remember();
    ct_object_paths_remember();
    ct_walk_prepare();
    remember_program_name();
    if (!ct_join_shared_copy()) {
        start_as_owner(under_run);
        if (permanent)
            note_if_on_from_start();
    }
    if (under_run && has_reader())
        ct_stderr_remember();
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
