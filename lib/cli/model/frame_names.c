#include "cli/model/frame_names.h"

#include <string.h>

#include "base/text.h"
#include "export/text_stack.h"

const char *ct_frame_name(const struct comptrace_frame *frame, char buffer[CT_FRAME_NAME_SIZE])
{
    if (frame->function)
        return frame->function;
    struct ct_text text = ct_text_over(buffer, CT_FRAME_NAME_SIZE);
    ct_frame_address(&text, frame);
    return buffer;
}

bool ct_is_start_up_frame(const struct comptrace_frame *frame)
{
    const char *function = frame->function;
    return (frame->module && strcmp(ct_base_name(frame->module->path), "libc.so.6") == 0) ||
           (function && strcmp(function, "_start") == 0);
}

const char *ct_nearest_function(const struct comptrace_site *site)
{
    for (size_t i = 0; i < site->depth; i++)
        if (site->stack[i]->function && !ct_is_start_up_frame(site->stack[i]))
            return site->stack[i]->function;
    return NULL;
}
