#include "cli/formats/metrics.h"

#include "base/clock.h"
#include "cli/support/memory.h"
#include "config/options.h"
#include "profile/statistics.h"
#include "snapshot/summary.h"

/* By ct_total_names. */
static const char *const meanings[] = {
    "Calls of the codec, exactly.", "Calls that failed, exactly.",
    "Bytes before compression or after decompression, exactly.",
    "Bytes after compression or before decompression, exactly."
};

static void print_heading(FILE *file, const char *name, const char *suffix, const char *meaning)
{
    fprintf(file, "# HELP comptrace_%s%s %s\n# TYPE comptrace_%s%s %s\n", name, suffix, meaning,
            name, suffix, *suffix ? "counter" : "gauge");
}

/* A codec's name has no character that needs escaping. */
static void print_series(FILE *file, const char *name, const struct comptrace_total *total)
{
    fprintf(file, "comptrace_%s_total{codec=\"%s\",direction=\"%s\"} ", name, total->codec,
            ct_direction_names[total->direction]);
}

/* Elapsed time never stands in for it here: a query could not tell the two apart. */
static void print_cpu_seconds(FILE *file, const comptrace_snapshot *snapshot)
{
    print_heading(file, "estimated_cpu_seconds", "_total",
                  "CPU time in the codec, estimated from the samples that have it.");
    for (size_t i = 0; i < snapshot->totals.count; i++) {
        const struct comptrace_total *total = snapshot->totals.items[i];
        double cpu_ns = 0;
        for (size_t k = 0; k < snapshot->sites.count; k++) {
            const struct ct_site *site = snapshot->sites.items[k];
            if (site->public.codec == total->codec && site->public.direction == total->direction &&
                !site->partly_elapsed)
                cpu_ns += site->public.cpu_ns.value;
        }
        if (cpu_ns > 0) {
            print_series(file, "estimated_cpu_seconds", total);
            fprintf(file, "%.6f\n", cpu_ns / CT_NS_PER_SECOND);
        }
    }
}

void ct_print_metrics(FILE *file, const comptrace_snapshot *snapshot)
{
    for (size_t field = 0; ct_total_names[field]; field++) {
        print_heading(file, ct_total_names[field], "_total", meanings[field]);
        for (size_t i = 0; i < snapshot->totals.count; i++) {
            const struct comptrace_total *total = snapshot->totals.items[i];
            print_series(file, ct_total_names[field], total);
            fprintf(file, "%ju\n",
                    (uintmax_t[]){ total->calls, total->errors, total->uncompressed_bytes,
                                   total->compressed_bytes }[field]);
        }
    }
    struct ct_summary summary;
    if (!ct_summarise(&summary, snapshot))
        ct_out_of_memory();
    print_heading(file, "estimated_seconds", "_total",
                  "Elapsed time in the codec, estimated from samples.");
    for (size_t i = 0; i < summary.codecs.count; i++) {
        const struct ct_group *codec = summary.codecs.items[i];
        if (codec->sum.public.time_ns.value > 0) {
            print_series(file, "estimated_seconds", codec->total);
            fprintf(file, "%.6f\n", codec->sum.public.time_ns.value / CT_NS_PER_SECOND);
        }
    }
    ct_arena_free(&summary.arena);
    print_cpu_seconds(file, snapshot);
    print_heading(file, "dropped_samples", "_total", "Samples that a full table of sites gave up.");
    fprintf(file, "comptrace_dropped_samples_total %ju\n", (uintmax_t)snapshot->dropped_samples);
    const char *enabled = ct_setting_value(&snapshot->options, ct_options[CT_ENABLED].name);
    if (enabled) {
        print_heading(file, "enabled", "", "Whether calls are being counted.");
        fprintf(file, "comptrace_enabled %d\n", *enabled != '0');
    }
}
