#include "export/json.h"

#include <errno.h>

#include "base/maths.h"
#include "base/text.h"
#include "snapshot/findings.h"
#include "snapshot/title.h"

const char *const ct_sum_names[CT_SUM_COUNT] = {
    [CT_SUM_CALLS] = "calls",
    [CT_SUM_UNCOMPRESSED] = "uncompressed_bytes",
    [CT_SUM_COMPRESSED] = "compressed_bytes",
    [CT_SUM_TIME] = "time_ns",
    [CT_SUM_CPU] = "cpu_ns",
    [CT_SUM_ERRORS] = "errors",
    [CT_SUM_FAILED_TIME] = "failed_time_ns",
    [CT_SUM_RATIO_UNCOMPRESSED] = "ratio_uncompressed_bytes",
    [CT_SUM_RATIO_COMPRESSED] = "ratio_compressed_bytes",
    [CT_SUM_FRAMES] = "ended_frames",
    [CT_SUM_FRAME_LOG_SIZE] = "ended_frames_log_size",
    [CT_SUM_OPEN_FRAMES] = "open_frames",
    [CT_SUM_OPEN_FRAME_LOG_SIZE] = "open_frames_log_size",
    [CT_SUM_JUDGED_TIME] = "judged_time_ns",
    [CT_SUM_FAILED_UNSHRINKABLE_TIME] = "failed_unshrinkable_time_ns",
    [CT_SUM_WASTED_TIME] = "wasted_time_ns",
};

const char *const ct_waste_sum_names[CT_WASTE_SUMS] = { "count", "uncompressed_bytes", "time_ns",
                                                        "stderr_ns" };

const struct ct_flag_name ct_flag_names[] = {
    { "dictionary", COMPTRACE_DICTIONARY },
    { "streamed", COMPTRACE_STREAMED },
    { "worker", COMPTRACE_WORKER },
    { "stack_cut", COMPTRACE_STACK_CUT },
    { "overflow", COMPTRACE_OVERFLOW },
    { "whole_frames", COMPTRACE_WHOLE_FRAME },
    { "incomplete", COMPTRACE_INCOMPLETE },
    { "scanned", COMPTRACE_SCANNED },
    { NULL, 0 },
};

/* The members of one object or array, which need commas between them. */
struct members {
    struct ct_writer *writer;
    const char *separator;
    bool any;
};

static void put_escaped(struct ct_writer *writer, const char *string)
{
    while (*string) {
        const char *start = string;
        uint32_t character = ct_utf8_next(&string);
        if (character == '"' || character == '\\')
            ct_put(writer, "\\");
        if (ct_character_is_plain(character)) {
            ct_put_bytes(writer, start, (size_t)(string - start));
            continue;
        }
        char escape[8];
        struct ct_text text = ct_text_over(escape, sizeof escape);
        /* JSON cannot hold a stray byte. It becomes the four characters that a terminal gets. */
        bool stray = character == CT_NOT_UTF8;
        ct_text_add(&text, stray ? "\\\\x" : "\\u");
        ct_text_add_hex(&text, stray ? (unsigned char)*start : character, stray ? 2 : 4);
        ct_put(writer, escape);
    }
}

static void put_string(struct ct_writer *writer, const char *string)
{
    ct_put(writer, "\"");
    put_escaped(writer, string);
    ct_put(writer, "\"");
}

static struct members open_members(struct ct_writer *writer, const char *bracket)
{
    ct_put(writer, bracket);
    return (struct members){ writer, ", ", false };
}

/* Starts a member, with its name unless that is NULL. */
static struct ct_writer *member(struct members *members, const char *name)
{
    if (members->any)
        ct_put(members->writer, members->separator);
    members->any = true;
    if (name) {
        put_string(members->writer, name);
        ct_put(members->writer, ": ");
    }
    return members->writer;
}

static void string_member(struct members *members, const char *name, const char *value)
{
    if (value)
        put_string(member(members, name), value);
}

static void count_member(struct members *members, const char *name, uint64_t value)
{
    ct_put_integer(member(members, name), (int64_t)CT_MIN(value, INT64_MAX));
}

static void optional_member(struct members *members, const char *name, bool known, double value,
                            unsigned decimals)
{
    if (known)
        ct_put_decimal(member(members, name), value, decimals);
    else
        ct_put(member(members, name), "null");
}

