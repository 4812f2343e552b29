#include "cli/engines/dataset/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/support/json_writer.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "snapshot/title.h"

enum { NS_PER_MS = 1000000 };

/* ---- Ids. They are part of the dataset's format. ---- */

/* Of the text as it is stored, so that a live file and the profile saved from it agree. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    char *shown = text ? ct_printable_copy(text) : NULL;
    hash = shown ? ct_hash(shown, strlen(shown), hash) : ct_mix(hash + 1);
    free(shown);
    return hash;
}

static uint64_t rounded(double value)
{
    return (uint64_t)llround(fmin(value, 0x1p62));
}

uint64_t ct_profile_id(const comptrace_snapshot *profile)
{
    /* Times are cut to milliseconds, which survive a tool that reads numbers as doubles. */
    uint64_t hash = ct_mix2(profile->start_unix_ns / NS_PER_MS, profile->duration_ns / NS_PER_MS),
             parts = 0;
    hash = hash_text(hash_text(hash, profile->host), profile->command);
    for (size_t i = 0; i < profile->tags.count; i++) {
        const struct ct_setting *tag = profile->tags.items[i];
        parts += hash_text(hash_text(0, tag->name), tag->value);
    }
    for (size_t i = 0; i < profile->totals.count; i++) {
        const struct comptrace_total *total = profile->totals.items[i];
        parts += ct_hash((uint64_t[]){ total->direction, total->calls, total->errors,
                                       total->uncompressed_bytes, total->compressed_bytes },
                         5 * sizeof(uint64_t), hash_text(0, total->codec));
    }
    /* Sums that are the same whether or not sites were joined by naming their frames. */
    uint64_t samples = 0, time_ns = 0;
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct comptrace_site *site = profile->sites.items[i];
        samples += site->samples * (ct_hash(site->algorithm, strlen(site->algorithm), 0) +
                                    ct_hash(site->program, strlen(site->program), 1));
        time_ns += rounded(site->time_ns.value);
    }
    return ct_mix2(ct_mix2(hash, parts), ct_mix2(samples, time_ns));
}

/* ---- CSV. Each of these puts a comma before its field, and an empty field is NULL. ---- */

static void put_integer(FILE *file, int64_t value)
{
    fprintf(file, ",%jd", (intmax_t)value);
}

static void put_if(FILE *file, bool is_known, int64_t value)
{
    if (is_known)
        put_integer(file, value);
    else
        fputc(',', file);
}

static void put_real(FILE *file, const char *before, double value)
{
    if (value == floor(value) && value < 0x1p62)
        fprintf(file, "%s%jd", before, (intmax_t)value);
    else
        fprintf(file, "%s%.15g", before, fmin(value, 1e38));
}

