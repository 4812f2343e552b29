/* What the library does when it is loaded, when the host forks, and when it is unloaded. */
#include "process/lifecycle.h"

#include <errno.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os.h"
#include "loader/fork_gate.h"
#include "process/exit_output.h"
#include "process/own_snapshot.h"
#include "process/start.h"
#include "process/thread.h"
#include "process/workers.h"
#include "profile/ring.h"
#include "stack/alternate_stack.h"
#include "stack/java/jvm.h"

static void before_fork(void)
{
    CT_ADD(ct_own_process.forks, 1);
}

static void in_forked_child(void)
{
    ct_alternate_stacks_after_fork();
    if (ct_process != &ct_own_process)
        return;
    int saved_errno = errno;
    ct_own_process.pid = getpid();
    ct_own_process.pid_unix_ns = ct_unix_ns();
    ct_own_process.forked = true;
    ct_own_process.config_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    CT_STORE(ct_own_process.saw_call, false);
    CT_STORE(ct_own_process.zstd_threaded_frames, 0);
    ct_own_thread.fast_path = 0;
    /* That of no profile, so the thread takes a new stripe and a new countdown. */
    ct_own_thread.latest_epoch = &ct_always_on;
    ct_own_thread.number = 0;
    ct_own_thread.clock = (struct ct_thread_clock){ 0 }; /* its CPU clock starts again from 0 */
    CT_STORE(ct_own_process.optional_calls, 0);
    ct_workers_forget();

    struct ct_profile *profile = CT_LOAD(ct_own_process.profile);
    if (profile && !profile->is_live) {
        ct_reset(profile);
        ct_ring_clear(profile);
        /* Siblings copied the same counter, and must not draw the same numbers. */
        CT_STORE(
            profile->header->samplers_started,
            ct_mix2(CT_LOAD(profile->header->samplers_started), CT_LOAD(ct_own_process.forks)));
    }
    errno = saved_errno;
}

void ct_watch_forks(void)
{
    pthread_atfork(before_fork, NULL, in_forked_child);
}

__attribute__((constructor)) static void on_load(void)
{
    struct ct_profile *profile = ct_start();
    ct_jvm_look_at_loaded();
    /* A fork may be waiting for this load to end, with the lock on the handlers. */
    if (ct_is_loaded_by_attach())
        return;
    struct ct_host_state host_state = ct_host_state_save();
    ct_watch_forks();
    /* An earlier constructor may have forbidden the system calls that these two make. */
    if (!atomic_load(&ct_process->installed_filters)) {
        ct_fork_gate_open();
        if (profile)
            ct_load_unwinder(profile);
    }
    ct_host_state_restore(host_state);
}

int ct_at_exit(void (*function)(void *), void *argument, void *owner) __asm__("__cxa_atexit");

__attribute__((destructor)) static void on_unload(void)
{
    if (ct_process != &ct_own_process)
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
