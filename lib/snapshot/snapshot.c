#include "snapshot/snapshot.h"

#include <string.h>

#include "catalog/refusals.h"
#include "snapshot/unsampled.h"

enum kind { MODULE, FRAME, TOTAL, NOTE, VERSION, OPTION, TAG };
enum { NOT_OF_CALLS = COMPTRACE_WORKER | COMPTRACE_SCANNED };

comptrace_snapshot *ct_snapshot_new(void)
{
    struct ct_arena arena = { 0 };
    comptrace_snapshot *snapshot = ct_arena_take(&arena, sizeof *snapshot);
    if (snapshot)
        snapshot->arena = arena;
    return snapshot;
}

void ct_snapshot_free(comptrace_snapshot *snapshot)
{
    if (snapshot)
        ct_arena_free(&snapshot->arena);
}

static const void *intern_bytes(comptrace_snapshot *snapshot, const void *bytes, size_t size)
{
    struct ct_entry *entry = ct_table_intern(&snapshot->arena, &snapshot->strings, bytes, size);
    return entry ? entry->key : NULL;
}

const char *ct_snapshot_string(comptrace_snapshot *snapshot, const char *string)
{
    if (!string)
        return NULL;
    const char *copy = intern_bytes(snapshot, string, strlen(string));
    return copy ? copy : "";
}

/* The object with this key. A new one is zeroed and appended to `list`. */
static void *intern_object(comptrace_snapshot *snapshot, const uintptr_t *key, size_t key_size,
                           struct ct_list *list, size_t size, bool *is_new)
{
    struct ct_entry *entry = ct_table_intern(&snapshot->arena, &snapshot->objects, key, key_size);
    *is_new = false;
    if (!entry || snapshot->arena.exhausted)
        return NULL;
    if (!entry->value) {
        entry->value = ct_arena_take(&snapshot->arena, size);
        *is_new = entry->value && ct_list_push(&snapshot->arena, list, entry->value);
    }
    return entry->value;
}

const struct comptrace_module *ct_snapshot_module(comptrace_snapshot *snapshot, const char *path,
                                                  const char *build_id, struct ct_file_stamp stamp)
{
    path = ct_snapshot_string(snapshot, path);
    build_id = ct_snapshot_string(snapshot, build_id);
    const uintptr_t key[] = { MODULE, (uintptr_t)path, (uintptr_t)build_id, stamp.unix_ms,
                              stamp.owner };
    bool is_new;
    struct ct_module *module =
        intern_object(snapshot, key, sizeof key, &snapshot->modules, sizeof *module, &is_new);
    if (is_new)
        *module = (struct ct_module){ { path, build_id }, stamp, snapshot->modules.count - 1 };
    return (const struct comptrace_module *)module;
}

const struct comptrace_frame *ct_snapshot_frame(comptrace_snapshot *snapshot,
                                                const struct ct_frame *frame)
{
    struct ct_frame copy = *frame;
    copy.public.language = ct_snapshot_string(snapshot, frame->public.language);
    copy.public.function = ct_snapshot_string(snapshot, frame->public.function);
    copy.public.file = ct_snapshot_string(snapshot, frame->public.file);
    copy.index = snapshot->frames.count;
    const uintptr_t key[] = { FRAME,
                              (uintptr_t)copy.public.module,
                              copy.public.offset,
                              (uintptr_t)copy.public.language,
                              (uintptr_t)copy.public.function,
                              (uintptr_t)copy.public.file,
                              copy.public.line,
                              copy.inlined };
    bool is_new;
    struct ct_frame *held =
        intern_object(snapshot, key, sizeof key, &snapshot->frames, sizeof *held, &is_new);
    if (is_new)
        *held = copy;
    return (const struct comptrace_frame *)held;
}

static const struct comptrace_label *intern_labels(comptrace_snapshot *snapshot,
                                                   const struct comptrace_site *site)
{
    struct comptrace_label labels[site->label_count + 1];
    for (size_t i = 0; i < site->label_count; i++) {
        size_t place = i;
        for (; place > 0 && strcmp(labels[place - 1].key, site->labels[i].key) > 0; place--)
            labels[place] = labels[place - 1];
        labels[place] = site->labels[i];
    }
    for (size_t i = 0; i < site->label_count; i++)
        labels[i] = (struct comptrace_label){ ct_snapshot_string(snapshot, labels[i].key),
                                              ct_snapshot_string(snapshot, labels[i].value) };
    return intern_bytes(snapshot, labels, site->label_count * sizeof *labels);
}

static uint64_t final_stream_group(const comptrace_snapshot *snapshot, uint64_t group)
{
    for (const struct ct_entry *entry;
         (entry = ct_table_find(&snapshot->stream_groups, &group, sizeof group));)
        group = (uintptr_t)entry->value;
    return group;
}

