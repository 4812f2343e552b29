#include "stack/readable_memory.h"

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
    unsigned walks_until_retry;
} known;

static uintptr_t main_thread;

void ct_readable_memory_prepare(void)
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
    if (known.walks_until_retry) {
        known.walks_until_retry--;
        return;
    }
    uintptr_t top = known.high ? known.high : stack_top(sp);
    uintptr_t end = known.high ? known.low : top;
    uintptr_t low = sp & ~(CT_PAGE - 1);
    if (!top || end - low >= DEEPEST_STACK)
        return;
    for (uintptr_t page = low; page < end; page += CT_PAGE) {
        if (!ct_readable(page)) {
            known.walks_until_retry = WALKS_BEFORE_RETRY;
            return;
        }
    }
    known.low = low;
    atomic_signal_fence(memory_order_seq_cst);
    known.high = top;
}

CT_HOT void ct_readable_memory_start(struct ct_readable_memory *memory, uintptr_t sp)
{
    *memory = (struct ct_readable_memory){ 0 };
    if (CT_UNLIKELY(sp < known.low || !known.high))
        extend_known(sp);
    if (sp >= known.low && sp + sizeof(uintptr_t) < known.high)
        memory->stack = (struct ct_range){ sp, known.high - sizeof(uintptr_t) - sp };
}

static bool test_page(struct ct_readable_memory *memory, uintptr_t address)
{
    uintptr_t page = address / CT_PAGE;
    uintptr_t *remembered = &memory->pages[page % CT_REMEMBERED_PAGES];
    if (!page || (*remembered != page && !ct_readable(address)))
        return false;
    *remembered = page;
    return true;
}

bool ct_word_is_readable(struct ct_readable_memory *memory, uintptr_t address)
{
    return test_page(memory, address) && test_page(memory, address + sizeof(uintptr_t) - 1);
}

bool ct_is_signal_return(struct ct_readable_memory *memory, uintptr_t address)
{
    static const unsigned char code[sizeof(uintptr_t)] = CT_SIGRETURN_CODE;
    uintptr_t word;
    return ct_read_word(memory, address, &word) && memcmp(&word, code, sizeof code) == 0;
}
