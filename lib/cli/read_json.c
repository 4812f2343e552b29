#include "cli/read_json.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "export/findings.h"
#include "export/json.h"

/* Far above what a host can write: 256 frames, each with inlined callers, and 128 labels. */
enum { STACK_LIMIT = 16384, LABEL_LIMIT = 256, STRING_LIMIT = 1 << 20 };

/* The first error is kept. After it every getter gives an empty value, so callers need not check.
 */
struct reader {
    comptrace_snapshot *snapshot;
    char *cause;
    const char *list; /* with `item`, where we are */
    size_t item;
    struct ct_list modules, frames; /* by their numbers in the file */
    const struct comptrace_frame *stack[STACK_LIMIT];
};

enum presence { OPTIONAL, REQUIRED };

static void refuse(struct reader *reader, const char *key, const char *problem)
{
    if (reader->cause[0])
        return;
    if (reader->list)
        snprintf(reader->cause, CT_CAUSE_SIZE, "%s[%zu].%.80s %s", reader->list, reader->item, key,
                 problem);
    else
        snprintf(reader->cause, CT_CAUSE_SIZE, "\"%.80s\" %s", key, problem);
}

/* Null counts as absent. */
static json_t *get(struct reader *reader, const json_t *object, const char *key,
                   enum presence presence)
{
    json_t *value = json_object_get(object, key);
    if (value && !json_is_null(value))
        return value;
    if (presence == REQUIRED)
        refuse(reader, key, "is missing");
    return NULL;
}

static json_t *get_container(struct reader *reader, const json_t *object, const char *key,
                             json_type type, enum presence presence)
{
    json_t *value = get(reader, object, key, presence);
    if (!value || json_typeof(value) == type)
        return value;
    refuse(reader, key, type == JSON_ARRAY ? "must be an array" : "must be an object");
    return NULL;
}

static const char *as_string(struct reader *reader, const json_t *value, const char *key)
{
    if (json_is_string(value) && json_string_length(value) <= STRING_LIMIT)
        return json_string_value(value);
    refuse(reader, key,
           json_is_string(value) ? "is longer than the limit of 1 MiB" : "must be a string");
    return "";
}

static const char *get_string(struct reader *reader, const json_t *object, const char *key,
                              enum presence presence)
{
    const json_t *value = get(reader, object, key, presence);
    return value ? as_string(reader, value, key) : presence == REQUIRED ? "" : NULL;
}

static double as_amount(struct reader *reader, const json_t *value, const char *key)
{
    double amount = json_number_value(value);
    if (!value || (json_is_number(value) && amount >= 0 && amount <= 0x1p63))
        return amount;
    refuse(reader, key, "must be a number from 0 to 2^63");
    return 0;
}

static double get_amount(struct reader *reader, const json_t *object, const char *key,
                         enum presence presence)
{
    return as_amount(reader, get(reader, object, key, presence), key);
}

/* Other tools write 1000000 as 1e6 or 1000000.0. */
static int64_t as_integer(struct reader *reader, const json_t *value, const char *key,
                          int64_t least, int64_t most)
{
    int64_t integer = json_integer_value(value);
    double real = json_real_value(value);
    bool whole = json_is_integer(value);
    if (json_is_real(value) && real >= -0x1p63 && real <= 0x1p63) {
        integer = real == 0x1p63 ? INT64_MAX : (int64_t)real;
        whole = (double)integer == real;
    }
    if (!value || (whole && integer >= least && integer <= most))
        return integer;
    char problem[96];
    snprintf(problem, sizeof problem, "must be a whole number from %jd to %jd", (intmax_t)least,
             (intmax_t)most);
    refuse(reader, key, problem);
    return 0;
}

static uint64_t get_count(struct reader *reader, const json_t *object, const char *key,
                          enum presence presence, int64_t most)
{
    return (uint64_t)as_integer(reader, get(reader, object, key, presence), key, 0, most);
}

static bool get_flag(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = get(reader, object, key, OPTIONAL);
    if (value && !json_is_boolean(value))
        refuse(reader, key, "must be true or false");
    return json_is_true(value);
}

static const void *as_reference(struct reader *reader, const json_t *value, const char *key,
                                const struct ct_list *list, const char *problem)
{
    size_t index = (size_t)as_integer(reader, value, key, 0, INT64_MAX);
    if (index < list->count)
        return list->items[index];
    refuse(reader, key, problem);
    return NULL;
}

static const char *get_codec(struct reader *reader, const json_t *object)
{
    const char *codec = get_string(reader, object, "codec", REQUIRED);
    if (!ct_codec_name_is_valid(codec))
        refuse(reader, "codec", "must be 1 to 23 letters, digits, '.', '_' or '-'");
    return codec;
}

