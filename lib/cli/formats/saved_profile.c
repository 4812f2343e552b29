#include "cli/formats/saved_profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/support/json_tree.h"
#include "cli/support/memory.h"
#include "export/json.h"
#include "snapshot/findings.h"

/* Far above what a host can write: 256 frames, each with inlined callers, and 128 labels. */
enum { STACK_LIMIT = 16384, LABEL_LIMIT = 256, STRING_LIMIT = 1 << 20 };

/* The first error is kept. After it, getters give empty values, so callers need not check. */
struct reader {
    bool is_version_1, has_allowances;
    comptrace_snapshot *snapshot;
    char *cause;
    const char *list; /* with `item`, the place that an error names */
    size_t item;
    struct ct_list modules, frames; /* by their numbers in the file */
    const struct comptrace_frame *stack[STACK_LIMIT];
};

enum presence { OPTIONAL, REQUIRED };

static bool has_type(const struct ct_json *value, enum ct_json_type type)
{
    return value && value->type == type;
}

static bool is_number(const struct ct_json *value)
{
    return has_type(value, CT_JSON_INTEGER) || has_type(value, CT_JSON_REAL);
}

static double number_of(const struct ct_json *value)
{
    return !is_number(value)             ? 0
           : value->type == CT_JSON_REAL ? value->real
                                         : (double)value->integer;
}

static size_t count_of(const struct ct_json *container)
{
    return container ? container->count : 0;
}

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
static const struct ct_json *get(struct reader *reader, const struct ct_json *object,
                                 const char *key, enum presence presence)
{
    const struct ct_json *value = ct_json_member(object, key);
    if (value && !has_type(value, CT_JSON_NULL))
        return value;
    if (presence == REQUIRED)
        refuse(reader, key, "is missing");
    return NULL;
}

static const struct ct_json *get_container(struct reader *reader, const struct ct_json *object,
                                           const char *key, enum ct_json_type type,
                                           enum presence presence)
{
    const struct ct_json *value = get(reader, object, key, presence);
    if (!value || value->type == type)
        return value;
    refuse(reader, key, type == CT_JSON_ARRAY ? "must be an array" : "must be an object");
    return NULL;
}

static const char *as_string(struct reader *reader, const struct ct_json *value, const char *key)
{
    if (has_type(value, CT_JSON_STRING) && value->count <= STRING_LIMIT)
        return value->string;
    refuse(reader, key,
           has_type(value, CT_JSON_STRING) ? "is longer than the limit of 1 MiB"
                                           : "must be a string");
    return "";
}

static const char *get_string(struct reader *reader, const struct ct_json *object, const char *key,
                              enum presence presence)
{
    const struct ct_json *value = get(reader, object, key, presence);
    return value ? as_string(reader, value, key) : presence == REQUIRED ? "" : NULL;
}

static double as_amount(struct reader *reader, const struct ct_json *value, const char *key)
{
    double amount = number_of(value);
    if (!value || (is_number(value) && amount >= 0 && amount <= 0x1p63))
        return amount;
    refuse(reader, key, "must be a number from 0 to 2^63");
    return 0;
}

static double get_amount(struct reader *reader, const struct ct_json *object, const char *key,
                         enum presence presence)
{
    return as_amount(reader, get(reader, object, key, presence), key);
}

