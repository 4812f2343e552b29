#include "stack/fork_gate.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/os.h"

#define ONE_FORK (UINT64_C(1) << 32)
#define LONGEST_WAIT_NS (CT_NS_PER_SECOND / 4)

static ct_word state; /* forks in progress above, threads inside below */
static atomic_bool broken;
/* In a page that the kernel zeroes in a child, because _Fork and clone run no handlers. */
static atomic_bool *same_process;

static uint32_t threads_inside(void)
{
    return (uint32_t)atomic_load(&state);
}

static void before_fork(void)
{
    int saved_errno = errno;
    atomic_fetch_add(&state, ONE_FORK);
    for (uint64_t start = ct_now_ns(); threads_inside() && ct_now_ns() - start < LONGEST_WAIT_NS;)
        sched_yield();
    errno = saved_errno;
}

static void in_parent(void)
{
    atomic_fetch_sub(&state, ONE_FORK);
}

static void in_child(void)
{
    if (threads_inside())
        CT_STORE(broken, true);
    atomic_store(&state, 0);
    atomic_store(same_process, true);
}

bool ct_fork_gate_open(void)
{
    same_process = ct_map_private(CT_PAGE);
    if (!same_process)
        return false;
    madvise(same_process, CT_PAGE, MADV_WIPEONFORK);
    atomic_store(same_process, true);
    return pthread_atfork(before_fork, in_parent, in_child) == 0;
}

bool ct_fork_gate_is_broken(void)
{
    if (!atomic_load(same_process))
        in_child();
    return CT_LOAD(broken);
}

bool ct_fork_gate_enter(void)
{
    if (ct_fork_gate_is_broken())
        return false;
    uint64_t now = CT_LOAD(state);
    while (now < ONE_FORK)
        if (atomic_compare_exchange_weak(&state, &now, now + 1))
            return true;
    return false;
}

void ct_fork_gate_leave(void)
{
    atomic_fetch_sub(&state, 1);
}
