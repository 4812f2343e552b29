#include "cli/support/json_output.h"

#include <math.h>
#include <stdlib.h>

#include "cli/model/frame_names.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

json_t *ct_jansson_text(const char *text)
{
    if (!text)
        return json_null();
    char *shown = ct_printable_copy(text);
    json_t *value = ct_check_alloc(json_string(shown));
    free(shown);
    return value;
}

json_t *ct_jansson_number(bool known, double number)
{
    if (!known || !isfinite(number))
        return json_null();
    return fabs(number) < 0x1p63 && number == trunc(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

void ct_json_set_text(json_t *object, const char *key, const char *text)
{
    char *shown = ct_printable_copy(key);
    json_object_set_new(object, shown, ct_jansson_text(text));
    free(shown);
}

json_t *ct_json_labels(const struct comptrace_site *site)
{
    json_t *labels = json_object();
    for (size_t i = 0; i < site->label_count; i++)
        ct_json_set_text(labels, site->labels[i].key, site->labels[i].value);
    return labels;
}

void ct_json_add_origin(json_t *object, const struct comptrace_site *site)
{
    json_t *stack = json_array();
    for (size_t i = 0; i < site->depth; i++)
        json_array_append_new(
            stack, ct_jansson_text(ct_frame_name(site->stack[i], (char[CT_FRAME_NAME_SIZE]){ 0 })));
    ct_json_set_text(object, "program", site->program);
    json_object_set_new(object, "labels", ct_json_labels(site));
    json_object_set_new(object, "stack", stack);
}

static void print(FILE *file, json_t *value, size_t layout)
{
    json_dumpf(ct_check_alloc(value), file, layout | JSON_REAL_PRECISION(12));
    fputc('\n', file);
    json_decref(value);
}

void ct_json_print(FILE *file, json_t *value)
{
    print(file, value, JSON_INDENT(1));
}

void ct_json_print_line(FILE *file, json_t *value)
{
    print(file, value, 0);
}