/* Other tools write 1000000 as 1e6 or 1000000.0. */
static int64_t as_integer(struct reader *reader, const struct ct_json *value, const char *key,
                          int64_t least, int64_t most)
{
    int64_t integer = has_type(value, CT_JSON_INTEGER) ? value->integer : 0;
    double real = number_of(value);
    bool whole = has_type(value, CT_JSON_INTEGER);
    if (has_type(value, CT_JSON_REAL) && real >= -0x1p63 && real <= 0x1p63) {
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

static uint64_t get_count(struct reader *reader, const struct ct_json *object, const char *key,
                          enum presence presence, int64_t most)
{
    return (uint64_t)as_integer(reader, get(reader, object, key, presence), key, 0, most);
}

static bool get_flag(struct reader *reader, const struct ct_json *object, const char *key)
{
    const struct ct_json *value = get(reader, object, key, OPTIONAL);
    if (value && !has_type(value, CT_JSON_BOOLEAN))
        refuse(reader, key, "must be true or false");
    return value && value->type == CT_JSON_BOOLEAN && value->integer;
}

static const void *as_reference(struct reader *reader, const struct ct_json *value, const char *key,
                                const struct ct_list *list, const char *problem)
{
    size_t index = (size_t)as_integer(reader, value, key, 0, INT64_MAX);
    if (index < list->count)
        return list->items[index];
    refuse(reader, key, problem);
    return NULL;
}

static const char *get_codec(struct reader *reader, const struct ct_json *object)
{
    const char *codec = get_string(reader, object, "codec", REQUIRED);
    if (!ct_codec_name_is_valid(codec))
        refuse(reader, "codec", "must be 1 to 23 letters, digits, '.', '_' or '-'");
    return codec;
}

static enum comptrace_direction get_direction(struct reader *reader, const struct ct_json *object)
{
    const char *name = get_string(reader, object, "direction", REQUIRED);
    int direction = ct_word_index(ct_direction_names, name, strlen(name));
    if (direction < 0)
        refuse(reader, "direction", "must be \"compress\" or \"decompress\"");
    return direction > 0 ? COMPTRACE_DECOMPRESS : COMPTRACE_COMPRESS;
}

static void read_options(struct reader *reader, const struct ct_json *options)
{
    for (size_t i = 0; i < count_of(options); i++) {
        const struct ct_json *value = &options->items[i];
        const char *name = value->key;
        if (has_type(value, CT_JSON_STRING)) {
            ct_snapshot_add_option(reader->snapshot, name, as_string(reader, value, name), false);
        } else if (is_number(value) || has_type(value, CT_JSON_BOOLEAN)) {
            char number[32];
            if (has_type(value, CT_JSON_REAL))
                snprintf(number, sizeof number, value->real < 1e14 ? "%.15g" : "%.17g",
                         value->real);
            else
                snprintf(number, sizeof number, "%jd", (intmax_t)value->integer);
            ct_snapshot_add_option(reader->snapshot, name, number, true);
        }
    }
}

static void read_versions(struct reader *reader, const struct ct_json *versions)
{
    for (size_t i = 0; i < count_of(versions); i++) {
        const struct ct_json *value = &versions->items[i];
        const char *codec = value->key;
        char *list = ct_check_alloc(
            strdup(has_type(value, CT_JSON_NULL) ? "" : as_string(reader, value, codec)));
        char *rest;
        for (char *one = strtok_r(list, ", ", &rest); one; one = strtok_r(NULL, ", ", &rest))
            ct_snapshot_add_version(reader->snapshot, codec, one);
        free(list);
    }
}

static void read_meta(struct reader *reader, const struct ct_json *top)
{
    comptrace_snapshot *snapshot = reader->snapshot;
    const struct ct_json *meta = get_container(reader, top, "meta", CT_JSON_OBJECT, OPTIONAL);
    snapshot->host = ct_snapshot_string(snapshot, get_string(reader, meta, "host", OPTIONAL));
    snapshot->command = ct_snapshot_string(snapshot, get_string(reader, meta, "command", OPTIONAL));
    snapshot->start_unix_ns = get_count(reader, meta, "start_unix_ns", OPTIONAL, INT64_MAX);
    if (!reader->is_version_1) /* jq prints the nearest double, with only 17 digits */
        snapshot->start_unix_ns = ct_round_start_time(snapshot->start_unix_ns);
    snapshot->duration_ns = get_count(reader, meta, "duration_ns", OPTIONAL, INT64_MAX);
    snapshot->cpu_ns = get_count(reader, meta, "cpu_ns", OPTIONAL, INT64_MAX);
    snapshot->is_filtered = get_flag(reader, meta, "filtered");
    read_options(reader, get_container(reader, meta, "options", CT_JSON_OBJECT, OPTIONAL));
    const struct ct_json *tags = get_container(reader, meta, "tags", CT_JSON_OBJECT, OPTIONAL);
    for (size_t i = 0; i < count_of(tags); i++)
        ct_snapshot_add_tag(snapshot, tags->items[i].key,
                            as_string(reader, &tags->items[i], "tags"));
    read_versions(reader, get_container(reader, meta, "codec_versions", CT_JSON_OBJECT, OPTIONAL));
    const struct ct_json *notes = get_container(reader, meta, "notes", CT_JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < count_of(notes); i++)
        ct_snapshot_add_note(snapshot, as_string(reader, &notes->items[i], "notes"));

    const struct ct_json *dropped = get_container(reader, top, "dropped", CT_JSON_OBJECT, OPTIONAL);
    snapshot->dropped_samples = get_count(reader, dropped, "samples", OPTIONAL, INT64_MAX);
    snapshot->damaged_sites = get_count(reader, dropped, "damaged_sites", OPTIONAL, INT64_MAX);
    snapshot->lost_samples = get_count(reader, dropped, "lost_samples", OPTIONAL, INT64_MAX);
}

static void read_total(struct reader *reader, const struct ct_json *object)
{
    struct comptrace_total total = { .codec = get_codec(reader, object) };
    total.direction = get_direction(reader, object);
    total.calls = get_count(reader, object, "calls", REQUIRED, INT64_MAX);
    total.errors = get_count(reader, object, "errors", OPTIONAL, INT64_MAX);
    total.uncompressed_bytes = get_count(reader, object, "uncompressed_bytes", REQUIRED, INT64_MAX);
    total.compressed_bytes = get_count(reader, object, "compressed_bytes", REQUIRED, INT64_MAX);
    ct_snapshot_add_total(reader->snapshot, &total);
}

static void append_checked(struct reader *reader, struct ct_list *list, const void *item)
{
    ct_append(&reader->snapshot->arena, list, ct_check_alloc((void *)item));
}

static void read_module(struct reader *reader, const struct ct_json *object)
{
    const char *path = get_string(reader, object, "path", REQUIRED);
    const char *build_id = get_string(reader, object, "build_id", OPTIONAL);
    if (build_id && build_id[strspn(build_id, "0123456789abcdefABCDEF")])
        refuse(reader, "build_id", "must be hexadecimal");
    struct ct_file_stamp stamp = { get_count(reader, object, "stamp_unix_ms", OPTIONAL, INT64_MAX),
                                   get_count(reader, object, "owner", OPTIONAL, INT64_MAX) };
    append_checked(
        reader, &reader->modules,
        ct_snapshot_module(reader->snapshot, path, build_id && *build_id ? build_id : NULL, stamp));
}

static void read_frame(struct reader *reader, const struct ct_json *object)
{
    struct ct_frame frame = { 0 };
    const struct ct_json *module = get(reader, object, "module", OPTIONAL);
    if (module)
        frame.public.module =
            as_reference(reader, module, "module", &reader->modules, "is not one of the modules");
    frame.public.offset = get_count(reader, object, "offset", OPTIONAL, INT64_MAX);
    frame.public.language = get_string(reader, object, "language", OPTIONAL);
    frame.public.function = get_string(reader, object, "function", OPTIONAL);
    frame.public.file = get_string(reader, object, "file", OPTIONAL);
    frame.public.line = (uint32_t)get_count(reader, object, "line", OPTIONAL, UINT32_MAX);
    frame.inlined = get_flag(reader, object, "inlined");
    append_checked(reader, &reader->frames, ct_snapshot_frame(reader->snapshot, &frame));
}

static void read_settings(struct reader *reader, const struct ct_json *object,
                          struct comptrace_site *site)
{
    site->codec = get_codec(reader, object);
    site->direction = get_direction(reader, object);
    const struct ct_json *level = get(reader, object, "level", OPTIONAL);
    site->level = level ? (int32_t)as_integer(reader, level, "level", -INT32_MAX, INT32_MAX)
                        : COMPTRACE_LEVEL_UNKNOWN;
    site->window_log = (uint32_t)get_count(reader, object, "window_log", OPTIONAL, UINT8_MAX);
    const char *algorithm = get_string(reader, object, "algorithm", OPTIONAL);
    const char *comma = algorithm ? strrchr(algorithm, ',') : NULL;
    if (!site->window_log && comma)
        site->window_log = (uint8_t)strtoul(comma + 1, NULL, 10);
    site->stream_group = get_count(reader, object, "stream_group", OPTIONAL, INT64_MAX);
    site->workers = (uint32_t)get_count(reader, object, "workers", OPTIONAL, UINT16_MAX);
    for (const struct ct_flag_name *flag = ct_flag_names; flag->name; flag++)
        site->flags |= get_flag(reader, object, flag->name) ? (uint32_t)flag->flag : 0;
    if (!(site->flags & COMPTRACE_SCANNED) && !get(reader, object, "time_ns", OPTIONAL))
        site->flags |= COMPTRACE_TIME_UNKNOWN;
}

static void read_errors(struct reader *reader, const struct ct_json *object, struct ct_site *site)
{
    double *sums = site->figures.sums;
    const struct ct_json *errors =
        get_container(reader, object, "stderr", CT_JSON_OBJECT, OPTIONAL);
    const struct ct_json *own_errors =
        get_container(reader, object, "sampling_stderr", CT_JSON_OBJECT, OPTIONAL);
    const struct ct_json *sampled =
        get_container(reader, object, "sampled", CT_JSON_OBJECT, OPTIONAL);
    reader->has_allowances |= own_errors != NULL;
    /* Without the field, each sample stood for itself. It is null where nobody knows. */
    site->lacks_sampled_sums =
        !sampled && (reader->is_version_1 || ct_json_member(object, "sampled"));
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++) {
        const char *name = ct_sum_names[sum];
        double error = get_amount(reader, errors, name, OPTIONAL);
        double own = own_errors ? get_amount(reader, own_errors, name, OPTIONAL) : error;
        sums[CT_SUM_VARIANCE + sum] = own * own;
        site->unsampled_variance[sum] = CT_MAX(error * error - own * own, 0);
        sums[CT_SUM_SAMPLED + sum] =
            sampled ? get_amount(reader, sampled, name, OPTIONAL) : sums[sum];
    }
}

/* Whatever else it claims, it has only CPU time. */
static void read_scanned_figures(struct reader *reader, const struct ct_json *object,
                                 struct ct_site *site)
{
    double *sums = site->figures.sums;
    const struct ct_json *errors =
        get_container(reader, object, "stderr", CT_JSON_OBJECT, OPTIONAL);
    double error = get_amount(reader, errors, "cpu_ns", OPTIONAL);
    site->figures.samples = get_count(reader, object, "samples", OPTIONAL, INT64_MAX);
    sums[CT_SUM_CPU] = get_amount(reader, object, "cpu_ns", REQUIRED);
    sums[CT_SUM_SAMPLED + CT_SUM_CPU] = sums[CT_SUM_CPU];
    sums[CT_SUM_VARIANCE + CT_SUM_CPU] = error * error;
    site->public.stream_group = 0;
}

static void read_figures(struct reader *reader, const struct ct_json *object, struct ct_site *site)
{
    double *sums = site->figures.sums;
    site->figures.longest_period = get_count(reader, object, "longest_period", OPTIONAL, INT64_MAX);
    site->figures.samples = get_count(reader, object, "samples", OPTIONAL, INT64_MAX);
    for (enum ct_sum sum = 0; sum < CT_SUM_COUNT; sum++)
        if (ct_sum_names[sum])
            sums[sum] = get_amount(reader, object, ct_sum_names[sum],
                                   sum < CT_SUM_TIME ? REQUIRED : OPTIONAL);
    read_errors(reader, object, site);
    if (!get(reader, object, "cpu_ns", OPTIONAL))
        ct_site_use_elapsed_time(site);
    const struct ct_json *parts =
        get_container(reader, object, "ratio_stderr_parts", CT_JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < CT_MIN(count_of(parts), CT_RATIO_VARIANCES); i++) {
        double part = as_amount(reader, &parts->items[i], "ratio_stderr_parts");
        sums[CT_SUM_RATIO_VARIANCE + i] = part * part;
    }
    const struct ct_json *sizes =
        get_container(reader, object, "call_sizes", CT_JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < count_of(sizes); i++)
        site->figures.call_sizes[CT_MIN(i, COMPTRACE_SIZE_BUCKETS - 1)] +=
            as_amount(reader, &sizes->items[i], "call_sizes");

    /* A writer that gives only the basic fields means the plain ratio of its bytes. */
    if (!ct_json_member(object, "ratio") && !sizes && sums[CT_SUM_RATIO_COMPRESSED] == 0) {
        sums[CT_SUM_RATIO_UNCOMPRESSED] = sums[CT_SUM_UNCOMPRESSED];
        sums[CT_SUM_RATIO_COMPRESSED] = sums[CT_SUM_COMPRESSED];
    }
}

static void read_waste(struct reader *reader, const struct ct_json *object,
                       struct ct_site_sums *figures)
{
    const struct ct_json *waste = get_container(reader, object, "waste", CT_JSON_OBJECT, OPTIONAL);
    for (enum ct_finding_kind kind = 0; waste && kind < CT_WASTES; kind++) {
        const struct ct_json *each =
            get_container(reader, waste, ct_finding_kinds[kind].name, CT_JSON_OBJECT, OPTIONAL);
        double *sums = &figures->sums[ct_waste_sums(kind)];
        for (enum ct_waste_sum sum = 0; sum < CT_WASTE_SUMS; sum++)
            sums[sum] = get_amount(reader, each, ct_waste_sum_names[sum], OPTIONAL);
        sums[CT_WASTED_VARIANCE] *= sums[CT_WASTED_VARIANCE];
    }
    const struct ct_json *names =
        get_container(reader, object, "signatures", CT_JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < count_of(names); i++) {
        const char *name = as_string(reader, &names->items[i], "signatures");
        for (unsigned bit = 0; ct_signature_name(bit); bit++)
            figures->signatures |= (ct_signatures)(strcmp(name, ct_signature_name(bit)) == 0)
                                   << bit;
    }
}

static void read_site(struct reader *reader, const struct ct_json *object)
{
    struct comptrace_label labels[LABEL_LIMIT];
    struct ct_site whole = { .public = { .labels = labels, .stack = reader->stack } };
    struct comptrace_site *site = &whole.public;
    read_settings(reader, object, site);
    if (site->flags & COMPTRACE_SCANNED) {
        read_scanned_figures(reader, object, &whole);
    } else {
        read_figures(reader, object, &whole);
        read_waste(reader, object, &whole.figures);
    }
    const char *program = get_string(reader, object, "program", OPTIONAL);
    site->program = program ? program : "";
    whole.unwinder = get_string(reader, object, "unwinder", OPTIONAL);

    const struct ct_json *pairs = get_container(reader, object, "labels", CT_JSON_OBJECT, OPTIONAL);
    const struct ct_json *stack = get_container(reader, object, "stack", CT_JSON_ARRAY, OPTIONAL);
    if (count_of(pairs) > LABEL_LIMIT)
        refuse(reader, "labels", "has more than the limit of 256 labels");
    if (count_of(stack) > STACK_LIMIT)
        refuse(reader, "stack", "has more than the limit of 16384 frames");
    if (reader->cause[0])
        return;
    for (size_t i = 0; i < count_of(pairs); i++) {
        const struct ct_json *pair = &pairs->items[i];
        if (ct_json_member(pairs, pair->key) == pair)
            labels[site->label_count++] =
                (struct comptrace_label){ pair->key, as_string(reader, pair, "labels") };
    }
    for (; site->depth < count_of(stack); site->depth++)
        reader->stack[site->depth] =
            as_reference(reader, &stack->items[site->depth], "stack", &reader->frames,
                         "names a frame that is not there");
    ct_snapshot_add_site(reader->snapshot, &whole, CT_ADD_SUMS);
}

static void read_list(struct reader *reader, const struct ct_json *top, const char *name,
                      enum presence presence,
                      void (*read_item)(struct reader *, const struct ct_json *))
{
    const struct ct_json *list = get_container(reader, top, name, CT_JSON_ARRAY, presence);
    for (size_t i = 0; i < count_of(list) && !reader->cause[0]; i++) {
        const struct ct_json *item = &list->items[i];
        if (!has_type(item, CT_JSON_OBJECT)) {
            refuse(reader, name, "must hold only objects");
            break;
        }
        reader->list = name;
        reader->item = i;
        read_item(reader, item);
        reader->list = NULL;
    }
}

static const struct ct_json *parse(struct ct_arena *arena, const char *bytes, size_t size,
                                   char cause[CT_CAUSE_SIZE])
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t mark = size >= 3 && memcmp(bytes, byte_order_mark, 3) == 0 ? 3 : 0;
    char error[CT_JSON_ERROR_SIZE];
    const struct ct_json *top = ct_json_parse(arena, bytes + mark, size - mark, error);
    const struct ct_json *version = ct_json_member(top, "comptrace");
    if (is_number(version) && (number_of(version) == 1 || number_of(version) == CT_SAVED_VERSION))
        return top;

    size_t first = mark;
    while (first < size && bytes[first] && strchr(" \t\r\n", bytes[first]))
        first++;
    if (is_number(version))
        snprintf(cause, CT_CAUSE_SIZE,
                 "a profile in format %g; this comptrace reads formats 1 to %d", number_of(version),
                 CT_SAVED_VERSION);
    else if (top)
        snprintf(cause, CT_CAUSE_SIZE,
                 "not a comptrace profile: its JSON has no \"comptrace\" version");
    else if (first == size)
        snprintf(cause, CT_CAUSE_SIZE, "the file is empty");
    else if (bytes[first] != '{')
        snprintf(cause, CT_CAUSE_SIZE,
                 "not a comptrace profile: neither a JSON object in UTF-8 nor a live file");
    else
        snprintf(cause, CT_CAUSE_SIZE, "%s", error);
    return NULL;
}

