/*
 * Protobuf lets the items of repeated fields come in any mix. So each string, mapping, function and
 * location is written when it is first needed, and only its number is remembered.
 */
#include "export/pprof.h"

#include <errno.h>
#include <pb_encode.h>
#include <string.h>

#include "export/gzip.h"
#include "export/text.h"

/* The field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_SAMPLE_TYPE
};
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };

enum {
    LONGEST_FIELD = 11, /* a tag and a varint */
    MOST_FLAT_FIELDS = 10,
    LONGEST_PAIR = 2 + 2 * LONGEST_FIELD,
    PHRASE_SIZE = 1024
};

static const struct {
    const char *name, *unit;
} sample_types[CT_ESTIMATES] = {
    [CT_SUM_CALLS] = { "calls", "count" },
    [CT_SUM_UNCOMPRESSED] = { "uncompressed_bytes", "bytes" },
    [CT_SUM_COMPRESSED] = { "compressed_bytes", "bytes" },
    [CT_SUM_TIME] = { "time", "nanoseconds" },
    [CT_SUM_CPU] = { "cpu", "nanoseconds" },
};

enum {
    LABEL_CODEC,
    LABEL_DIRECTION,
    LABEL_LEVEL,
    LABEL_PROGRAM,
    LABEL_TIME,
    LABEL_CPU,
    LABEL_SCANNED,
    OWN_LABELS
};
static const char *const own_labels[OWN_LABELS + 1] = { "codec",   "direction", "level",  "program",
                                                        "time_ns", "cpu_ns",    "scanned" };

struct scratch {
    void *bytes;
    size_t size;
};

/* Too large for the stack of some threads, so it lives in an arena. */
struct encoder {
    struct ct_arena *arena;
    const comptrace_snapshot *snapshot;
    struct ct_gzip gzip;
    pb_ostream_t profile;
    struct ct_table strings, mappings, functions, locations;
    struct scratch string, location, sample;
    bool *has_names;   /* by module */
    bool has_cpu_time; /* in some site; the others then give their elapsed time, with a label */
    double calls_owed;
    char phrase[PHRASE_SIZE];
};

/* ---- Messages ----------------------------------------------------------------------------- */

/* No result is checked here: buffers are large enough, and the writer keeps its own error. */

static bool write_to_gzip(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size)
{
    ct_put_bytes(stream->state, (const char *)bytes, size);
    return true;
}

static void put_number(pb_ostream_t *stream, uint32_t field, uint64_t number)
{
    pb_encode_tag(stream, PB_WT_VARINT, field);
    pb_encode_varint(stream, number);
}

static void put_bytes(pb_ostream_t *stream, uint32_t field, const void *bytes, size_t size)
{
    pb_encode_tag(stream, PB_WT_STRING, field);
    pb_encode_string(stream, bytes, size);
}

/* A message whose fields are the numbers from 1 up. */
static void put_flat(pb_ostream_t *stream, uint32_t field, const uint64_t *values, size_t count)
{
    pb_byte_t bytes[MOST_FLAT_FIELDS * LONGEST_FIELD];
    pb_ostream_t message = pb_ostream_from_buffer(bytes, sizeof bytes);
    for (uint32_t i = 0; i < count; i++)
        if (values[i])
            put_number(&message, i + 1, values[i]);
    put_bytes(stream, field, bytes, message.bytes_written);
}

static bool reserve(struct encoder *encoder, struct scratch *scratch, size_t size)
{
    if (scratch->size < size) {
        scratch->bytes = ct_arena_take(encoder->arena, 2 * size);
        scratch->size = scratch->bytes ? 2 * size : 0;
    }
    return scratch->bytes;
}

/* ---- What samples refer to ---------------------------------------------------------------- */

