#include "cli/formats/site_json.h"

#include "cli/model/frame_names.h"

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
}