static enum comptrace_direction get_direction(struct reader *reader, const json_t *object)
{
    const char *name = get_string(reader, object, "direction", REQUIRED);
    int direction = ct_word_index(ct_direction_names, name, strlen(name));
    if (direction < 0)
        refuse(reader, "direction", "must be \"compress\" or \"decompress\"");
    return direction > 0 ? COMPTRACE_DECOMPRESS : COMPTRACE_COMPRESS;
}

static void read_options(struct reader *reader, json_t *options)
{
    const char *name;
    json_t *value;
    json_object_foreach (options, name, value) {
        if (json_is_string(value)) {
            ct_snapshot_add_option(reader->snapshot, name, as_string(reader, value, name), false);
        } else if (json_is_number(value) || json_is_boolean(value)) {
            char number[32];
            if (json_is_real(value))
                snprintf(number, sizeof number, "%.17g", json_real_value(value));
            else
                snprintf(number, sizeof number, "%lld",
                         json_integer_value(value) + json_is_true(value));
            ct_snapshot_add_option(reader->snapshot, name, number, true);
        }
    }
}

static void read_versions(struct reader *reader, json_t *versions)
{
    const char *codec;
    json_t *value;
    json_object_foreach (versions, codec, value) {
        char *list = ct_checked(strdup(json_is_null(value) ? "" : as_string(reader, value, codec)));
        char *rest;
        for (char *one = strtok_r(list, ", ", &rest); one; one = strtok_r(NULL, ", ", &rest))
            ct_snapshot_add_version(reader->snapshot, codec, one);
        free(list);
    }
}

static void read_meta(struct reader *reader, const json_t *top)
{
    comptrace_snapshot *snapshot = reader->snapshot;
    const json_t *meta = get_container(reader, top, "meta", JSON_OBJECT, OPTIONAL);
    snapshot->host = ct_snapshot_string(snapshot, get_string(reader, meta, "host", OPTIONAL));
    snapshot->command = ct_snapshot_string(snapshot, get_string(reader, meta, "command", OPTIONAL));
    snapshot->start_unix_ns = get_count(reader, meta, "start_unix_ns", OPTIONAL, INT64_MAX);
    snapshot->duration_ns = get_count(reader, meta, "duration_ns", OPTIONAL, INT64_MAX);
    snapshot->cpu_ns = get_count(reader, meta, "cpu_ns", OPTIONAL, INT64_MAX);
    snapshot->is_filtered = get_flag(reader, meta, "filtered");
    read_options(reader, get_container(reader, meta, "options", JSON_OBJECT, OPTIONAL));
    json_t *tags = get_container(reader, meta, "tags", JSON_OBJECT, OPTIONAL), *value;
    const char *name;
    json_object_foreach (tags, name, value)
        ct_snapshot_add_tag(snapshot, name, as_string(reader, value, "tags"));
    read_versions(reader, get_container(reader, meta, "codec_versions", JSON_OBJECT, OPTIONAL));
    const json_t *notes = get_container(reader, meta, "notes", JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < json_array_size(notes); i++)
        ct_snapshot_add_note(snapshot, as_string(reader, json_array_get(notes, i), "notes"));

    const json_t *dropped = get_container(reader, top, "dropped", JSON_OBJECT, OPTIONAL);
    snapshot->dropped_samples = get_count(reader, dropped, "samples", OPTIONAL, INT64_MAX);
    snapshot->damaged_sites = get_count(reader, dropped, "damaged_sites", OPTIONAL, INT64_MAX);
}

static void read_total(struct reader *reader, const json_t *object)
{
    struct comptrace_total total = { .codec = get_codec(reader, object) };
    total.direction = get_direction(reader, object);
    total.calls = get_count(reader, object, "calls", REQUIRED, INT64_MAX);
    total.errors = get_count(reader, object, "errors", OPTIONAL, INT64_MAX);
    total.uncompressed_bytes = get_count(reader, object, "uncompressed_bytes", REQUIRED, INT64_MAX);
    total.compressed_bytes = get_count(reader, object, "compressed_bytes", REQUIRED, INT64_MAX);
    ct_snapshot_add_total(reader->snapshot, &total);
}

static void remember(struct reader *reader, struct ct_list *list, const void *item)
{
    ct_push(&reader->snapshot->arena, list, ct_checked((void *)item));
}

static void read_module(struct reader *reader, const json_t *object)
{
    const char *path = get_string(reader, object, "path", REQUIRED);
    const char *build_id = get_string(reader, object, "build_id", OPTIONAL);
    if (build_id && build_id[strspn(build_id, "0123456789abcdefABCDEF")])
        refuse(reader, "build_id", "must be hexadecimal");
    remember(reader, &reader->modules,
             ct_snapshot_module(reader->snapshot, path, build_id && *build_id ? build_id : NULL));
}