static void write_settings(struct ct_writer *writer, const struct ct_list *list)
{
    struct members options = open_members(writer, "{");
    for (size_t i = 0; i < list->count; i++) {
        const struct ct_setting *option = list->items[i];
        if (option->is_number)
            ct_put(member(&options, option->name), option->value);
        else
            string_member(&options, option->name, option->value);
    }
    ct_put(writer, "}");
}

/* The list is sorted. Several versions of a codec share one string. */
static void write_versions(struct ct_writer *writer, const struct ct_list *list)
{
    struct members versions = open_members(writer, "{");
    for (size_t i = 0; i < list->count;) {
        const struct ct_setting *first = list->items[i];
        struct members joined = open_members(member(&versions, first->name), "\"");
        for (const struct ct_setting *each;
             i < list->count && (each = list->items[i])->name == first->name; i++)
            put_escaped(member(&joined, NULL), each->value);
        ct_put(writer, "\"");
    }
    ct_put(writer, "}");
}

static void write_meta(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    struct members meta = open_members(writer, "{");
    string_member(&meta, "host", snapshot->host);
    string_member(&meta, "command", snapshot->command);
    count_member(&meta, "start_unix_ns", ct_round_start_time(snapshot->start_unix_ns));
    count_member(&meta, "duration_ns", snapshot->duration_ns);
    if (snapshot->cpu_ns)
        count_member(&meta, "cpu_ns", snapshot->cpu_ns);
    if (snapshot->is_filtered)
        ct_put(member(&meta, "filtered"), "true");
    write_settings(member(&meta, "options"), &snapshot->options);
    if (snapshot->tags.count)
        write_settings(member(&meta, "tags"), &snapshot->tags);
    write_versions(member(&meta, "codec_versions"), &snapshot->versions);
    struct members notes = open_members(member(&meta, "notes"), "[");
    for (size_t i = 0; i < snapshot->notes.count; i++)
        string_member(&notes, NULL, snapshot->notes.items[i]);
    ct_put(writer, "]}");
}

static void write_total(struct members *object, const void *item)
{
    const struct comptrace_total *total = item;
    string_member(object, "codec", total->codec);
    string_member(object, "direction", ct_direction_names[total->direction]);
    count_member(object, "calls", total->calls);
    count_member(object, "errors", total->errors);
    count_member(object, "uncompressed_bytes", total->uncompressed_bytes);
    count_member(object, "compressed_bytes", total->compressed_bytes);
}

static void write_module(struct members *object, const void *item)
{
    const struct comptrace_module *module = item;
    string_member(object, "path", module->path);
    string_member(object, "build_id", module->build_id);
    if (ct_module_stamp(module).unix_ms) {
        count_member(object, "stamp_unix_ms", ct_module_stamp(module).unix_ms);
        count_member(object, "owner", ct_module_stamp(module).owner);
    }
}

static void write_frame(struct members *object, const void *item)
{
    const struct ct_frame *frame = item;
    const struct comptrace_module *module = frame->public.module;
    optional_member(object, "module", module, module ? (double)ct_module_index(module) : 0, 0);
    count_member(object, "offset", frame->public.offset);
    string_member(object, "language", frame->public.language);
    string_member(object, "function", frame->public.function);
    string_member(object, "file", frame->public.file);
    if (frame->public.line)
        count_member(object, "line", frame->public.line);
    if (frame->inlined)
        ct_put(member(object, "inlined"), "true");
    string_member(object, "role", ct_role_names[ct_frame_role(&frame->public)]);
}