/* Numbers the keys of a table from 1. True if this one is new, and so has yet to be written. */
static bool is_new(struct encoder *encoder, struct ct_table *table, const void *key, size_t size,
                   uint64_t *id)
{
    struct ct_entry *entry = ct_table_intern(encoder->arena, table, key, size);
    bool unseen = entry && !entry->value;
    if (unseen)
        entry->value = (void *)table->count;
    *id = entry ? (uintptr_t)entry->value : 0;
    return unseen;
}

/* Protobuf's strings must be UTF-8, and pprof prints them on terminals as they are. */
static uint64_t string_index(struct encoder *encoder, const char *string)
{
    uint64_t id;
    string = string ? string : "";
    size_t length = strlen(string);
    if (is_new(encoder, &encoder->strings, string, length, &id) &&
        reserve(encoder, &encoder->string, 4 * length + 1)) {
        struct ct_text text = ct_text_over(encoder->string.bytes, encoder->string.size);
        ct_text_add_printable(&text, string);
        put_bytes(&encoder->profile, PROFILE_STRING, text.bytes, text.length);
    }
    return id - 1;
}

static void put_string_pair(struct encoder *encoder, pb_ostream_t *stream, uint32_t field,
                            const char *first, const char *second)
{
    uint64_t pair[2];
    pair[0] = string_index(encoder, first);
    pair[1] = string_index(encoder, second);
    put_flat(stream, field, pair, CT_COUNT(pair));
}

/*
 * Our addresses are those of the ELF file. A mapping of the whole address space tells pprof to use
 * them as they are, which is right for any layout of segments.
 */
static uint64_t mapping_id(struct encoder *encoder, const struct comptrace_module *module,
                           bool has_names)
{
    uint64_t id;
    if (is_new(encoder, &encoder->mappings, &(uintptr_t){ (uintptr_t)module }, sizeof(uintptr_t),
               &id)) {
        uint64_t path = string_index(encoder, module->path);
        uint64_t build_id = string_index(encoder, module->build_id);
        /* id, start, limit, offset, file, build ID; has functions, files, lines, inlined frames */
        const uint64_t fields[MOST_FLAT_FIELDS] = { id,        0,        UINT64_MAX, 0,
                                                    path,      build_id, has_names,  has_names,
                                                    has_names, has_names };
        put_flat(&encoder->profile, PROFILE_MAPPING, fields, CT_COUNT(fields));
    }
    return id;
}

static uint64_t module_id(struct encoder *encoder, const struct comptrace_module *module)
{
    return module ? mapping_id(encoder, module, encoder->has_names[ct_module_index(module)]) : 0;
}

/*
 * A frame without a name is called by its address. Otherwise pprof would merge all of a stripped
 * file's frames, and would fail on a URL whose server does not answer /debug/pprof/symbol.
 */
static uint64_t function_id(struct encoder *encoder, const struct ct_frame *frame)
{
    struct ct_text address = ct_text_over(encoder->phrase, sizeof encoder->phrase);
    if (!frame->public.function)
        ct_frame_address(&address, &frame->public);
    uint64_t id, name = string_index(encoder, frame->public.function ? frame->public.function
                                                                     : address.bytes);
    const uint64_t key[] = { name, string_index(encoder, frame->public.file) };
    if (is_new(encoder, &encoder->functions, key, sizeof key, &id)) {
        /* id, name, system name, file. With both names, pprof takes <module> for a template. */
        const uint64_t fields[] = { id, name, frame->public.language ? 0 : name, key[1] };
        put_flat(&encoder->profile, PROFILE_FUNCTION, fields, CT_COUNT(fields));
    }
    return id;
}

