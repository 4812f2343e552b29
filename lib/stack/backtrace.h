#ifndef CT_STACK_BACKTRACE_H
#define CT_STACK_BACKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "config/options.h"

/*
 * Return addresses, leaf first. A frame that a signal interrupted is given as its address plus
 * one, so that for every frame the instruction of interest lies one byte before.
 */
struct ct_backtrace {
    void **frames;
    uintptr_t *stack_pointers; /* or NULL; of each frame, as it was when the frame made its call */
    size_t capacity, count;
    bool complete;     /* the walk reached the thread's first frame */
    bool is_permanent; /* no frame is in code that may be unloaded */
    bool crosses_signal;
};

static inline bool ct_backtrace_add(struct ct_backtrace *backtrace, uintptr_t address,
                                    uintptr_t stack_pointer)
{
    if (backtrace->count == backtrace->capacity)
        return false;
    if (backtrace->stack_pointers)
        backtrace->stack_pointers[backtrace->count] = stack_pointer;
    backtrace->frames[backtrace->count++] = (void *)address;
    return true;
}

/* The host's part of a backtrace, from the codec's caller on. */
struct ct_stack {
    void **frames;
    size_t depth, depth_limit;
    enum ct_unwinder unwinder;
    bool cut;
    bool is_permanent; /* none of its code can be unloaded */
};

#endif
