#include "cli/formats/pages/records.h"

#include <stdlib.h>

#include "cli/support/memory.h"

struct ct_records *ct_records_new(struct ct_arena *arena)
{
    struct ct_records *records = ct_alloc(arena, sizeof *records);
    records->arena = arena;
    ct_writer_start(&records->writer, ct_stdio_write,
                    ct_check_alloc(open_memstream(&records->values, &records->size)));
    ct_put(&records->writer, "[");
    return records;
}

void ct_records_add(struct ct_records *records, const char *field, double value, unsigned decimals)
{
    if (!records->count)
        ct_append(records->arena, &records->fields, ct_copy_string(records->arena, field));
    ct_put(&records->writer, records->has_values ? "," : "");
    records->has_values = true;
    ct_put_decimal(&records->writer, value, decimals);
}

size_t ct_records_end_one(struct ct_records *records)
{
    return records->count++;
}

void ct_json_records(struct ct_json_writer *json, const char *key, struct ct_records *records)
{
    ct_put(&records->writer, "]");
    if (ct_writer_finish(&records->writer) || fclose(records->writer.context))
        ct_out_of_memory();
    ct_json_begin_object(json, key);
    ct_json_begin_array(json, "fields");
    for (size_t i = 0; i < records->fields.count; i++)
        ct_json_text(json, NULL, records->fields.items[i]);
    ct_json_end_array(json);
    ct_json_literal(json, "values", records->values);
    ct_json_end_object(json);
    free(records->values);
}
