#include "cli/formats/pages/page_frames.h"

#include "export/frame_text.h"
#include "snapshot/function_name.h"
#include "snapshot/title.h"

enum { LONGEST_PATH = 200, MOST_CALLERS = 8 };

struct ct_page_frame ct_page_frame(const struct ct_places *places,
                                   const struct comptrace_frame *frame)
{
    struct ct_page_frame shown = { "", "" };
    struct ct_text name = ct_text_over(shown.name, sizeof shown.name),
                   place = ct_text_over(shown.place, sizeof shown.place);
    if (frame)
        (frame->function ? ct_add_frame_name : ct_frame_address)(&name, frame);
    if (frame && frame->file)
        ct_frame_place(&place, places, frame, LONGEST_PATH);
    return shown;
}

static void put_frame(struct ct_json_writer *json, struct ct_page_frame frame)
{
    ct_json_begin_object(json, NULL);
    ct_json_text(json, "name", frame.name);
    ct_json_text(json, "place", frame.place);
    ct_json_end_object(json);
}

void ct_json_page_stack(struct ct_json_writer *json, const struct ct_places *places,
                        const struct comptrace_site *site)
{
    struct ct_title title = ct_site_title(site);
    ct_json_begin_array(json, "via");
    for (size_t i = 0; i < title.depth; i++)
        put_frame(json, ct_page_frame(places, site->stack[i]));
    ct_json_end_array(json);
    ct_json_begin_array(json, "stack");
    for (size_t i = title.depth, shown = 0; i < site->depth && shown < MOST_CALLERS; i++) {
        if (i == title.depth || ct_is_notable_frame(site, title, i)) {
            put_frame(json, ct_page_frame(places, site->stack[i]));
            shown++;
        }
    }
    ct_json_end_array(json);
}
