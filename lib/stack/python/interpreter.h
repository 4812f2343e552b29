/* Finding the CPython that made a call. It may be the program, a library or a plugin. */
#ifndef CT_STACK_PYTHON_INTERPRETER_H
#define CT_STACK_PYTHON_INTERPRETER_H

#include "loader/object.h"
#include "stack/backtrace.h"
#include "stack/python/layout.h"

struct ct_python {
    struct ct_range object, evaluator;
    bool is_known;   /* if not, nothing below is set */
    bool is_its_own; /* the object holds Python alone, and none of the user's native code */
    /* Neither needs the GIL. */
    void *(*thread_state)(void);
    int (*is_finalizing)(void);
    struct ct_python_layout layout;
};

/* The innermost on the stack, or NULL. The result may be `spare`. */
const struct ct_python *ct_python_on_stack(const struct ct_stack *stack, struct ct_python *spare);

#endif
