#include "cli/formats/sample_json.h"

#include <math.h>

#include "catalog/codecs.h"
#include "cli/formats/site_json.h"
#include "export/json.h"

void ct_print_sample_json(FILE *file, const struct comptrace_record *record,
                          const struct comptrace_site *site)
{
    char algorithm[CT_ALGORITHM_SIZE], id[17];
    ct_algorithm_name(algorithm, record->codec, record->level, record->window_log);
    snprintf(id, sizeof id, "%016jx", (uintmax_t)record->site_id);
    struct ct_json_writer *json = ct_json_start(file, CT_JSON_ONE_LINE);
    ct_json_begin_object(json, NULL);
    ct_json_count(json, "sequence", record->sequence);
    ct_json_count(json, "unix_ns", record->unix_ns);
    ct_json_count(json, "pid", record->pid);
    ct_json_text(json, "codec", record->codec);
    ct_json_text(json, "direction", ct_direction_names[record->direction != 0]);
    ct_json_text(json, "algorithm", algorithm);
    ct_json_number(json, "level",
                   record->level == COMPTRACE_LEVEL_UNKNOWN ? NAN : (double)record->level);
    ct_json_count(json, "uncompressed_bytes", record->uncompressed_bytes);
    ct_json_count(json, "compressed_bytes", record->compressed_bytes);
    if (record->flags & COMPTRACE_TIME_UNKNOWN)
        ct_json_null(json, "time_ns");
    else
        ct_json_count(json, "time_ns", record->time_ns);
    if (record->flags & (COMPTRACE_TIME_UNKNOWN | COMPTRACE_CPU_UNKNOWN))
        ct_json_null(json, "cpu_ns");
    else
        ct_json_count(json, "cpu_ns", record->cpu_ns);
    ct_json_number(json, "weight", record->weight);
    ct_json_boolean(json, "failed", record->flags & COMPTRACE_FAILED);
    ct_json_text(json, "site_id", id);
    for (const struct ct_flag_name *flag = ct_flag_names; flag->name; flag++)
        if (record->flags & flag->flag)
            ct_json_boolean(json, flag->name, true);
    if (site)
        ct_json_site_origin(json, site);
    ct_json_end_object(json);
    ct_json_finish(json);
    fputc('\n', file);
}