/* One address: a function, after those that were inlined into it. */
static uint64_t location_id(struct encoder *encoder, const struct comptrace_frame *const *frames,
                            size_t count)
{
    uint64_t id;
    if (!is_new(encoder, &encoder->locations, frames, count * sizeof(void *), &id) ||
        !reserve(encoder, &encoder->location, (count + 3) * LONGEST_PAIR))
        return id;
    pb_ostream_t message = pb_ostream_from_buffer(encoder->location.bytes, encoder->location.size);
    put_number(&message, LOCATION_ID, id);
    put_number(&message, LOCATION_MAPPING, module_id(encoder, frames[0]->module));
    put_number(&message, LOCATION_ADDRESS, frames[0]->offset ? frames[0]->offset - 1 : 0);
    for (size_t i = 0; i < count; i++) {
        const struct ct_frame *frame = ct_frame_of(frames[i]);
        const uint64_t line[] = { function_id(encoder, frame), frame->public.line };
        put_flat(&message, LOCATION_LINE, line, CT_COUNT(line));
    }
    put_bytes(&encoder->profile, PROFILE_LOCATION, encoder->location.bytes, message.bytes_written);
    return id;
}

/* ---- Samples ------------------------------------------------------------------------------ */

static void put_stack(struct encoder *encoder, pb_ostream_t *sample,
                      const struct comptrace_site *site)
{
    /* pprof's views leave out a sample that has no location. */
    static const struct ct_frame no_stack = { .public.function = "[no stack]" },
                                 table_full = { .public.function = "[table full]" },
                                 whole_program = { .public.function = "[whole program]" };
    if (!site->depth) {
        bool is_whole = site->flags & COMPTRACE_SCANNED && !(site->flags & COMPTRACE_STACK_CUT);
        const struct comptrace_frame *frame = site->flags & COMPTRACE_OVERFLOW ? &table_full.public
                                              : is_whole ? &whole_program.public
                                                         : &no_stack.public;
        put_number(sample, SAMPLE_LOCATION, location_id(encoder, &frame, 1));
    }
    for (size_t first = 0, end = 1; end <= site->depth; end++) {
        if (end < site->depth && ct_frame_of(site->stack[end - 1])->inlined)
            continue;
        put_number(sample, SAMPLE_LOCATION, location_id(encoder, site->stack + first, end - first));
        first = end;
    }
}

static uint64_t rounded(double value)
{
    return value >= 9e18 ? (uint64_t)9e18 : value > 0 ? ((uint64_t)(2 * value) + 1) / 2 : 0;
}

static void put_values(struct encoder *encoder, pb_ostream_t *sample, const double *sums)
{
    /* Many sites of 1.4 calls must not add up to one each, so the fractions are carried along. */
    double calls = sums[CT_SUM_CALLS] + encoder->calls_owed;
    encoder->calls_owed = calls < 9e18 ? calls - (double)rounded(calls) : 0;
    for (enum ct_sum sum = 0; sum < CT_ESTIMATES; sum++)
        put_number(sample, SAMPLE_VALUE,
                   sum == CT_SUM_CPU && !encoder->has_cpu_time
                       ? 0
                       : rounded(sum == CT_SUM_CALLS ? calls : sums[sum]));
}

/* All are strings: some servers drop numeric labels, and a numeric 0 cannot be told from none. */
static void put_labels(struct encoder *encoder, pb_ostream_t *sample,
                       const struct comptrace_site *site)
{
    struct ct_text text = ct_text_over(encoder->phrase, sizeof encoder->phrase);
    if (site->level != COMPTRACE_LEVEL_UNKNOWN)
        ct_text_add_signed(&text, site->level);
    const char *values[OWN_LABELS] = {
        [LABEL_CODEC] = site->codec,
        [LABEL_DIRECTION] = ct_direction_names[site->direction],
        [LABEL_LEVEL] = text.bytes,
        [LABEL_PROGRAM] = site->program,
        [LABEL_TIME] = site->flags & COMPTRACE_TIME_UNKNOWN ? "unknown" : NULL,
        [LABEL_CPU] =
            encoder->has_cpu_time && site->flags & COMPTRACE_CPU_UNKNOWN ? "elapsed" : NULL,
        [LABEL_SCANNED] = site->flags & COMPTRACE_SCANNED ? "true" : NULL,
    };
    for (size_t i = 0; i < OWN_LABELS; i++)
        if (values[i] && *values[i])
            put_string_pair(encoder, sample, SAMPLE_LABEL, own_labels[i], values[i]);
    for (size_t i = 0; i < site->label_count; i++) {
        const char *key = site->labels[i].key;
        if (ct_word_index(own_labels, key, strlen(key)) >= 0) {
            text = ct_text_over(encoder->phrase, sizeof encoder->phrase);
            ct_text_add(&text, "label.");
            ct_text_add(&text, key);
            key = text.bytes;
        }
        put_string_pair(encoder, sample, SAMPLE_LABEL, key, site->labels[i].value);
    }
}

