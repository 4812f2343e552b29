/* Whose code a frame is, told by its names alone, so that any machine gives the same answer. */
#ifndef CT_SNAPSHOT_FRAME_ROLE_H
#define CT_SNAPSHOT_FRAME_ROLE_H

#include <stdbool.h>

#include "comptrace.h"

/* From the most telling to the least. */
enum ct_frame_role {
    CT_ROLE_USER,    /* all that is none of the others */
    CT_ROLE_CODEC,   /* a codec, or a language's binding of one */
    CT_ROLE_LIBRARY, /* a language's standard library */
    CT_ROLE_RUNTIME, /* an interpreter, a virtual machine, or code in no file */
    CT_ROLE_SYSTEM,  /* libc, and what starts a program or a thread */
    CT_ROLES
};

/* NULL for the user's. */
extern const char *const ct_role_names[CT_ROLES];

enum ct_frame_role ct_frame_role(const struct comptrace_frame *frame);

/* For an interpreter in the same file as the user's code. A source file may rule it out. */
bool ct_may_be_interpreter(const struct comptrace_frame *frame);
bool ct_is_interpreter_loop(const struct comptrace_frame *frame);

#endif
