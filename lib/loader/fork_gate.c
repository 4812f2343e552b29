#include "loader/fork_gate.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/os.h"

#define ONE_FORK (UINT64_C(1) << 32)
#define LONGEST_WAIT_NS (CT_NS_PER_SECOND / 4)
/* `comptrace attach` stays inside while it stops every thread, which is slow on a busy machine. */
#define LONGEST_WAIT_FOR_ATTACH_NS (2 * CT_NS_PER_SECOND)

static ct_word state; /* forks in progress above, threads inside below */
static atomic_bool broken, forked_from_threads, is_awaited, serves_attach;
/* In a page that the kernel zeroes in a child, because _Fork and clone run no handlers. */
static atomic_bool *_Atomic same_process;

#pragma weak __libc_single_threaded

bool ct_is_single_threaded(void)
{
    if (CT_LIKELY(&__libc_single_threaded))
        return __libc_single_threaded;
        /* Before 2.32, glibc keeps this fact in each thread's descriptor, where its malloc reads
         * it. */
#if defined(__x86_64__)
    const uintptr_t multiple_threads = 24;
#else
    const uintptr_t multiple_threads = 0;
#endif
    return !*(const int *)(pthread_self() + multiple_threads);
}

static uint32_t threads_inside(void)
{
    return (uint32_t)atomic_load(&state);
}

static bool may_wait(uint64_t start)
{
    return ct_now_ns() - start <
           (CT_LOAD(serves_attach) ? LONGEST_WAIT_FOR_ATTACH_NS : LONGEST_WAIT_NS);
}

static void before_fork(void)
{
    int saved_errno = errno;
    uint64_t start = ct_now_ns();
    while (atomic_load(&is_awaited) && may_wait(start))
        sched_yield();
    atomic_fetch_add(&state, ONE_FORK);
    for (start = ct_now_ns(); threads_inside() && may_wait(start);)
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
    if (!ct_is_single_threaded())
        CT_STORE(forked_from_threads, true);
    atomic_store(&state, 0);
    atomic_store(&is_awaited, false);
    if (same_process)
        *same_process = true;
}

void ct_fork_gate_open(void)
{
    static atomic_flag tried = ATOMIC_FLAG_INIT;
    atomic_bool *page = atomic_flag_test_and_set(&tried) ? NULL : ct_map_private(CT_PAGE);
    if (!page || pthread_atfork(before_fork, in_parent, in_child) != 0)
        return;
    madvise(page, CT_PAGE, MADV_WIPEONFORK);
    *page = true;
    same_process = page;
}

CT_HOT bool ct_fork_gate_works(void)
{
    if (!same_process)
        return false;
    if (!*same_process)
        in_child();
    return !CT_LOAD(broken);
}

bool ct_fork_gate_enter(void)
{
    if (!ct_fork_gate_works())
        return false;
    uint64_t now = CT_LOAD(state);
    while (now < ONE_FORK)
        if (atomic_compare_exchange_weak(&state, &now, now + 1))
            return true;
    return false;
}

bool ct_fork_gate_enter_in_turn(void)
{
    bool is_inside = false;
    atomic_store(&serves_attach, true);
    atomic_store(&is_awaited, true);
    for (uint64_t start = ct_now_ns(); !(is_inside = ct_fork_gate_enter()) &&
                                       ct_fork_gate_works() &&
                                       ct_now_ns() - start < CT_NS_PER_SECOND;)
        sched_yield();
    atomic_store(&is_awaited, false);
    return is_inside;
}

void ct_fork_gate_leave(void)
{
    atomic_fetch_sub(&state, 1);
}

struct task {
    void (*work)(void *);
    void *argument;
};

static int run_task(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)object, (void)size;
    const struct task *task = context;
    task->work(task->argument);
    return 1;
}

void ct_with_objects_held(void (*work)(void *), void *argument)
{
    /*
     * dl_iterate_phdr holds the lock that dlclose needs to unmap. Unlike dlsym's, it is not held
     * while constructors run. A child may have inherited it from a thread that it does not have.
     */
    bool held = false;
    if (!ct_is_single_threaded() && ct_fork_gate_works() && !CT_LOAD(forked_from_threads)) {
        uint64_t mask = ct_signals_block();
        if (ct_fork_gate_enter()) {
            held = dl_iterate_phdr(run_task, &(struct task){ work, argument });
            ct_fork_gate_leave();
        }
        ct_signals_restore(mask);
    }
    if (!held)
        work(argument);
}