/* One site may come with another group from each profile, and then joins them all. */
static void join_stream_groups(comptrace_snapshot *snapshot, struct ct_site *site, uint64_t group)
{
    if (!site->public.stream_group)
        site->public.stream_group = group;
    uint64_t first = final_stream_group(snapshot, site->public.stream_group);
    uint64_t second = final_stream_group(snapshot, group), higher = CT_MAX(first, second);
    struct ct_entry *entry =
        first == second
            ? NULL
            : ct_table_intern(&snapshot->arena, &snapshot->stream_groups, &higher, sizeof higher);
    if (entry)
        entry->value = (void *)(uintptr_t)CT_MIN(first, second);
}

struct ct_site *ct_snapshot_add_site(comptrace_snapshot *snapshot, const struct ct_site *site,
                                     enum ct_arithmetic arithmetic)
{
    struct ct_site copy = *site;
    struct comptrace_site *public = &copy.public;
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, public->codec, public->level, public->window_log);
    public->algorithm = ct_snapshot_string(snapshot, algorithm);
    public->codec = ct_snapshot_string(snapshot, public->codec);
    public->program = ct_snapshot_string(snapshot, public->program);
    public->labels = intern_labels(snapshot, &site->public);
    public->stack = intern_bytes(snapshot, public->depth ? (const void *)public->stack : "",
                                 public->depth * sizeof(void *));
    copy.unwinder = ct_snapshot_string(snapshot, site->unwinder);
    copy.call_samples = public->flags & NOT_OF_CALLS ? 0 : copy.figures.samples;
    copy.partly_scanned = public->flags & COMPTRACE_SCANNED;
    copy.partly_counted = !copy.partly_scanned;
    copy.partly_untimed = public->flags & COMPTRACE_TIME_UNKNOWN;
    copy.partly_incomplete = public->flags & COMPTRACE_INCOMPLETE;
    copy.partly_elapsed = !copy.partly_untimed && public->flags & COMPTRACE_CPU_UNKNOWN;
    copy.partly_cpu = !copy.partly_untimed && !copy.partly_elapsed;
    copy.smallest_window_log = copy.largest_window_log = public->window_log;

    struct ct_groups sites = { &snapshot->arena, sizeof copy, true, snapshot->sites_by_key,
                               snapshot->sites };
    struct ct_site_identity key = ct_site_identity(&copy, CT_WHOLE_SITE);
    struct ct_site *held = ct_groups_add(&sites, &key, sizeof key, &copy, arithmetic);
    snapshot->sites_by_key = sites.by_key;
    snapshot->sites = sites.list;
    if (held && public->stream_group)
        join_stream_groups(snapshot, held, public->stream_group);
    return held;
}

static void add_saturating(uint64_t *sum, uint64_t more)
{
    if (__builtin_add_overflow(*sum, more, sum))
        *sum = UINT64_MAX;
}

void ct_snapshot_add_total(comptrace_snapshot *snapshot, const struct comptrace_total *total)
{
    const char *codec = ct_snapshot_string(snapshot, total->codec);
    const uintptr_t key[] = { TOTAL, (uintptr_t)codec, total->direction };
    bool is_new;
    struct comptrace_total *held =
        intern_object(snapshot, key, sizeof key, &snapshot->totals, sizeof *held, &is_new);
    if (!held)
        return;
    held->codec = codec;
    held->direction = total->direction;
    add_saturating(&held->calls, total->calls);
    add_saturating(&held->errors, total->errors);
    add_saturating(&held->uncompressed_bytes, total->uncompressed_bytes);
    add_saturating(&held->compressed_bytes, total->compressed_bytes);
}

void ct_snapshot_add_note(comptrace_snapshot *snapshot, const char *note)
{
    size_t size = strlen(note) + 1;
    const uintptr_t key[] = { NOTE, (uintptr_t)ct_snapshot_string(snapshot, note) };
    bool is_new;
    char *held = intern_object(snapshot, key, sizeof key, &snapshot->notes, size, &is_new);
    if (is_new)
        memcpy(held, note, size);
}

bool ct_has_unseen(const comptrace_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->notes.count; i++)
        if (ct_starts_with(snapshot->notes.items[i], CT_UNSEEN_NOTE) ||
            strstr(snapshot->notes.items[i], CT_NOT_PATCHED))
            return true;
    return false;
}