static void write_site_key(struct members *object, const struct ct_site *whole)
{
    const struct comptrace_site *site = &whole->public;
    string_member(object, "codec", site->codec);
    string_member(object, "direction", ct_direction_names[site->direction]);
    string_member(object, "algorithm", site->algorithm);
    if (site->level == COMPTRACE_LEVEL_UNKNOWN)
        ct_put(member(object, "level"), "null");
    else
        ct_put_integer(member(object, "level"), site->level);
    optional_member(object, "window_log", site->window_log, site->window_log, 0);
    if (site->workers)
        count_member(object, "workers", site->workers);
    for (const struct ct_flag_name *flag = ct_flag_names; flag->name; flag++)
        if (site->flags & flag->flag)
            ct_put(member(object, flag->name), "true");
    string_member(object, "program", site->program);

    struct members labels = open_members(member(object, "labels"), "{");
    for (size_t i = 0; i < site->label_count; i++)
        string_member(&labels, site->labels[i].key, site->labels[i].value);
    ct_put(object->writer, "}");
    struct members stack = open_members(member(object, "stack"), "[");
    for (size_t i = 0; i < site->depth; i++)
        count_member(&stack, NULL, ct_frame_of(site->stack[i])->index);
    ct_put(object->writer, "]");
    if (site->depth)
        count_member(object, "title", ct_frame_of(ct_site_title(site).frame)->index);
    string_member(object, "unwinder", whole->unwinder);
    if (site->stream_group)
        count_member(object, "stream_group", site->stream_group);
}

/* Bytes and nanoseconds are saved whole; counts of calls may be small, and keep a fraction. */
static unsigned decimals_of(enum ct_sum sum)
{
    bool whole = (sum > CT_SUM_CALLS && sum < CT_ESTIMATES) ||
                 (sum >= CT_SUM_FAILED_TIME && sum <= CT_SUM_RATIO_COMPRESSED) ||
                 sum >= CT_SUM_JUDGED_TIME;
    return whole ? 0 : 6;
}

static void write_waste(struct members *object, const struct ct_site_sums *figures)
{
    struct members kinds = { 0 }, names = { 0 };
    for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++) {
        const double *sums = &figures->sums[ct_waste_sums(kind)];
        if (sums[CT_WASTED_COUNT] <= 0)
            continue;
        if (!kinds.writer)
            kinds = open_members(member(object, "waste"), "{");
        struct members each = open_members(member(&kinds, ct_finding_kinds[kind].name), "{");
        for (enum ct_waste_sum sum = 0; sum < CT_WASTE_SUMS; sum++)
            ct_put_decimal(member(&each, ct_waste_sum_names[sum]),
                           sum == CT_WASTED_VARIANCE ? ct_sqrt(sums[sum]) : sums[sum],
                           sum == CT_WASTED_COUNT ? 6 : 0);
        ct_put(object->writer, "}");
    }
    ct_put(object->writer, kinds.writer ? "}" : "");
    for (unsigned bit = 0; figures->signatures && ct_signature_name(bit); bit++) {
        if (!(figures->signatures >> bit & 1))
            continue;
        if (!names.writer)
            names = open_members(member(object, "signatures"), "[");
        string_member(&names, NULL, ct_signature_name(bit));
    }
    ct_put(object->writer, names.writer ? "]" : "");
}

static bool is_known(const struct ct_site *site, enum ct_sum sum)
{
    return sum == CT_SUM_CPU
               ? site->partly_cpu
               : site->partly_counted && (sum != CT_SUM_TIME || !site->partly_untimed);
}

/* An object with a value for each estimate. */
static void write_estimates(struct members *object, const char *name, const struct ct_site *site,
                            const double values[CT_ESTIMATES], unsigned decimals)
{
    struct members each = open_members(member(object, name), "{");
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++)
        optional_member(&each, ct_sum_names[sum], is_known(site, sum), values[sum], decimals);
    ct_put(object->writer, "}");
}

static void write_errors(struct members *object, const struct ct_site *site)
{
    const double *sums = site->figures.sums;
    double errors[CT_ESTIMATES], own_errors[CT_ESTIMATES];
    bool has_allowance = false, is_weighted = false;
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++) {
        errors[sum] = ct_sqrt(ct_site_variance(site, sum));
        own_errors[sum] = ct_sqrt(sums[CT_SUM_VARIANCE + sum]);
        has_allowance |= site->unsampled_variance[sum] > 0;
        is_weighted |= sums[CT_SUM_SAMPLED + sum] != sums[sum];
    }
    write_estimates(object, "stderr", site, errors, 3);
    if (has_allowance)
        write_estimates(object, "sampling_stderr", site, own_errors, 3);
    if (site->lacks_sampled_sums)
        ct_put(member(object, "sampled"), "null");
    else if (is_weighted)
        write_estimates(object, "sampled", site, &sums[CT_SUM_SAMPLED], 0);
}

