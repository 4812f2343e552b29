#include "cli/formats/pages/live_page.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "cli/formats/pages/page_frames.h"
#include "cli/formats/pages/paragraphs.h"
#include "cli/formats/pages/printed_page.h"
#include "cli/support/embed.h"
#include "cli/support/memory.h"
#include "export/text.h"
#include "export/text_remarks.h"
#include "export/text_stack.h"

CT_EMBED_TEXT(ct_live_html, "live.html");

enum { MOST_FINDINGS = 5, MOST_TOTALS_OF_SITES = 10, SETTING_SIZE = 256 };

/* As live/status.js knows them. */
static const char *const event_names[CT_EVENTS] = { "exited", "started",  "restarted",
                                                    "reset",  "replaced", "lost",
                                                    "back",   "off",      "on" };
static const char *const file_states[] = { "missing", "unreadable", "saved", "off", "counting" };
static const char *const service_states[] = { "unknown", "runs", "gone", "was gone" };

/* An entry that the update speaks of, or the sum of the sites that are in none. */
struct named_entry {
    const struct ct_answer_entry *entry;
    char key[16];
    struct ct_activity activity; /* in the interval that is being written */
    bool is_active;
};

struct update {
    struct ct_json_writer *json;
    const struct ct_live_totals *totals;
    struct ct_arena arena;
    struct ct_table by_entry;
    struct ct_list named; /* struct named_entry */
    struct ct_list active;
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return ct_hash(text, strlen(text), hash);
}

/* Made of names, so that it holds from one update to the next, and from one server to the next. */
static uint64_t lasting_key(const struct ct_places *places, const struct ct_answer_entry *entry)
{
    const struct comptrace_site *site = &entry->group.sum.public;
    const uint32_t setting[] = { (uint32_t)site->level, site->direction, site->workers,
                                 site->flags & ~CT_QUALITY_FLAGS };
    uint64_t hash = ct_hash(setting, sizeof setting, entry->title ? entry->title->line : 0);
    hash = hash_text(hash_text(hash, site->codec), site->program);
    hash = hash_text(hash, entry->title && entry->title->file ? entry->title->file : "");
    const struct comptrace_frame *const frames[] = { entry->unnamed, entry->title, entry->caller };
    for (size_t i = 0; i < CT_COUNT(frames); i++)
        hash = hash_text(hash, ct_page_frame(places, frames[i]).name);
    return hash;
}

static struct named_entry *name_entry(struct update *update, const struct ct_answer_entry *entry)
{
    struct ct_entry *slot = ct_intern(&update->arena, &update->by_entry,
                                      &(uintptr_t){ (uintptr_t)entry }, sizeof(uintptr_t));
    if (slot->value)
        return slot->value;
    struct named_entry *named = slot->value = ct_alloc(&update->arena, sizeof *named);
    *named = (struct named_entry){ .entry = entry, .key = "other" };
    if (entry) {
        snprintf(named->key, sizeof named->key, "%012" PRIx64,
                 lasting_key(&update->totals->places, entry) >> 16);
        ct_append(&update->arena, &update->named, named);
    }
    return named;
}

/* The samples, and then each figure with its standard error: see live/history.js. */
static void put_activity(struct ct_json_writer *json, const char *key,
                         const struct ct_activity *activity)
{
    static const enum ct_sum sums[] = { CT_SUM_CPU, CT_SUM_CALLS, CT_SUM_UNCOMPRESSED,
                                        CT_SUM_COMPRESSED };
    ct_json_begin_array(json, key);
    ct_json_number(json, NULL, (double)activity->samples);
    for (size_t i = 0; i < CT_COUNT(sums); i++) {
        float variance = activity->variances[sums[i]] + activity->unsampled_variances[sums[i]];
        ct_json_number(json, NULL, (double)roundf(activity->values[sums[i]]));
        ct_json_number(json, NULL, (double)ceilf(sqrtf(variance)));
    }
    ct_json_end_array(json);
}