void ct_snapshot_add_version(comptrace_snapshot *snapshot, const char *codec, const char *version)
{
    struct ct_setting copy = { ct_snapshot_string(snapshot, codec),
                               ct_snapshot_string(snapshot, version), false };
    const uintptr_t key[] = { VERSION, (uintptr_t)copy.name, (uintptr_t)copy.value };
    bool is_new;
    struct ct_setting *held =
        intern_object(snapshot, key, sizeof key, &snapshot->versions, sizeof *held, &is_new);
    if (is_new)
        *held = copy;
}

/* A later value replaces an earlier one. */
static void add_setting(comptrace_snapshot *snapshot, enum kind kind, struct ct_list *list,
                        struct ct_setting setting)
{
    setting.name = ct_snapshot_string(snapshot, setting.name);
    setting.value = ct_snapshot_string(snapshot, setting.value);
    const uintptr_t key[] = { kind, (uintptr_t)setting.name };
    bool is_new;
    struct ct_setting *held = intern_object(snapshot, key, sizeof key, list, sizeof *held, &is_new);
    if (held)
        *held = setting;
}

void ct_snapshot_add_option(void *context, const char *name, const char *value, bool is_number)
{
    comptrace_snapshot *snapshot = context;
    add_setting(snapshot, OPTION, &snapshot->options,
                (struct ct_setting){ name, value, is_number });
}

void ct_snapshot_add_tag(comptrace_snapshot *snapshot, const char *name, const char *value)
{
    add_setting(snapshot, TAG, &snapshot->tags, (struct ct_setting){ name, value, false });
}

const char *ct_setting_value(const struct ct_list *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct ct_setting *setting = settings->items[i];
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    }
    return NULL;
}

static bool total_is_before(const void *total, const void *other)
{
    const struct comptrace_total *a = total, *b = other;
    int order = strcmp(a->codec, b->codec);
    return order ? order < 0 : a->direction < b->direction;
}

static bool setting_is_before(const void *setting, const void *other)
{
    const struct ct_setting *a = setting, *b = other;
    int order = strcmp(a->name, b->name);
    return (order ? order : strcmp(a->value, b->value)) < 0;
}

static bool is_call_of(const struct ct_site *site, const struct comptrace_total *total)
{
    return site->public.codec == total->codec && site->public.direction == total->direction &&
           !(site->public.flags & NOT_OF_CALLS);
}

void ct_snapshot_allow_for_unsampled(comptrace_snapshot *snapshot)
{
    for (size_t t = 0; t < snapshot->totals.count; t++) {
        const struct comptrace_total *total = snapshot->totals.items[t];
        struct ct_site sum = { 0 };
        double variances[CT_ESTIMATES];
        for (size_t i = 0; i < snapshot->sites.count; i++)
            if (is_call_of(snapshot->sites.items[i], total))
                ct_site_add(&sum, snapshot->sites.items[i]);
        if (!ct_unsampled_variance(total, &sum, variances))
            continue;
        for (size_t i = 0; i < snapshot->sites.count; i++) {
            struct ct_site *site = snapshot->sites.items[i];
            if (is_call_of(site, total))
                memcpy(site->unsampled_variance, variances, sizeof variances);
        }
    }
}

/* Bytes go in at one stack and come out at another, so only the whole group has a ratio. */
static void share_stream_ratios(comptrace_snapshot *snapshot)
{
    struct ct_arena arena = { 0 };
    struct ct_groups groups = { .arena = &arena, .group_size = sizeof(struct ct_site) };
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        struct ct_site *site = snapshot->sites.items[i];
        uint64_t *group = &site->public.stream_group;
        if (*group) {
            *group = final_stream_group(snapshot, *group);
            ct_groups_add(&groups, group, sizeof *group, site, CT_ADD_SUMS);
        }
    }
    ct_groups_finish(&groups);
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        struct comptrace_site *site = snapshot->sites.items[i];
        const struct comptrace_site *group =
            ct_groups_find(&groups, &site->stream_group, sizeof site->stream_group);
        if (group)
            site->ratio = group->ratio;
    }
    snapshot->arena.exhausted |= arena.exhausted;
    ct_arena_free(&arena);
}

bool ct_snapshot_finish(comptrace_snapshot *snapshot)
{
    if (snapshot->arena.exhausted)
        return false;
    for (size_t i = 0; i < snapshot->sites.count; i++)
        ct_site_derive(snapshot->sites.items[i]);
    share_stream_ratios(snapshot);
    ct_list_sort(&snapshot->arena, &snapshot->sites, ct_site_is_costlier);
    ct_list_sort(&snapshot->arena, &snapshot->totals, total_is_before);
    ct_list_sort(&snapshot->arena, &snapshot->versions, setting_is_before);
    ct_list_sort(&snapshot->arena, &snapshot->options, setting_is_before);
    ct_list_sort(&snapshot->arena, &snapshot->tags, setting_is_before);
    return !snapshot->arena.exhausted;
}