comptrace_snapshot *ct_read_json(const char *bytes, size_t size, char cause[CT_CAUSE_SIZE])
{
    cause[0] = '\0';
    struct ct_arena tree = { 0 };
    const struct ct_json *top = parse(&tree, bytes, size, cause);
    if (!top) {
        ct_arena_free(&tree);
        return NULL;
    }
    comptrace_snapshot *snapshot = ct_check_alloc(ct_snapshot_new());
    struct reader *reader = ct_check_alloc(ct_arena_take(&snapshot->arena, sizeof *reader));
    reader->snapshot = snapshot;
    reader->cause = cause;
    reader->is_version_1 = number_of(ct_json_member(top, "comptrace")) == 1;
    read_meta(reader, top);
    read_list(reader, top, "totals", REQUIRED, read_total);
    read_list(reader, top, "modules", OPTIONAL, read_module);
    read_list(reader, top, "frames", OPTIONAL, read_frame);
    read_list(reader, top, "sites", REQUIRED, read_site);
    ct_arena_free(&tree);
    /* Another writer may give none. A filtered profile lacks sites that its totals count. */
    if (!cause[0] && !reader->has_allowances && !snapshot->is_filtered)
        ct_snapshot_allow_for_unsampled(snapshot);
    if (!cause[0])
        return ct_check_alloc(ct_snapshot_finish(snapshot) ? snapshot : NULL);
    ct_snapshot_free(snapshot);
    return NULL;
}
