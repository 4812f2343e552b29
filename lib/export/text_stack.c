#include "export/text_stack.h"

enum { STACK_INDENT = 6, PLACE_SIZE = 512 };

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

static void write_frame(struct ct_terminal *terminal, const struct ct_frame *frame)
{
    size_t room = terminal->width - STACK_INDENT;
    char buffer[PLACE_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer), *place = &text;
    ct_terminal_tab(terminal, STACK_INDENT);
    if (frame->public.file) {
        ct_text_add(place, ct_base_name(frame->public.file));
        if (frame->public.line) {
            ct_text_add(place, ":");
            ct_text_add_number(place, frame->public.line);
        }
        ct_text_add(place, frame->inlined ? " (inlined)" : "");
    } else {
        ct_frame_address(place, &frame->public);
    }
    if (frame->public.function) {
        size_t place_width = ct_terminal_measure(place->bytes);
        ct_terminal_put(terminal, frame->public.function, room - 2 - CT_MIN(place_width, room / 2));
        ct_terminal_tab(terminal, terminal->column + 2);
    }
    ct_terminal_put(terminal, place->bytes, terminal->width - terminal->column);
    ct_terminal_end_line(terminal);
}

void ct_write_stack(struct ct_terminal *terminal, const struct comptrace_site *site, size_t limit)
{
    /* A line that says "1 more" might as well be the frame. */
    size_t shown = limit && site->depth > limit + 1 ? limit : site->depth;
    for (size_t i = 0; i < shown; i++)
        write_frame(terminal, ct_frame_of(site->stack[i]));

    char buffer[PLACE_SIZE];
    struct ct_text remark = ct_text_over(buffer, sizeof buffer), *text = &remark;
    if (site->flags & COMPTRACE_OVERFLOW) {
        ct_text_add(text, "(the stacks that were given up when the table was full)");
    } else if (!site->depth) {
        ct_text_add(text, "(no stack)");
    } else if (shown < site->depth) {
        ct_text_add(text, "... ");
        ct_text_add_number(text, site->depth - shown);
        ct_text_add(text, " more frames");
    }
    if (site->depth && site->flags & COMPTRACE_STACK_CUT)
        ct_text_add(text, text->length ? ", then the stack is cut" : "(the stack is cut here)");
    if (text->length) {
        ct_terminal_tab(terminal, STACK_INDENT);
        ct_terminal_put(terminal, text->bytes, terminal->width - STACK_INDENT);
        ct_terminal_end_line(terminal);
    }
}
