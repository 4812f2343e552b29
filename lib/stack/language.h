/* What the readers of other languages' stacks have in common. */
#ifndef CT_STACK_LANGUAGE_H
#define CT_STACK_LANGUAGE_H

#include "stack/backtrace.h"

/* The names are UTF-8, and need no NUL. */
struct ct_language_frame {
    enum ct_language language;
    uint32_t line; /* or 0 */
    const char *function, *file;
    size_t function_size, file_size;
};

/*
 * Takes a stack frame by frame, leaf first. Both return false if it is full. It may write over the
 * native stack, from the start, so a reader must not fall behind what it has added.
 */
struct ct_frame_sink {
    bool (*add_native)(struct ct_frame_sink *sink, uintptr_t return_address);
    bool (*add)(struct ct_frame_sink *sink, const struct ct_language_frame *frame);
    size_t room; /* for so many more frames */
};

/* After the first two, nothing has been added to the sink. */
enum ct_language_result {
    CT_NOT_READ,        /* the language did not make this call, or cannot be asked safely */
    CT_UNKNOWN_RUNTIME, /* it did, but in a version or build that we cannot read */
    CT_READ_CUT,
    CT_READ_WHOLE
};

/* Gives the calling thread's stack again, with one language's frames among the native ones. */
typedef enum ct_language_result ct_language_reader(const struct ct_stack *native,
                                                   struct ct_frame_sink *sink);

#endif
