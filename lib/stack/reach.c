#include "stack/reach.h"

#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/os.h"
#include "stack/arch.h"

enum { DEEPEST_STACK = 64 << 20, WALKS_BEFORE_RETRY = 256 };

/*
 * The part of this thread's stack that was found readable. It stays so for the thread's life,
 * which cannot be said of a coroutine's stack: those are tested anew in each walk.
 */
static CT_THREAD_LOCAL struct {
    uintptr_t low, high;
    unsigned patience;
} known;

static uintptr_t main_thread;

void ct_reach_prepare(void)
{
    if (gettid() == getpid())
        main_thread = (uintptr_t)pthread_self();
}

/* An address above the thread's frames and in their mapping, or 0 if `sp` is not near one. */
static uintptr_t stack_top(uintptr_t sp)
{
    /* The kernel puts start data on the main thread's stack; glibc, the others' descriptors. */
    uintptr_t self = (uintptr_t)pthread_self();
    uintptr_t top = self == main_thread ? getauxval(AT_RANDOM) : self;
    return top - sp < DEEPEST_STACK ? top : 0;
}

static void extend_known(uintptr_t sp)
{
    if (known.patience) {
        known.patience--;
        return;
    }
    uintptr_t top = known.high ? known.high : stack_top(sp);
    uintptr_t end = known.high ? known.low : top;
    uintptr_t low = sp & ~(CT_PAGE - 1);
    if (!top || end - low >= DEEPEST_STACK)
        return;
    for (uintptr_t page = low; page < end; page += CT_PAGE) {
        if (!ct_readable(page)) {
            known.patience = WALKS_BEFORE_RETRY;
            return;
        }
    }
    known.low = low;
    atomic_signal_fence(memory_order_seq_cst);
    known.high = top;
}

CT_HOT void ct_reach_start(struct ct_reach *reach, uintptr_t sp)
{
    *reach = (struct ct_reach){ 0 };
    if (CT_UNLIKELY(sp < known.low || !known.high))
        extend_known(sp);
    if (sp >= known.low && sp + sizeof(uintptr_t) < known.high)
        reach->stack = (struct ct_range){ sp, known.high - sizeof(uintptr_t) - sp };
}

static bool test_page(struct ct_reach *reach, uintptr_t address)
{
    uintptr_t page = address / CT_PAGE;
    uintptr_t *remembered = &reach->pages[page % CT_REMEMBERED_PAGES];
    if (!page || (*remembered != page && !ct_readable(address)))
        return false;
    *remembered = page;
    return true;
}

bool ct_reach_test(struct ct_reach *reach, uintptr_t address)
{
    return test_page(reach, address) && test_page(reach, address + sizeof(uintptr_t) - 1);
}

bool ct_is_signal_return(struct ct_reach *reach, uintptr_t address)
{
    static const unsigned char code[sizeof(uintptr_t)] = CT_SIGRETURN_CODE;
    uintptr_t word;
    return ct_reach_read(reach, address, &word) && memcmp(&word, code, sizeof code) == 0;
}
