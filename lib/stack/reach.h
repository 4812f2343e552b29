/* Reading memory that unwind data points at, which may be anywhere. */
#ifndef CT_STACK_REACH_H
#define CT_STACK_REACH_H

#include "base/compiler.h"
#include "base/object.h"

enum { CT_REMEMBERED_PAGES = 8 };

/* What is known to be readable, for the length of one walk. May start zeroed. */
struct ct_reach {
    struct ct_range stack;
    uintptr_t pages[CT_REMEMBERED_PAGES];
};

/* Call once, before any walk. */
void ct_reach_prepare(void);

/* Starts with the thread's own stack above `sp`, if that is where `sp` lies. */
void ct_reach_start(struct ct_reach *reach, uintptr_t sp);
bool ct_reach_test(struct ct_reach *reach, uintptr_t address);

/* Of an address that is known to be readable. */
CT_UNSANITIZED static inline uintptr_t ct_stack_word(uintptr_t address)
{
    uintptr_t word;
    __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}

static inline bool ct_reach_read(struct ct_reach *reach, uintptr_t address, uintptr_t *word)
{
    if (!ct_range_holds(reach->stack, address) && !ct_reach_test(reach, address))
        return false;
    *word = ct_stack_word(address);
    return true;
}

/* Whether the code at `address` is the trampoline through which a signal handler returns. */
bool ct_is_signal_return(struct ct_reach *reach, uintptr_t address);

#endif
