#include "cli/launch/attach/setuid_deadlock.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/clock.h"

/* Values of a thread's `setxid_futex`. No other plain wait of glibc's is for the first. */
enum { CREATION_IS_AWAITED = -2, IS_CREATED = 0 };
enum { SYSCALL_FUNCTION_SIZE = 64, STOP_WAIT_MS = 5000 };

static bool waits_for_lock(pid_t id, struct ct_sleep *sleep)
{
    return ct_read_sleep(id, sleep) && sleep->number == SYS_futex &&
           (int)sleep->arguments[1] == FUTEX_WAIT_PRIVATE;
}

/* While the waiter is stopped it holds the list, so the word stays that thread's. */
static void end_wait(const struct ct_host *host, pid_t id, const struct ct_sleep *sleep)
{
    struct ct_tracee waiter;
    int32_t word;
    if (ct_tracee_seize(&waiter, host, id) != 0)
        return;
    if (ct_tracee_await(&waiter, ct_now_ns() + STOP_WAIT_MS * CT_NS_PER_MS) &&
        ct_machine_sp(&waiter.state) == sleep->sp &&
        ct_machine_system_call(host, &waiter.state).was_asleep &&
        ct_host_read(host, sleep->arguments[0], &word, sizeof word) && word == CREATION_IS_AWAITED)
        ct_host_write(host, sleep->arguments[0], &(int32_t){ IS_CREATED }, sizeof word);
    ct_tracee_release(&waiter);
}

void ct_break_setuid_deadlock(const struct ct_borrowed_thread *thread)
{
    const struct ct_runtime *runtime = thread->runtime;
    struct ct_sleep sleep;
    if (!waits_for_lock(thread->tracee.id, &sleep) ||
        !ct_range_holds(runtime->loader.range, sleep.arguments[0]))
        return;
    /* The host's own waits go through this function, and may be for any value. */
    struct ct_range for_host = { ct_host_symbol(thread->host, &runtime->libc, "syscall"),
                                 SYSCALL_FUNCTION_SIZE };
    struct ct_ids tasks = ct_list_tasks(thread->host->pid);
    for (size_t i = 0; i < tasks.count; i++)
        if (waits_for_lock(tasks.ids[i], &sleep) &&
            (int)sleep.arguments[2] == CREATION_IS_AWAITED &&
            ct_range_holds(runtime->libc.range, sleep.pc) && !ct_range_holds(for_host, sleep.pc))
            end_wait(thread->host, tasks.ids[i], &sleep);
    free(tasks.ids);
}