static void read_frame(struct reader *reader, const json_t *object)
{
    struct ct_frame frame = { 0 };
    const json_t *module = get(reader, object, "module", OPTIONAL);
    if (module)
        frame.public.module =
            as_reference(reader, module, "module", &reader->modules, "is not one of the modules");
    frame.public.offset = get_count(reader, object, "offset", OPTIONAL, INT64_MAX);
    frame.function = get_string(reader, object, "function", OPTIONAL);
    frame.file = get_string(reader, object, "file", OPTIONAL);
    frame.line = (uint32_t)get_count(reader, object, "line", OPTIONAL, UINT32_MAX);
    frame.inlined = get_flag(reader, object, "inlined");
    remember(reader, &reader->frames, ct_snapshot_frame(reader->snapshot, &frame));
}

static void read_settings(struct reader *reader, const json_t *object, struct comptrace_site *site)
{
    site->codec = get_codec(reader, object);
    site->direction = get_direction(reader, object);
    const json_t *level = get(reader, object, "level", OPTIONAL);
    site->level = level ? (int32_t)as_integer(reader, level, "level", -INT32_MAX, INT32_MAX)
                        : COMPTRACE_LEVEL_UNKNOWN;
    site->window_log = (uint32_t)get_count(reader, object, "window_log", OPTIONAL, UINT8_MAX);
    const char *algorithm = get_string(reader, object, "algorithm", OPTIONAL);
    const char *comma = algorithm ? strrchr(algorithm, ',') : NULL;
    if (!site->window_log && comma)
        site->window_log = (uint8_t)strtoul(comma + 1, NULL, 10);
    site->workers = (uint32_t)get_count(reader, object, "workers", OPTIONAL, UINT16_MAX);
    for (const struct ct_flag_name *flag = ct_flag_names; flag->name; flag++)
        site->flags |= get_flag(reader, object, flag->name) ? (uint32_t)flag->flag : 0;
    if (!get(reader, object, "time_ns", OPTIONAL))
        site->flags |= COMPTRACE_TIME_UNKNOWN;
}

static void read_figures(struct reader *reader, const json_t *object, struct ct_site *site)
{
    double *sums = site->figures.sums;
    site->figures.samples = get_count(reader, object, "samples", OPTIONAL, INT64_MAX);
    for (enum ct_sum sum = 0; sum < CT_SUM_COUNT; sum++)
        if (ct_sum_names[sum])
            sums[sum] = get_amount(reader, object, ct_sum_names[sum],
                                   sum < CT_SUM_TIME ? REQUIRED : OPTIONAL);
    const json_t *errors = get_container(reader, object, "stderr", JSON_OBJECT, OPTIONAL);
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++) {
        double error = get_amount(reader, errors, ct_sum_names[sum], OPTIONAL);
        sums[CT_SUM_VARIANCE + sum] = error * error;
    }
    const json_t *sizes = get_container(reader, object, "call_sizes", JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < json_array_size(sizes); i++)
        site->figures.call_sizes[CT_MIN(i, COMPTRACE_SIZE_BUCKETS - 1)] +=
            as_amount(reader, json_array_get(sizes, i), "call_sizes");

    /* A writer that gives only the basic fields means the plain ratio of its bytes. */
    if (!json_object_get(object, "ratio") && !sizes && sums[CT_SUM_RATIO_COMPRESSED] == 0) {
        sums[CT_SUM_RATIO_UNCOMPRESSED] = sums[CT_SUM_UNCOMPRESSED];
        sums[CT_SUM_RATIO_COMPRESSED] = sums[CT_SUM_COMPRESSED];
    }
}

static void read_waste(struct reader *reader, const json_t *object, struct ct_site_sums *figures)
{
    const json_t *waste = get_container(reader, object, "waste", JSON_OBJECT, OPTIONAL);
    for (enum ct_waste kind = 0; waste && kind < CT_WASTES; kind++) {
        const json_t *each =
            get_container(reader, waste, ct_waste_names[kind], JSON_OBJECT, OPTIONAL);
        double *sums = &figures->sums[ct_waste_sums(kind)];
        for (enum ct_waste_sum sum = 0; sum < CT_WASTE_SUMS; sum++)
            sums[sum] = get_amount(reader, each, ct_waste_sum_names[sum], OPTIONAL);
        sums[CT_WASTED_VARIANCE] *= sums[CT_WASTED_VARIANCE];
    }
    const json_t *names = get_container(reader, object, "signatures", JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = as_string(reader, json_array_get(names, i), "signatures");
        for (unsigned bit = 0; ct_signature_name(bit); bit++)
            figures->signatures |= (ct_signatures)(strcmp(name, ct_signature_name(bit)) == 0)
                                   << bit;
    }
}