static void put_quoted(FILE *file, const char *text)
{
    fputs(",\"", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

static void put_text(FILE *file, const char *text)
{
    char *shown = text ? ct_printable_copy(text) : NULL;
    if (shown)
        put_quoted(file, shown);
    else
        fputc(',', file);
    free(shown);
}

/* A MAP's entries, as struct comptrace_label. */
struct map {
    struct ct_arena *arena;
    struct ct_list entries;
};

static void add_entry(struct map *map, const char *key, const char *value)
{
    char *shown = ct_printable_copy(key);
    struct comptrace_label *entry = ct_alloc(map->arena, sizeof *entry);
    *entry = (struct comptrace_label){ ct_copy_string(map->arena, shown), value };
    ct_append(map->arena, &map->entries, entry);
    free(shown);
}

static bool has_lower_key(const void *entry, const void *other)
{
    const struct comptrace_label *a = entry, *b = other;
    return strcmp(a->key, b->key) < 0;
}

/* As JSON, sorted. Two keys may be equal once printable, and then the last one counts. */
static void put_map(FILE *file, struct map *map)
{
    char *text;
    size_t size;
    FILE *memory = ct_check_alloc(open_memstream(&text, &size));
    struct ct_json_writer *json = ct_json_start(memory, CT_JSON_ONE_LINE);
    ct_list_sort(map->arena, &map->entries, has_lower_key);
    ct_json_begin_object(json, NULL);
    for (size_t i = 0; i < map->entries.count; i++) {
        const struct comptrace_label *entry = map->entries.items[i];
        if (i + 1 == map->entries.count || has_lower_key(entry, map->entries.items[i + 1]))
            ct_json_text(json, entry->key, entry->value);
    }
    ct_json_end_object(json);
    ct_json_finish(json);
    if (fclose(memory) != 0)
        ct_out_of_memory();
    put_quoted(file, text);
    free(text);
}

static void put_settings(FILE *file, struct ct_arena *arena, const struct ct_list *settings)
{
    struct map map = { .arena = arena };
    for (size_t i = 0; i < settings->count; i++) {
        const struct ct_setting *setting = settings->items[i];
        add_entry(&map, setting->name, setting->value);
    }
    put_map(file, &map);
}

static void put_labels(FILE *file, struct ct_arena *arena, const struct comptrace_site *site)
{
    struct map map = { .arena = arena };
    for (size_t i = 0; i < site->label_count; i++)
        add_entry(&map, site->labels[i].key, site->labels[i].value);
    put_map(file, &map);
}

static FILE *begin_row(struct ct_rows *rows, enum ct_table_name table, uint64_t id)
{
    fprintf(rows->files[table], rows->counts[table]++ ? "\n%jd" : "%jd", (intmax_t)(int64_t)id);
    return rows->files[table];
}

/* NULL if the batch has a row with this id. */
static FILE *begin_new_row(struct ct_rows *rows, enum ct_table_name table, uint64_t id)
{
    size_t known = rows->written.count;
    ct_intern(&rows->arena, &rows->written, (uint64_t[]){ table, id }, 2 * sizeof id);
    return rows->written.count > known ? begin_row(rows, table, id) : NULL;
}

/* batch_id stays empty. It is known only at the batch's end, and DuckDB fills it in. */
static FILE *put_batch_and_start(FILE *file, uint64_t unix_ns)
{
    fprintf(file, ",,%ju", (uintmax_t)(unix_ns / 1000));
    return file;
}

/* ---- Metadata ---- */

static uint64_t add_module(struct ct_rows *rows, const struct comptrace_module *module)
{
    uint64_t id = hash_text(hash_text(0, module->path), module->build_id);
    FILE *file = begin_new_row(rows, CT_MODULES, id);
    if (file) {
        put_text(file, module->path);
        put_text(file, module->build_id);
    }
    return id;
}

static uint64_t add_frame(struct ct_rows *rows, const struct ct_frame *frame)
{
    uint64_t module = frame->public.module ? add_module(rows, frame->public.module) : 0;
    uint64_t id = hash_text(hash_text(ct_mix2(ct_mix2(module, frame->public.offset),
                                              2 * (uint64_t)frame->public.line + frame->inlined),
                                      frame->public.function),
                            frame->public.file);
    if (frame->public.language)
        id = hash_text(id, frame->public.language);
    FILE *file = begin_new_row(rows, CT_FRAMES, id);
    if (file) {
        put_if(file, frame->public.module, (int64_t)module);
        put_integer(file, (int64_t)frame->public.offset);
        put_text(file, frame->public.function);
        put_text(file, frame->public.file);
        put_if(file, frame->public.line, frame->public.line);
        put_integer(file, frame->inlined);
        put_text(file, frame->public.language);
    }
    return id;
}

/* `frame_ids` remembers them by their index in the profile, unless it is NULL. */
static uint64_t frame_id(struct ct_rows *rows, const struct comptrace_frame *public,
                         uint64_t *frame_ids)
{
    const struct ct_frame *frame = ct_frame_of(public);
    if (frame_ids && !frame_ids[frame->index])
        frame_ids[frame->index] = add_frame(rows, frame);
    return frame_ids ? frame_ids[frame->index] : add_frame(rows, frame);
}

static uint64_t add_stack(struct ct_rows *rows, const struct comptrace_site *site,
                          uint64_t *frame_ids)
{
    uint64_t id = site->depth;
    for (size_t i = 0; i < site->depth; i++)
        id = ct_mix2(id, frame_id(rows, site->stack[i], frame_ids));
    FILE *file = begin_new_row(rows, CT_STACKS, id);
    if (file) {
        fputs(",\"[", file);
        for (size_t i = 0; i < site->depth; i++)
            fprintf(file, i ? ",%jd" : "%jd",
                    (intmax_t)(int64_t)frame_id(rows, site->stack[i], frame_ids));
        fputs("]\"", file);
    }
    return id;
}

static uint64_t add_site(struct ct_rows *rows, const struct comptrace_site *site,
                         uint64_t *frame_ids)
{
    uint64_t stack = add_stack(rows, site, frame_ids);
    /* How it was measured may differ between profiles, and is in site_values. */
    uint32_t flags = site->flags & ~CT_QUALITY_FLAGS;
    uint64_t id = hash_text(
        hash_text(ct_mix2(stack, (uint64_t)flags << 32 | site->workers << 1 | site->direction),
                  site->algorithm),
        site->program);
    for (size_t i = 0; i < site->label_count; i++)
        id = hash_text(hash_text(id, site->labels[i].key), site->labels[i].value);
    FILE *file = begin_new_row(rows, CT_SITES, id);
    if (!file)
        return id;
    put_integer(file, (int64_t)stack);
    put_text(file, site->codec);
    put_text(file, ct_direction_names[site->direction]);
    put_if(file, site->level != COMPTRACE_LEVEL_UNKNOWN, site->level);
    put_if(file, site->window_log, site->window_log);
    put_integer(file, site->workers);
    put_integer(file, flags);
    put_text(file, site->program);
    put_text(file, site->depth && site->stack[0]->module
                       ? ct_base_name(site->stack[0]->module->path)
                       : NULL);
    const struct comptrace_frame *title =
        site->depth ? ct_site_title(site).frame : &(struct comptrace_frame){ 0 };
    put_text(file, title->function);
    put_labels(file, &rows->scratch, site);
    put_text(file, title->file);
    put_if(file, title->line, title->line);
    return id;
}

/* ---- Activity ---- */

static void put_error(FILE *file, const struct ct_site *site, enum ct_sum sum)
{
    fprintf(file, ",%.4g", sqrt(ct_site_variance(site, sum)));
}

/* From `calls` to `call_sizes`. */
static void put_figures_of_calls(FILE *file, const struct ct_site *site)
{
    const double *sums = site->figures.sums;
    bool is_timed = !(site->public.flags & COMPTRACE_TIME_UNKNOWN);
    put_real(file, ",", sums[CT_SUM_CALLS]);
    put_real(file, ",", sums[CT_SUM_ERRORS]);
    for (size_t sum = CT_SUM_UNCOMPRESSED; sum <= CT_SUM_TIME; sum++)
        put_if(file, is_timed || sum != CT_SUM_TIME, (int64_t)rounded(sums[sum]));
    for (enum ct_sum sum = 0; sum <= CT_SUM_TIME; sum++)
        put_error(file, site, sum);
    for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++)
        put_integer(file, (int64_t)rounded(sums[ct_waste_sums(kind) + CT_WASTED_TIME]));
    size_t buckets = COMPTRACE_SIZE_BUCKETS;
    while (buckets > 0 && site->figures.call_sizes[buckets - 1] == 0)
        buckets--;
    fputs(",\"[", file);
    for (size_t i = 0; i < buckets; i++)
        put_real(file, i ? "," : "", site->figures.call_sizes[i]);
    fputs("]\"", file);
}

static void put_nulls_for_calls(FILE *file)
{
    /* Four estimates and their errors, `errors`, the waste and `call_sizes`. */
    for (size_t i = 0; i < 2 * CT_SUM_CPU + 1 + CT_WASTES + 1; i++)
        fputc(',', file);
}

static void add_site_values(struct ct_rows *rows, const comptrace_snapshot *profile, uint64_t id,
                            const struct ct_site *site, uint64_t *frame_ids)
{
    const double *sums = site->figures.sums;
    uint64_t site_id = add_site(rows, &site->public, frame_ids);
    FILE *file = put_batch_and_start(begin_row(rows, CT_SITE_VALUES, id), profile->start_unix_ns);
    put_integer(file, (int64_t)site_id);
    put_integer(file, (int64_t)CT_MIN(site->figures.samples, INT64_MAX));
    if (site->partly_scanned)
        put_nulls_for_calls(file);
    else
        put_figures_of_calls(file, site);
    put_if(file, site->partly_cpu, (int64_t)rounded(sums[CT_SUM_CPU]));
    if (site->partly_cpu)
        put_error(file, site, CT_SUM_CPU);
    else
        fputc(',', file);
    put_if(file, site->public.stream_group, (int64_t)site->public.stream_group);
    put_integer(file, site->partly_incomplete);
    for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++)
        put_real(file, ",", sums[ct_waste_sums(kind) + CT_WASTED_COUNT]);
    for (enum ct_finding_kind kind = 0; kind < CT_WASTES; kind++)
        put_real(file, ",", round(sqrt(sums[ct_waste_sums(kind) + CT_WASTED_VARIANCE])));
    put_if(file, !site->lacks_sampled_sums, (int64_t)rounded(sums[CT_SUM_JUDGED_TIME]));
    put_real(file, ",", sums[CT_SUM_FRAMES]);
}

