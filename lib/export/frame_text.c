#include "export/frame_text.h"

#include <string.h>

void ct_frame_address(struct ct_text *text, const struct comptrace_frame *frame)
{
    if (!frame->module) {
        ct_text_add(text, "[unknown]");
        return;
    }
    ct_text_add(text, ct_base_name(frame->module->path));
    ct_text_add(text, "+0x");
    ct_text_add_hex(text, frame->offset, 1);
}

void ct_frame_label(struct ct_text *text, const struct ct_places *places,
                    const struct comptrace_frame *frame)
{
    if (!frame->function) {
        ct_frame_address(text, frame);
        return;
    }
    ct_text_add(text, frame->function);
    if (ct_has_namesakes(places, frame)) {
        ct_text_add(text, " (");
        ct_text_add(text, ct_short_path(places, frame));
        ct_text_add(text, ")");
    }
}

void ct_frame_place(struct ct_text *text, const struct ct_places *places,
                    const struct comptrace_frame *frame, size_t room)
{
    /* The first folder of a short path is the one that tells it from the others. */
    const char *path = ct_short_path(places, frame), *name = ct_least_path(path);
    const char *second = strchr(path + (*path == '/'), '/');
    if (strlen(path) > room && second && name - second > (ptrdiff_t)strlen("/.../")) {
        ct_text_add_bytes(text, path, (size_t)(second - path));
        ct_text_add(text, "/.../");
        path = name;
    }
    ct_text_add(text, path);
    if (frame->line) {
        ct_text_add(text, ":");
        ct_text_add_number(text, frame->line);
    }
}

void ct_frame_place_after_name(struct ct_text *text, const struct ct_places *places,
                               const struct comptrace_frame *frame, size_t room)
{
    if (!frame->file)
        return;
    ct_text_add(text, " (");
    ct_frame_place(text, places, frame, room);
    ct_text_add(text, ")");
}