static void put_rates(struct update *update, const struct ct_interval *interval)
{
    struct ct_json_writer *json = update->json;
    ct_json_begin_object(json, "codecs");
    for (size_t i = 0; i < interval->codec_count; i++) {
        const struct ct_codec_activity *codec = &interval->codecs[i];
        char key[2 * CT_CODEC_NAME_SIZE];
        snprintf(key, sizeof key, "%s %s", codec->codec, ct_direction_names[codec->direction]);
        put_activity(json, key, &codec->activity);
    }
    ct_json_end_object(json);
    update->active.count = 0;
    for (size_t i = 0; i < interval->site_count; i++) {
        struct named_entry *named =
            name_entry(update, ct_entry_of_site_id(update->totals, interval->sites[i].id));
        if (!named->is_active)
            ct_append(&update->arena, &update->active, named);
        named->is_active = true;
        ct_activity_add(&named->activity, &interval->sites[i].activity);
    }
    ct_json_begin_object(json, "sites");
    for (size_t i = 0; i < update->active.count; i++) {
        struct named_entry *named = update->active.items[i];
        put_activity(json, named->key, &named->activity);
        named->activity = (struct ct_activity){ 0 };
        named->is_active = false;
    }
    ct_json_end_object(json);
}

static void put_intervals(struct update *update, const struct ct_live_view *view)
{
    struct ct_json_writer *json = update->json;
    uint64_t count = view->history->interval_count;
    ct_json_begin_array(json, "intervals");
    for (uint64_t i = count - CT_MIN(count, CT_HISTORY_INTERVALS); i < count; i++) {
        const struct ct_interval *interval = &view->history->intervals[i % CT_HISTORY_INTERVALS];
        if (interval->end_ms <= view->after_ms)
            continue;
        ct_json_begin_object(json, NULL);
        ct_json_count(json, "start", interval->start_ms);
        ct_json_count(json, "end", interval->end_ms);
        ct_json_begin_array(json, "events");
        for (unsigned event = 0; event < CT_EVENTS; event++)
            if (interval->events & 1U << event)
                ct_json_text(json, NULL, event_names[event]);
        ct_json_end_array(json);
        if (interval->has_rates)
            put_rates(update, interval);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

static void put_estimate(struct ct_json_writer *json, const char *key, const struct ct_group *group,
                         struct comptrace_estimate estimate)
{
    ct_json_begin_object(json, key);
    ct_json_number(json, "value", estimate.value);
    ct_json_number(json, "error", group->exact ? 0 : estimate.standard_error);
    ct_json_boolean(json, "rough", ct_is_rough(group, estimate));
    ct_json_end_object(json);
}

static void put_codec_totals(struct ct_json_writer *json, const struct ct_summary *summary)
{
    ct_json_begin_array(json, "codecs");
    for (size_t i = 0; i < summary->codecs.count; i++) {
        const struct ct_group *codec = summary->codecs.items[i];
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "codec", codec->total->codec);
        ct_json_text(json, "direction", ct_direction_names[codec->total->direction]);
        put_estimate(json, "cpu", codec, codec->sum.public.cpu_ns);
        ct_json_count(json, "calls", codec->total->calls);
        ct_json_count(json, "errors", codec->total->errors);
        ct_json_count(json, "uncompressed", codec->total->uncompressed_bytes);
        ct_json_count(json, "compressed", codec->total->compressed_bytes);
        ct_json_number(json, "sampled_ratio", codec->sum.public.ratio);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

static void put_answer(struct update *update, const struct ct_answer *answer)
{
    struct ct_json_writer *json = update->json;
    ct_json_begin_array(json, "findings");
    for (size_t i = 0; i < CT_MIN(answer->findings.count, MOST_FINDINGS); i++) {
        const struct ct_finding *finding = answer->findings.items[i];
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "site",
                     name_entry(update, (const struct ct_answer_entry *)finding->row)->key);
        ct_json_text(json, "kind", finding->kind->name);
        ct_json_boolean(json, "upper_bound", finding->kind->is_upper_bound);
        put_estimate(json, "saving", finding->row, finding->wasted_ns);
        ct_json_text(json, "evidence", finding->evidence);
        ct_json_text(json, "advice", finding->advice);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_count(json, "finding_count", answer->findings.count);
    ct_json_begin_array(json, "sites");
    for (size_t i = 0; i < CT_MIN(answer->entries.count, MOST_TOTALS_OF_SITES); i++) {
        const struct ct_answer_entry *entry = answer->entries.items[i];
        const struct comptrace_site *sum = &entry->group.sum.public;
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "site", name_entry(update, entry)->key);
        put_estimate(json, "cpu", &entry->group, sum->cpu_ns);
        put_estimate(json, "calls", &entry->group, sum->calls);
        put_estimate(json, "uncompressed", &entry->group, sum->uncompressed_bytes);
        ct_json_number(json, "ratio", sum->ratio);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
    ct_json_count(json, "site_count", answer->entries.count);
}

static void put_totals(struct update *update)
{
    struct ct_json_writer *json = update->json;
    const comptrace_snapshot *snapshot = update->totals->snapshot;
    ct_json_begin_object(json, "totals");
    ct_json_text(json, "host", snapshot->host);
    ct_json_count(json, "start", snapshot->start_unix_ns / CT_NS_PER_MS);
    ct_json_count(json, "duration_ns", snapshot->duration_ns);
    ct_json_text(json, "time_name", ct_time_name(&update->totals->summary.calls.sum));
    struct ct_text_report report = { .snapshot = snapshot, .summary = update->totals->summary };
    ct_json_paragraphs(json, "unseen", &report, ct_write_unseen);
    ct_json_paragraphs(json, "caveats", &report, ct_write_caveats);
    ct_json_text(json, "without_findings", ct_verdict_without_findings(&report));
    put_codec_totals(json, &update->totals->summary);
    put_answer(update, &update->totals->answer);
    ct_json_end_object(json);
}

static void put_names(struct ct_json_writer *json, const struct ct_places *places,
                      const struct named_entry *named)
{
    const struct ct_answer_entry *entry = named->entry;
    const struct comptrace_site *site = &entry->group.sum.public;
    char setting[SETTING_SIZE];
    struct ct_text text = ct_text_over(setting, sizeof setting);
    ct_add_setting(&text, site->codec, site->level);
    ct_report_add_work(&text, site);
    ct_json_begin_object(json, named->key);
    ct_json_text(json, "codec", site->codec);
    ct_json_text(json, "setting", setting);
    ct_json_text(json, "direction", ct_direction_names[site->direction]);
    ct_json_text(json, "program", site->program);
    ct_json_text(json, "without_stack", ct_why_no_stack(site));
    ct_json_text(json, "unnamed", ct_page_frame(places, entry->unnamed).name);
    ct_json_text(json, "caller", ct_page_frame(places, entry->caller).name);
    ct_json_count(json, "rows", entry->rows.count);
    ct_json_begin_object(json, "labels");
    for (size_t i = 0; i < CT_MIN(site->label_count, 8 * sizeof entry->shared_labels); i++)
        if (entry->shared_labels >> i & 1)
            ct_json_text(json, site->labels[i].key, site->labels[i].value);
    ct_json_end_object(json);
    ct_json_page_stack(json, places, site);
    ct_json_end_object(json);
}

static void put_files(struct ct_json_writer *json, const struct ct_history *history)
{
    ct_json_begin_array(json, "files");
    for (const struct ct_file_status *file = history->files;
         file < history->files + history->file_count; file++) {
        ct_json_begin_object(json, NULL);
        ct_json_text(json, "path", file->path);
        ct_json_text(json, "state", file_states[file->state]);
        ct_json_text(json, "service", service_states[file->service]);
        ct_json_text(json, "error", file->error ? strerror(file->error) : NULL);
        ct_json_end_object(json);
    }
    ct_json_end_array(json);
}

/* What live/live.js draws. */
static void put_data(struct ct_json_writer *json, const void *content)
{
    const struct ct_live_view *view = content;
    struct update update = { .json = json, .totals = view->totals };
    ct_json_count(json, "server_start", view->history->start_ms);
    ct_json_count(json, "now", view->history->now_ms);
    put_files(json, view->history);
    put_intervals(&update, view);
    if (view->totals->snapshot)
        put_totals(&update);
    ct_json_begin_object(json, "names");
    for (size_t i = 0; i < update.named.count; i++)
        put_names(json, &view->totals->places, update.named.items[i]);
    ct_json_end_object(json);
    ct_arena_free(&update.arena);
}

static void print_text(FILE *file, const void *content)
{
    const struct ct_live_view *view = content;
    fputs("Rates need scripts. These are the totals since the start. The other routes are\n"
          "report, profile.json, debug/pprof/compression and metrics.\n\n",
          file);
    if (!view->totals->snapshot)
        return;
    struct ct_writer writer;
    ct_writer_start(&writer, ct_stdio_write, file);
    ct_write_text(&writer, view->totals->snapshot, CT_USUAL_STYLE);
    ct_writer_finish(&writer);
}

static const struct ct_printed_page page = { ct_live_html, "live", print_text, put_data };

void ct_print_live_page(FILE *file, const struct ct_live_view *view)
{
    ct_print_page(file, &page, view);
}

void ct_print_live_update(FILE *file, const struct ct_live_view *view)
{
    ct_print_page_data(file, &page, view);
}