static void add_total(struct ct_rows *rows, const comptrace_snapshot *profile, uint64_t id,
                      const struct comptrace_total *total)
{
    char versions[256];
    struct ct_text text = ct_text_over(versions, sizeof versions);
    for (size_t i = 0; i < profile->versions.count; i++) {
        const struct ct_setting *version = profile->versions.items[i];
        if (strcmp(version->name, total->codec) == 0) {
            ct_text_add(&text, text.length ? ", " : "");
            ct_text_add(&text, version->value);
        }
    }
    FILE *file = put_batch_and_start(begin_row(rows, CT_TOTALS, id), profile->start_unix_ns);
    put_text(file, total->codec);
    put_text(file, ct_direction_names[total->direction]);
    put_text(file, text.length ? versions : NULL);
    const uint64_t counts[] = { total->calls, total->errors, total->uncompressed_bytes,
                                total->compressed_bytes };
    for (size_t i = 0; i < CT_COUNT(counts); i++)
        put_integer(file, (int64_t)CT_MIN(counts[i], INT64_MAX));
}

static const char *service_of(const comptrace_snapshot *profile)
{
    const char *tagged = ct_setting_value(&profile->tags, "service");
    const struct comptrace_site *costliest = profile->sites.count ? profile->sites.items[0] : NULL;
    return tagged             ? tagged
           : profile->command ? profile->command
           : costliest        ? costliest->program
                              : NULL;
}

