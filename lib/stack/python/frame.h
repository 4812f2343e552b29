/* The function, file and line of one of CPython's frames. */
#ifndef CT_STACK_PYTHON_FRAME_H
#define CT_STACK_PYTHON_FRAME_H

#include "stack/language.h"
#include "stack/python/layout.h"

/* Adds the frame, unless tracebacks hide it too. Returns false if the sink is full. */
bool ct_python_add_frame(const struct ct_python_layout *layout, uintptr_t frame,
                         struct ct_frame_sink *sink);

#endif
