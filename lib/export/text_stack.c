#include "export/text_stack.h"

#include <string.h>

#include "snapshot/function_name.h"
#include "snapshot/title.h"

enum { STACK_INDENT = 6, PLACE_SIZE = 512, GAP = 2 };

void ct_put_short_name(struct ct_terminal *terminal, const struct comptrace_frame *frame,
                       size_t room)
{
    char buffer[PLACE_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_add_frame_name(&text, frame);
    bool is_go_path = strchr(buffer, '/') && strchr(buffer, '.') && !strstr(buffer, "::");
    const char *separator = frame->language ? "." : is_go_path ? "/" : "::", *name = buffer;
    for (const char *next; ct_terminal_measure(name) > room && (next = strstr(name, separator));)
        name = next + strlen(separator);
    ct_terminal_put(terminal, name, room);
}

/* The first part of the line may be there already. */
static void write_frame(struct ct_terminal *terminal, const struct ct_places *places,
                        const struct comptrace_frame *frame)
{
    char buffer[PLACE_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer), *place = &text;
    ct_terminal_tab(terminal, STACK_INDENT);
    size_t room = terminal->width - terminal->column, most_for_place = room * 2 / 3;
    if (frame->file) {
        ct_frame_place(place, places, frame, most_for_place - strlen(":9999"));
        ct_text_add(place, ct_frame_of(frame)->inlined ? " (inlined)" : "");
    } else if (frame->module || !frame->function) {
        ct_frame_address(place, frame);
    }
    if (frame->function) {
        size_t place_width = CT_MIN(ct_terminal_measure(place->bytes), most_for_place);
        size_t name_room = room - GAP - place_width;
        if (ct_terminal_measure(frame->function) <= name_room)
            ct_terminal_put(terminal, frame->function, name_room);
        else
            ct_put_short_name(terminal, frame, name_room);
        ct_terminal_tab(terminal, terminal->column + (place->length ? GAP : 0));
    }
    ct_terminal_put(terminal, place->bytes, terminal->width - terminal->column);
    ct_terminal_end_line(terminal);
}

static void write_remark(struct ct_terminal *terminal, const char *remark)
{
    ct_terminal_tab(terminal, STACK_INDENT);
    ct_terminal_put(terminal, remark, terminal->width - STACK_INDENT);
    ct_terminal_end_line(terminal);
}

static void add_count(struct ct_text *text, size_t count, const char *of)
{
    ct_text_add(text, "... ");
    ct_text_add_number(text, count);
    ct_text_add(text, of);
}

/* The end of the frames that share a line with the one at `first`. */
static size_t end_of_line(const struct comptrace_site *site, struct ct_title title, size_t first)
{
    size_t end = first;
    while (end < site->depth && !ct_is_notable_frame(site, title, end))
        end++;
    return CT_MAX(end, first + 1);
}

/* What the user's code called: the outermost of these that has a name and is not the runtime's. */
static const struct comptrace_frame *entry_among(const struct comptrace_site *site, size_t first,
                                                 size_t end)
{
    while (end-- > first)
        if (site->stack[end]->function && ct_frame_role(site->stack[end]) < CT_ROLE_RUNTIME)
            return site->stack[end];
    return site->stack[first];
}

static void write_line(struct ct_terminal *terminal, const struct ct_places *places,
                       const struct comptrace_site *site, struct ct_title title, size_t first,
                       size_t end)
{
    if (first < title.depth && !ct_is_notable_frame(site, title, first)) {
        ct_terminal_tab(terminal, STACK_INDENT);
        ct_terminal_put(terminal, "via ", terminal->width);
        write_frame(terminal, places, entry_among(site, first, end));
    } else if (end - first == 1) {
        write_frame(terminal, places, site->stack[first]);
    } else {
        char buffer[64];
        struct ct_text text = ct_text_over(buffer, sizeof buffer);
        add_count(&text, end - first, " frames of the runtime");
        write_remark(terminal, buffer);
    }
}

const char *ct_why_no_stack(const struct comptrace_site *site)
{
    if (site->flags & COMPTRACE_OVERFLOW)
        return "(the stacks that were given up when the table was full)";
    if (!(site->flags & COMPTRACE_SCANNED))
        return "(no stack)";
    return site->flags & COMPTRACE_STACK_CUT ? "(the stack is cut inside the codec)"
                                             : "(the whole program)";
}

static void write_end(struct ct_terminal *terminal, const struct comptrace_site *site, size_t shown)
{
    char buffer[128];
    struct ct_text remark = ct_text_over(buffer, sizeof buffer), *text = &remark;
    if (!site->depth)
        ct_text_add(text, ct_why_no_stack(site));
    else if (shown < site->depth)
        add_count(text, site->depth - shown, " more frames");
    if (site->depth && site->flags & COMPTRACE_STACK_CUT)
        ct_text_add(text, text->length ? ", then the stack is cut" : "(the stack is cut here)");
    if (text->length)
        write_remark(terminal, buffer);
}

bool ct_write_stack(struct ct_terminal *terminal, const struct ct_places *places,
                    const struct comptrace_site *site, size_t limit)
{
    struct ct_title title = ct_site_title(site);
    bool has_folded_way = false;
    size_t shown = 0;
    for (; !limit && shown < site->depth; shown++)
        write_frame(terminal, places, site->stack[shown]);
    for (size_t lines = 0; shown < site->depth;) {
        size_t end = end_of_line(site, title, shown);
        /* A line that says how many more there are might as well be the last line. */
        if (lines >= limit && end < site->depth)
            break;
        write_line(terminal, places, site, title, shown, end);
        /* The way to the title does not count, or a low limit would leave no room for the title. */
        lines += shown >= title.depth || ct_is_notable_frame(site, title, shown);
        has_folded_way |= shown < title.depth && end - shown > 1;
        shown = end;
    }
    write_end(terminal, site, shown);
    return has_folded_way;
}
