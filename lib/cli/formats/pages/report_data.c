#include "cli/formats/pages/report_data.h"

#include <stdlib.h>

#include "catalog/findings.h"
#include "cli/formats/pages/paragraphs.h"
#include "cli/formats/pages/report_tables.h"
#include "cli/support/memory.h"
#include "export/text_remarks.h"

static void put_settings(struct ct_json_writer *json, const char *key,
                         const struct ct_list *settings)
{
    ct_json_begin_array(json, key);
    for (size_t i = 0; i < settings->count; i++) {
        const struct ct_setting *setting = settings->items[i];
        ct_json_begin_array(json, NULL);
        ct_json_text(json, NULL, setting->name);
        ct_json_text(json, NULL, setting->value);
        ct_json_end_array(json);
    }
    ct_json_end_array(json);
}

static void put_meta(struct ct_json_writer *json, const struct ct_text_report *report)
{
    const comptrace_snapshot *snapshot = report->snapshot;
    ct_json_begin_object(json, "meta");
    ct_json_text(json, "command", snapshot->command);
    ct_json_text(json, "host", snapshot->host);
    ct_json_count(json, "start_unix_ns", snapshot->start_unix_ns);
    ct_json_count(json, "duration_ns", snapshot->duration_ns);
    ct_json_count(json, "cpu_ns", snapshot->cpu_ns);
    ct_json_boolean(json, "has_share_of_cpu", ct_share_of_all_cpu(&report->summary, 1) > 0);
    ct_json_boolean(json, "is_scan", ct_setting_value(&snapshot->options, CT_SCAN_OPTION));
    put_settings(json, "options", &snapshot->options);
    put_settings(json, "tags", &snapshot->tags);
    put_settings(json, "versions", &snapshot->versions);
    ct_json_end_object(json);
}

static void put_totals(struct ct_json_writer *json, const struct ct_list *totals)
{
    ct_json_begin_array(json, "totals");
    for (size_t i = 0; i < totals->count; i++) {
        const struct comptrace_total *total = totals->items[i];
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "codec", total->codec);
        ct_json_text(json, "direction", ct_direction_names[total->direction]);
        ct_json_count(json, "calls", total->calls);
        ct_json_count(json, "errors", total->errors);
        ct_json_count(json, "uncompressed_bytes", total->uncompressed_bytes);
        ct_json_count(json, "compressed_bytes", total->compressed_bytes);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

static void put_answer(struct ct_json_writer *json, const struct ct_answer *answer)
{
    ct_json_boolean(json, "is_worth_fixing", answer->is_worth_fixing);
    ct_json_number(json, "saving_ns", answer->saving_ns);
    ct_json_begin_array(json, "findings");
    for (size_t i = 0; i < answer->findings.count; i++) {
        const struct ct_finding *finding = answer->findings.items[i];
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "kind", finding->kind->name);
        ct_json_count(json, "entry", finding->row->rank - 1);
        ct_json_number(json, "wasted_ns", finding->wasted_ns.value);
        ct_json_number(json, "stderr_ns", finding->wasted_ns.standard_error);
        ct_json_boolean(json, "is_upper_bound", finding->kind->is_upper_bound);
        ct_json_text(json, "evidence", finding->evidence);
        ct_json_text(json, "advice", finding->advice);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

static void put_report(struct ct_json_writer *json, struct ct_text_report *report)
{
    struct ct_answer answer = ct_find_answer(&report->summary);
    if (report->summary.arena.exhausted)
        ct_out_of_memory();
    ct_json_begin_object(json, NULL);
    put_meta(json, report);
    put_totals(json, &report->snapshot->totals);
    put_answer(json, &answer);
    ct_json_text(json, "verdict_without_findings", ct_verdict_without_findings(report));
    ct_json_paragraphs(json, "unseen", report, ct_write_unseen);
    ct_json_paragraphs(json, "caveats", report, ct_write_caveats);
    ct_json_paragraphs(json, "why_no_calls", report, ct_write_no_calls);
    ct_json_report_tables(json, report, &answer);
    ct_json_end_object(json);
}

void ct_write_report_data(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    struct ct_text_report report;
    if (ct_report_start(&report, writer, snapshot, CT_USUAL_STYLE)) {
        char *data = NULL;
        size_t size = 0;
        FILE *file = ct_check_alloc(open_memstream(&data, &size));
        struct ct_json_writer *json = ct_json_start(file, CT_JSON_ONE_LINE);
        put_report(json, &report);
        ct_json_finish(json);
        if (fclose(file))
            ct_out_of_memory();
        ct_put_bytes(writer, data, size);
        free(data);
    }
    ct_report_finish(&report);
}