static void put_sample(struct encoder *encoder, const struct comptrace_site *site,
                       const double sums[CT_ESTIMATES])
{
    size_t fields = site->depth + 1 + CT_ESTIMATES + OWN_LABELS + site->label_count;
    if (!reserve(encoder, &encoder->sample, fields * LONGEST_PAIR))
        return;
    pb_ostream_t sample = pb_ostream_from_buffer(encoder->sample.bytes, encoder->sample.size);
    put_stack(encoder, &sample, site);
    put_values(encoder, &sample, sums);
    put_labels(encoder, &sample, site);
    put_bytes(&encoder->profile, PROFILE_SAMPLE, encoder->sample.bytes, sample.bytes_written);
}

static void put_total_as_sample(struct encoder *encoder, const struct comptrace_total *total)
{
    const struct comptrace_site site = { .codec = total->codec,
                                         .direction = total->direction,
                                         .level = COMPTRACE_LEVEL_UNKNOWN,
                                         .flags = COMPTRACE_TIME_UNKNOWN };
    const double sums[CT_ESTIMATES] = { [CT_SUM_CALLS] = (double)total->calls,
                                        [CT_SUM_UNCOMPRESSED] = (double)total->uncompressed_bytes,
                                        [CT_SUM_COMPRESSED] = (double)total->compressed_bytes };
    put_sample(encoder, &site, sums);
}

/* ---- The profile -------------------------------------------------------------------------- */

static bool is_shared_library(const struct comptrace_module *module)
{
    const char *name = ct_base_name(module->path);
    for (const char *suffix = name; (suffix = strstr(suffix, ".so")); suffix++)
        if (suffix[3] == '\0' || suffix[3] == '.')
            return true;
    return false;
}

/* pprof takes the first mapping for the main program. Of several, ours is the costliest. */
static void put_main_mapping(struct encoder *encoder)
{
    const struct ct_list *sites = &encoder->snapshot->sites;
    for (size_t i = 0; i < sites->count; i++) {
        const struct comptrace_site *site = sites->items[i];
        for (size_t depth = site->depth; depth-- > 0;) {
            const struct comptrace_module *module = site->stack[depth]->module;
            if (module && !is_shared_library(module)) {
                module_id(encoder, module);
                return;
            }
        }
    }
    /* No stack reaches it, so its name is all that is known. */
    struct comptrace_module *module = ct_arena_take(encoder->arena, sizeof *module);
    if (module) {
        module->path = sites->count ? ((const struct comptrace_site *)sites->items[0])->program
                                    : encoder->snapshot->command;
        mapping_id(encoder, module, true);
    }
}

static void put_comment(struct encoder *encoder, const char *comment)
{
    put_number(&encoder->profile, PROFILE_COMMENT, string_index(encoder, comment));
}

static void put_total_as_comment(struct encoder *encoder, const struct comptrace_total *total)
{
    const struct {
        uint64_t count;
        const char *of;
    } figures[] = { { total->calls, " calls, " },
                    { total->errors, " errors, " },
                    { total->uncompressed_bytes, " bytes uncompressed, " },
                    { total->compressed_bytes, " compressed" } };
    struct ct_text text = ct_text_over(encoder->phrase, sizeof encoder->phrase);
    ct_text_add(&text, total->codec);
    ct_text_add(&text, " ");
    ct_text_add(&text, ct_direction_names[total->direction]);
    ct_text_add(&text, ", exactly: ");
    for (size_t i = 0; i < CT_COUNT(figures); i++) {
        ct_text_add_number(&text, figures[i].count);
        ct_text_add(&text, figures[i].of);
    }
    put_comment(encoder, text.bytes);
}

