#ifndef CT_STACK_BACKTRACE_H
#define CT_STACK_BACKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Return addresses, leaf first. A frame that a signal interrupted is given as its address plus
 * one, so that for every frame the instruction of interest lies one byte before.
 */
struct ct_backtrace {
    void **frames;
    size_t capacity, count;
    bool complete;     /* the walk reached the thread's first frame */
    bool is_permanent; /* no frame is in code that may be unloaded */
};

static inline bool ct_backtrace_add(struct ct_backtrace *backtrace, uintptr_t address)
{
    if (backtrace->count == backtrace->capacity)
        return false;
    backtrace->frames[backtrace->count++] = (void *)address;
    return true;
}

#endif
