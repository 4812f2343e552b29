#include "stack/readable_memory.h"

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
    uint32_t bytes; /* below stack_top */
    uint32_t walks_until_retry;
} known;

static uintptr_t main_thread, main_stack_top;

void ct_readable_memory_prepare(void)
{
    if (gettid() != getpid())
        return;
    main_thread = (uintptr_t)__builtin_thread_pointer();
    main_stack_top = getauxval(AT_RANDOM);
}

/* An address above the thread's frames and in their mapping. It never changes. */
static uintptr_t stack_top(void)
{
    /* The kernel puts start data on the main thread's stack; glibc, the others' descriptors. */
    uintptr_t self = (uintptr_t)__builtin_thread_pointer();
    return self == main_thread ? main_stack_top : self;
}

static void extend_known(uintptr_t top, uintptr_t sp)
{
    if (known.walks_until_retry) {
        known.walks_until_retry--;
        return;
    }
    uintptr_t low = sp & ~(CT_PAGE - 1), end = top - known.bytes;
    if (end - low >= DEEPEST_STACK || top - low > UINT32_MAX)
        return;
    for (uintptr_t page = low; page < end; page += CT_PAGE) {
        if (!ct_readable(page)) {
            known.walks_until_retry = WALKS_BEFORE_RETRY;
            return;
        }
    }
    known.bytes = (uint32_t)(top - low);
}

CT_HOT void ct_readable_memory_start(struct ct_readable_memory *memory, uintptr_t sp)
{
    *memory = (struct ct_readable_memory){ 0 };
    uintptr_t top = stack_top();
    if (CT_UNLIKELY(sp < top - known.bytes))
        extend_known(top, sp);
    if (sp >= top - known.bytes && sp + sizeof(uintptr_t) < top)
        memory->stack = (struct ct_range){ sp, top - sizeof(uintptr_t) - sp };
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