static void put_header(struct encoder *encoder)
{
    const comptrace_snapshot *snapshot = encoder->snapshot;
    pb_ostream_t *profile = &encoder->profile;
    string_index(encoder, "");
    for (size_t i = 0; i < CT_ESTIMATES; i++)
        put_string_pair(encoder, profile, PROFILE_SAMPLE_TYPE, sample_types[i].name,
                        sample_types[i].unit);
    const struct comptrace_site *costliest = snapshot->sites.count ? *snapshot->sites.items : NULL;
    enum ct_sum shown = encoder->has_cpu_time                       ? CT_SUM_CPU
                        : costliest && costliest->time_ns.value > 0 ? CT_SUM_TIME
                                                                    : CT_SUM_UNCOMPRESSED;
    put_number(profile, PROFILE_DEFAULT_SAMPLE_TYPE,
               string_index(encoder, sample_types[shown].name));
    /* The values are weighted already. One period for every mode lets pprof merge any two files. */
    put_string_pair(encoder, profile, PROFILE_PERIOD_TYPE, sample_types[CT_SUM_CALLS].name,
                    sample_types[CT_SUM_CALLS].unit);
    put_number(profile, PROFILE_PERIOD, 1);
    put_number(profile, PROFILE_TIME, snapshot->start_unix_ns);
    put_number(profile, PROFILE_DURATION, snapshot->duration_ns);
    for (size_t i = 0; i < snapshot->totals.count; i++)
        put_total_as_comment(encoder, snapshot->totals.items[i]);
    for (size_t i = 0; i < snapshot->notes.count; i++)
        put_comment(encoder, snapshot->notes.items[i]);
}

static void put_profile(struct encoder *encoder)
{
    const comptrace_snapshot *snapshot = encoder->snapshot;
    for (size_t i = 0; i < snapshot->frames.count; i++) {
        const struct ct_frame *frame = snapshot->frames.items[i];
        if (frame->public.function && frame->public.module)
            encoder->has_names[ct_module_index(frame->public.module)] = true;
    }
    for (size_t i = 0; i < snapshot->sites.count; i++)
        encoder->has_cpu_time |= ((const struct ct_site *)snapshot->sites.items[i])->partly_cpu;
    put_header(encoder);
    put_main_mapping(encoder);
    for (size_t i = 0; i < snapshot->sites.count && !encoder->gzip.content.error; i++) {
        const struct ct_site *site = snapshot->sites.items[i];
        put_sample(encoder, &site->public, site->figures.sums);
    }
    const char *mode = ct_setting_value(&snapshot->options, "mode");
    if (!snapshot->sites.count && mode && strcmp(mode, "count") == 0)
        for (size_t i = 0; i < snapshot->totals.count; i++)
            put_total_as_sample(encoder, snapshot->totals.items[i]);
}

void ct_write_pprof(struct ct_writer *writer, const comptrace_snapshot *snapshot)
{
    struct ct_arena arena = { 0 };
    struct encoder *encoder = ct_arena_take(&arena, sizeof *encoder);
    bool *has_names = ct_arena_take(&arena, snapshot->modules.count * sizeof *has_names);
    if (encoder && has_names) {
        encoder->arena = &arena;
        encoder->snapshot = snapshot;
        encoder->has_names = has_names;
        encoder->profile = (pb_ostream_t){ .callback = write_to_gzip,
                                           .state = &encoder->gzip.content,
                                           .max_size = SIZE_MAX };
        ct_gzip_start(&encoder->gzip, writer);
        put_profile(encoder);
        ct_gzip_finish(&encoder->gzip);
    }
    if (arena.exhausted && !writer->error)
        writer->error = -ENOMEM;
    ct_arena_free(&arena);
}
