/* What V8, the JavaScript engine of node, calls its code. */
#ifndef CT_CLI_SYMBOLS_V8_H
#define CT_CLI_SYMBOLS_V8_H

#include "base/arena.h"
#include "comptrace.h"

#define CT_V8_BUILTIN "Builtin:"
#define CT_V8_ADVICE                                                                               \
    "To see JavaScript functions, start node with --perf-basic-prof-only-functions "               \
    "--interpreted-frames-native-stack, or put both in NODE_OPTIONS."

/*
 * Reads a perf map's name such as `JS:*save /app/store.js:3:19`. False if it is not that of a
 * JavaScript function. The tier is left out, and the line is the function's first.
 */
bool ct_read_v8_name(struct ct_arena *arena, const char *name, struct comptrace_frame *frame);

/* Which of V8's builtins are on a stack changes each time that a function is compiled again. */
enum ct_v8_role {
    CT_V8_NONE,
    CT_V8_GLUE,       /* it leads from one function to the next */
    CT_V8_INTERPRETER /* it stands for a JavaScript function */
};

enum ct_v8_role ct_v8_role_of(const struct comptrace_frame *frame);
/* Whether it is one of the C++ functions through which JavaScript is entered or left. */
bool ct_is_v8_function(const struct comptrace_frame *frame);

#endif
