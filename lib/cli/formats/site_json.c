#include "cli/formats/site_json.h"

#include <math.h>

#include "cli/model/frame_names.h"
#include "snapshot/title.h"

static void put_title(struct ct_json_writer *json, struct ct_title title)
{
    ct_json_begin_object(json, "title");
    ct_json_count(json, "depth", title.depth);
    ct_json_text(json, "function", title.frame->function);
    ct_json_text(json, "file", title.frame->file);
    ct_json_number(json, "line", title.frame->line ? (double)title.frame->line : NAN);
    ct_json_end_object(json);
}

void ct_json_site_origin(struct ct_json_writer *json, const struct comptrace_site *site)
{
    ct_json_text(json, "program", site->program);
    ct_json_begin_object(json, "labels");
    for (size_t i = 0; i < site->label_count; i++)
        ct_json_text(json, site->labels[i].key, site->labels[i].value);
    ct_json_end_object(json);
    ct_json_begin_array(json, "stack");
    for (size_t i = 0; i < site->depth; i++)
        ct_json_text(json, NULL, ct_frame_name(site->stack[i], (char[CT_FRAME_NAME_SIZE]){ 0 }));
    ct_json_end_array(json);
    if (site->depth)
        put_title(json, ct_site_title(site));
}