static void write_site(struct members *object, const void *item)
{
    const struct ct_site *site = item;
    const double *sums = site->figures.sums;
    write_site_key(object, site);
    count_member(object, "samples", site->figures.samples);
    for (enum ct_sum sum = 0; sum < CT_SUM_COUNT; sum++)
        if (ct_sum_names[sum] && (sum <= CT_SUM_ERRORS || sums[sum] > 0))
            optional_member(object, ct_sum_names[sum], is_known(site, sum), sums[sum],
                            decimals_of(sum));
    write_errors(object, site);
    if (site->figures.longest_period > 1)
        count_member(object, "longest_period", site->figures.longest_period);
    if (sums[CT_SUM_RATIO_VARIANCE] > 0) {
        struct members parts = open_members(member(object, "ratio_stderr_parts"), "[");
        for (size_t i = 0; i < CT_RATIO_VARIANCES; i++)
            ct_put_decimal(member(&parts, NULL), ct_sqrt(sums[CT_SUM_RATIO_VARIANCE + i]), 3);
        ct_put(object->writer, "]");
    }
    optional_member(object, "ratio", site->public.ratio > 0, site->public.ratio, 3);
    optional_member(object, "typical_size", site->public.typical_size > 0,
                    site->public.typical_size, 0);

    size_t buckets = COMPTRACE_SIZE_BUCKETS;
    while (buckets > 0 && site->figures.call_sizes[buckets - 1] == 0)
        buckets--;
    struct members sizes = open_members(member(object, "call_sizes"), "[");
    for (size_t i = 0; i < buckets; i++)
        ct_put_decimal(member(&sizes, NULL), site->figures.call_sizes[i], 6);
    ct_put(object->writer, "]");
    write_waste(object, &site->figures);
}

static void write_finding(struct members *object, const void *item)
{
    const struct ct_finding *finding = item;
    string_member(object, "kind", finding->kind->name);
    count_member(object, "site", finding->row->first_site);
    ct_put_decimal(member(object, "wasted_ns"), finding->wasted_ns.value, 0);
    ct_put_decimal(member(object, "stderr_ns"), finding->wasted_ns.standard_error, 0);
    string_member(object, "saving", finding->kind->is_upper_bound ? "upper-bound" : "measured");
    ct_put_decimal(member(object, "share"), finding->share, 4);
    string_member(object, "evidence", finding->evidence);
    string_member(object, "advice", finding->advice);
}

/* One object a line, which suits grep and diff. */
static void write_list(struct ct_writer *writer, const struct ct_list *list,
                       void (*write_item)(struct members *, const void *))
{
    struct members items = open_members(writer, list->count ? "[\n  " : "[");
    items.separator = ",\n  ";
    for (size_t i = 0; i < list->count; i++) {
        struct members object = open_members(member(&items, NULL), "{");
        write_item(&object, list->items[i]);
        ct_put(writer, "}");
    }
    ct_put(writer, "]");
}

void ct_write_json(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    struct members top = open_members(writer, "{");
    top.separator = ",\n ";
    count_member(&top, "comptrace", CT_SAVED_VERSION);
    write_meta(member(&top, "meta"), snapshot);
    write_list(member(&top, "totals"), &snapshot->totals, write_total);
    struct members dropped = open_members(member(&top, "dropped"), "{");
    count_member(&dropped, "samples", snapshot->dropped_samples);
    count_member(&dropped, "damaged_sites", snapshot->damaged_sites);
    if (snapshot->lost_samples)
        count_member(&dropped, "lost_samples", snapshot->lost_samples);
    ct_put(writer, "}");
    write_list(member(&top, "modules"), &snapshot->modules, write_module);
    write_list(member(&top, "frames"), &snapshot->frames, write_frame);
    write_list(member(&top, "sites"), &snapshot->sites, write_site);
    struct ct_summary summary;
    struct ct_list findings = ct_summarise(&summary, snapshot)
                                  ? ct_find_waste(&summary, &summary.rows)
                                  : (struct ct_list){ 0 };
    write_list(member(&top, "findings"), &findings, write_finding);
    if (findings.count)
        ct_put_decimal(member(&top, "wasted_ns"), ct_total_saving(&findings), 0);
    ct_put(writer, "}\n");
    if (summary.arena.exhausted)
        writer->error = -ENOMEM;
    ct_arena_free(&summary.arena);
}
