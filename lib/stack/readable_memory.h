/* Reading memory that unwind data points at, which may be anywhere. */
#ifndef CT_STACK_READABLE_MEMORY_H
#define CT_STACK_READABLE_MEMORY_H

#include "base/compiler.h"
#include "loader/object.h"

enum { CT_REMEMBERED_PAGES = 8 };

/* What is known to be readable, for the length of one walk. May start zeroed. */
struct ct_readable_memory {
    struct ct_range stack;
    uintptr_t pages[CT_REMEMBERED_PAGES];
};

/* Call once, before any walk. */
void ct_readable_memory_prepare(void);

/* Starts with the thread's own stack above `sp`, if that is where `sp` lies. */
void ct_readable_memory_start(struct ct_readable_memory *memory, uintptr_t sp);
bool ct_word_is_readable(struct ct_readable_memory *memory, uintptr_t address);

/* Of an address that is known to be readable. */
CT_UNSANITIZED static inline uintptr_t ct_stack_word(uintptr_t address)
{
    uintptr_t word;
    __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}

static inline bool ct_read_word(struct ct_readable_memory *memory, uintptr_t address,
                                uintptr_t *word)
{
    if (!ct_range_holds(memory->stack, address) && !ct_word_is_readable(memory, address))
        return false;
    *word = ct_stack_word(address);
    return true;
}

/* Whether the code at `address` is the trampoline through which a signal handler returns. */
bool ct_is_signal_return(struct ct_readable_memory *memory, uintptr_t address);

#endif