bool ct_add_profile_rows(struct ct_rows *rows, const comptrace_snapshot *profile, uint64_t id)
{
    FILE *file = begin_new_row(rows, CT_PROFILES, id);
    if (!file)
        return false;
    put_integer(put_batch_and_start(file, profile->start_unix_ns),
                (int64_t)CT_MIN(profile->duration_ns, INT64_MAX));
    put_if(file, profile->cpu_ns, (int64_t)CT_MIN(profile->cpu_ns, INT64_MAX));
    put_integer(file, (int64_t)CT_MIN(profile->dropped_samples, INT64_MAX));
    put_text(file, service_of(profile));
    put_text(file, profile->host);
    put_text(file, profile->command);
    put_settings(file, &rows->scratch, &profile->tags);
    put_settings(file, &rows->scratch, &profile->options);

    struct ct_partition partition =
        ct_partition_of((int64_t)(profile->start_unix_ns / CT_NS_PER_SECOND));
    struct ct_entry *entry =
        ct_intern(&rows->arena, &rows->written, partition.name, strlen(partition.name));
    if (!entry->value)
        ct_append(&rows->arena, &rows->partitions, entry->value = entry->key);
    rows->batch_id += id;

    uint64_t *frame_ids = ct_check_alloc(calloc(profile->frames.count + 1, sizeof *frame_ids));
    for (size_t i = 0; i < profile->totals.count; i++)
        add_total(rows, profile, id, profile->totals.items[i]);
    for (size_t i = 0; i < profile->sites.count; i++)
        add_site_values(rows, profile, id, profile->sites.items[i], frame_ids);
    free(frame_ids);
    ct_arena_free(&rows->scratch);
    return true;
}

uint64_t ct_add_site_row(struct ct_rows *rows, const struct comptrace_site *site)
{
    uint64_t id = add_site(rows, site, NULL);
    ct_arena_free(&rows->scratch);
    return id;
}

void ct_add_call_row(struct ct_rows *rows, uint64_t profile_id, const struct ct_recorded_call *call,
                     const uint64_t *site_id)
{
    static const char *const flushes[] = { NULL, "sync", "full", "partial", "block", "finish" };
    FILE *file = put_batch_and_start(begin_row(rows, CT_CALLS, profile_id), call->unix_ns);
    put_if(file, site_id, site_id ? (int64_t)*site_id : 0);
    put_integer(file, call->pid);
    put_integer(file, call->thread);
    put_integer(file, (int64_t)call->frame);
    put_text(file, call->function[0] ? call->function : NULL);
    put_integer(file, (int64_t)call->uncompressed_bytes);
    put_integer(file, (int64_t)call->compressed_bytes);
    put_if(file, !(call->flags & COMPTRACE_TIME_UNKNOWN), (int64_t)call->time_ns);
    put_real(file, ",", call->weight);
    put_text(file, call->flags & CT_CALL_IN_STREAM ? flushes[call->flush] : NULL);
    put_integer(file, (call->flags & COMPTRACE_FAILED) != 0);
    put_if(file, !(call->flags & (COMPTRACE_TIME_UNKNOWN | COMPTRACE_CPU_UNKNOWN)),
           (int64_t)call->cpu_ns);
}
