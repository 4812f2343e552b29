#include "cli/model/frame_names.h"

#include "base/text.h"
#include "export/frame_text.h"

const char *ct_frame_name(const struct comptrace_frame *frame, char buffer[CT_FRAME_NAME_SIZE])
{
    if (frame->function)
        return frame->function;
    struct ct_text text = ct_text_over(buffer, CT_FRAME_NAME_SIZE);
    ct_frame_address(&text, frame);
    return buffer;
}