static void read_site(struct reader *reader, const json_t *object)
{
    struct comptrace_label labels[LABEL_LIMIT];
    struct ct_site whole = { .public = { .labels = labels, .stack = reader->stack } };
    struct comptrace_site *site = &whole.public;
    read_settings(reader, object, site);
    read_figures(reader, object, &whole);
    read_waste(reader, object, &whole.figures);
    const char *program = get_string(reader, object, "program", OPTIONAL);
    site->program = program ? program : "";
    whole.unwinder = get_string(reader, object, "unwinder", OPTIONAL);

    json_t *pairs = get_container(reader, object, "labels", JSON_OBJECT, OPTIONAL), *value;
    const json_t *stack = get_container(reader, object, "stack", JSON_ARRAY, OPTIONAL);
    if (json_object_size(pairs) > LABEL_LIMIT)
        refuse(reader, "labels", "has more than the limit of 256 labels");
    if (json_array_size(stack) > STACK_LIMIT)
        refuse(reader, "stack", "has more than the limit of 16384 frames");
    if (reader->cause[0])
        return;
    const char *key;
    json_object_foreach (pairs, key, value)
        labels[site->label_count++] =
            (struct comptrace_label){ key, as_string(reader, value, "labels") };
    for (; site->depth < json_array_size(stack); site->depth++)
        reader->stack[site->depth] =
            as_reference(reader, json_array_get(stack, site->depth), "stack", &reader->frames,
                         "names a frame that is not there");
    ct_snapshot_add_site(reader->snapshot, &whole);
}

static void read_list(struct reader *reader, const json_t *top, const char *name,
                      enum presence presence, void (*read_item)(struct reader *, const json_t *))
{
    const json_t *list = get_container(reader, top, name, JSON_ARRAY, presence);
    for (size_t i = 0; i < json_array_size(list) && !reader->cause[0]; i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_object(item)) {
            refuse(reader, name, "must hold only objects");
            break;
        }
        reader->list = name;
        reader->item = i;
        read_item(reader, item);
        reader->list = NULL;
    }
}

static json_t *parse(const char *bytes, size_t size, char cause[CT_CAUSE_SIZE])
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t mark = size >= 3 && memcmp(bytes, byte_order_mark, 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *top = json_loadb(bytes + mark, size - mark, 0, &error);
    const json_t *version = json_object_get(top, "comptrace");
    if (json_is_number(version) && json_number_value(version) == CT_SAVED_VERSION)
        return top;

    size_t first = mark;
    while (first < size && bytes[first] && strchr(" \t\r\n", bytes[first]))
        first++;
    if (json_is_number(version))
        snprintf(cause, CT_CAUSE_SIZE, "a profile in format %g; this comptrace reads format %d",
                 json_number_value(version), CT_SAVED_VERSION);
    else if (top)
        snprintf(cause, CT_CAUSE_SIZE,
                 "not a comptrace profile: its JSON has no \"comptrace\" version");
    else if (first == size)
        snprintf(cause, CT_CAUSE_SIZE, "the file is empty");
    else if (bytes[first] != '{')
        snprintf(cause, CT_CAUSE_SIZE,
                 "not a comptrace profile: neither a JSON object in UTF-8 nor a live file");
    else
        snprintf(cause, CT_CAUSE_SIZE, "%s at line %d, column %d: %s",
                 (size_t)error.position >= size - mark &&
                         json_error_code(&error) != json_error_end_of_input_expected
                     ? "truncated"
                     : "invalid JSON",
                 error.line, error.column, error.text);
    json_decref(top);
    return NULL;
}

comptrace_snapshot *ct_read_json(const char *bytes, size_t size, char cause[CT_CAUSE_SIZE])
{
    cause[0] = '\0';
    json_t *top = parse(bytes, size, cause);
    if (!top)
        return NULL;
    comptrace_snapshot *snapshot = ct_checked(ct_snapshot_new());
    struct reader *reader = ct_checked(ct_arena_take(&snapshot->arena, sizeof *reader));
    reader->snapshot = snapshot;
    reader->cause = cause;
    read_meta(reader, top);
    read_list(reader, top, "totals", REQUIRED, read_total);
    read_list(reader, top, "modules", OPTIONAL, read_module);
    read_list(reader, top, "frames", OPTIONAL, read_frame);
    read_list(reader, top, "sites", REQUIRED, read_site);
    json_decref(top);
    if (!cause[0])
        return ct_checked(ct_snapshot_finish(snapshot) ? snapshot : NULL);
    ct_snapshot_free(snapshot);
    return NULL;
}
