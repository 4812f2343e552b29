#include "cli/symbols/v8.h"

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/memory.h"

/* What follows the prefix, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return name && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* Takes `:NUMBER` off the end, and returns the number, or 0. */
static uint32_t cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)CT_MIN(strtoull(colon + 1, NULL, 10), UINT32_MAX);
}

/* Both the function and the script may have spaces in their names. */
static char *space_before_script(char *text)
{
    for (char *space = text; (space = strchr(space, ' ')); space++)
        if (after(space, " /") || after(space, " file://") || after(space, " node:"))
            return space;
    return strrchr(text, ' ');
}

bool ct_read_v8_name(struct ct_arena *arena, const char *name, struct comptrace_frame *frame)
{
    static const char *const kinds[] = { "JS:",       "Eval:",        "Script:",
                                         "Function:", "LazyCompile:", "InterpretedFunction:" };
    const char *rest = NULL;
    for (size_t i = 0; i < CT_COUNT(kinds) && !rest; i++)
        rest = after(name, kinds[i]);
    if (!rest)
        return false;
    char *function = (char *)ct_copy_string(arena, rest + strspn(rest, "~^+*'"));
    char *space = space_before_script(function);
    *frame = (struct comptrace_frame){ .language = "javascript" };
    if (space) {
        char *script = space + 1;
        *space = '\0';
        uint32_t last = cut_number(script), before_last = cut_number(script);
        frame->line = before_last ? before_last : last;
        frame->file = after(script, "file://") ? after(script, "file://") : *script ? script : NULL;
    }
    frame->function = *function ? function : "(anonymous)";
    return true;
}

enum ct_v8_role ct_v8_role_of(const struct comptrace_frame *frame)
{
    /* They have symbols in the binary, and a perf map's names where V8 has mapped them again. */
    const char *builtin = frame->language || frame->file
                              ? NULL
                              : after(frame->function, frame->module ? "Builtins_" : CT_V8_BUILTIN);
    if (after(builtin, "InterpreterEntryTrampoline"))
        return CT_V8_INTERPRETER;
    return builtin ? CT_V8_GLUE : CT_V8_NONE;
}

bool ct_is_v8_function(const struct comptrace_frame *frame)
{
    return after(frame->function, "v8::");
}
