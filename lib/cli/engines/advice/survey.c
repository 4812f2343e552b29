#include "cli/engines/advice/survey.h"

#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

struct frame {
    struct ct_stream_key key;
    struct ct_source *source; /* NULL until it has input */
    double time_ns, compressed;
    uint32_t skipped_steps;
    struct ct_recorded_call first;
};

static struct frame *frame_of(void **streams, const struct ct_recorded_call *call)
{
    struct frame *frame = ct_streams_find(streams, call);
    if (frame && ct_begins_frame(call))
        ct_streams_remove(streams, frame);
    if (!frame || ct_begins_frame(call))
        (frame = ct_streams_add(streams, call, sizeof *frame))->first = *call;
    return frame;
}

bool ct_can_be_tried(const struct ct_recorded_call *call)
{
    return call->direction == COMPTRACE_COMPRESS && ct_coder_for(call->codec) &&
           !(call->flags & (CT_CALL_NO_BYTES | COMPTRACE_FAILED));
}

static struct ct_entry *entry_for(struct ct_survey *survey, uint64_t site_id)
{
    return ct_intern(&survey->arena, &survey->by_site, &site_id, sizeof site_id);
}

static void count_call(struct ct_survey *survey, struct frame *frame,
                       const struct ct_recorded_call *call, struct ct_list *entries)
{
    frame->time_ns += (double)(call->time_ns + call->setup_ns);
    frame->compressed += (double)call->compressed_bytes;
    if (!frame->source && !call->uncompressed_bytes)
        return;
    if (!frame->source) {
        struct ct_entry *entry = entry_for(survey, call->site_id);
        if (!entry->value) {
            ct_append(&survey->arena, entries, entry);
            entry->value = ct_alloc(&survey->arena, sizeof(struct ct_source));
            ((struct ct_source *)entry->value)->recipe =
                (struct ct_recipe){ .like = frame->first,
                                    .is_whole = !(call->flags & CT_CALL_IN_STREAM) };
        }
        frame->source = entry->value;
        frame->source->frames += call->weight;
        frame->source->new_contexts += frame->first.flags & CT_CALL_NEW_CONTEXT ? call->weight : 0;
        frame->source->kept_frames++;
    }
    struct ct_source *source = frame->source;
    source->kept_bytes += (double)call->uncompressed_bytes;
    source->uncompressed += call->weight * (double)call->uncompressed_bytes;
    source->compressed += call->weight * frame->compressed;
    source->time_ns += call->weight * frame->time_ns;
    source->has_flaws |= (call->flags & (CT_CALL_AFTER_GAP | COMPTRACE_DICTIONARY)) != 0;
    frame->time_ns = frame->compressed = 0;
}

static void add_source(struct ct_source *sum, const struct ct_source *part)
{
    sum->frames += part->frames;
    sum->new_contexts += part->new_contexts;
    sum->uncompressed += part->uncompressed;
    sum->compressed += part->compressed;
    sum->time_ns += part->time_ns;
    sum->kept_bytes += part->kept_bytes;
    sum->kept_frames += part->kept_frames;
    sum->has_flaws |= part->has_flaws;
    sum->recipe.like.window_log = sum->recipe.like.window_log == part->recipe.like.window_log
                                      ? part->recipe.like.window_log
                                      : 0;
}

/* The sites' own figures are exact, and make up for the calls that were not kept. */
static void scale_to_run(struct ct_source *source, double uncompressed)
{
    double factor = uncompressed / source->uncompressed;
    source->has_flaws |= factor > 1.001 && source->kept_bytes == source->uncompressed;
    source->frames *= factor;
    source->new_contexts *= factor;
    source->uncompressed *= factor;
    source->compressed *= factor;
    source->time_ns *= factor;
}

/* By source lines where they are known: a compiler may make two calls of one. */
static uint64_t place_of(const struct comptrace_site *site)
{
    uint64_t hash = ct_mix2((uintptr_t)site->program, (uintptr_t)site->labels);
    for (size_t i = 0; i < site->depth; i++) {
        const struct ct_frame *frame = ct_frame_of(site->stack[i]);
        hash = ct_mix2(hash, frame->line ? ct_mix2((uintptr_t)frame->file, frame->line)
                                         : (uintptr_t)frame);
    }
    return hash;
}

static bool is_costlier(const void *source, const void *other)
{
    return ((const struct ct_source *)source)->time_ns > ((const struct ct_source *)other)->time_ns;
}

/* A stream may take its input at several sites, so it shares a scale with all the streams of its
 * program and level. */
static double *sums_for(struct ct_survey *survey, struct ct_table *table,
                        const struct comptrace_site *site)
{
    const uint64_t key[] = { (uintptr_t)site->codec, site->direction, (uint32_t)site->level,
                             site->flags & COMPTRACE_STREAMED ? (uintptr_t)site->program
                                                              : place_of(site) };
    struct ct_entry *entry = ct_intern(&survey->arena, table, key, sizeof key);
    return entry->value =
               entry->value ? entry->value : ct_alloc(&survey->arena, 2 * sizeof(double));
}

static void scale_sources(struct ct_survey *survey)
{
    enum { EXACT, KEPT };
    const struct ct_list *sites = &survey->recording.named->sites;
    const struct ct_losses *losses = &survey->recording.losses;
    struct ct_table table = { 0 };
    if (!survey->recording.has_end ||
        !(losses->buffer_full | losses->too_large | losses->over_max_size | losses->not_chosen))
        return;
    for (size_t i = 0; i < sites->count; i++) {
        const struct comptrace_site *site = sites->items[i];
        sums_for(survey, &table, site)[EXACT] += site->uncompressed_bytes.value;
    }
    for (size_t i = 0; i < survey->sources.count; i++) {
        const struct ct_source *source = survey->sources.items[i];
        if (source->site)
            sums_for(survey, &table, &source->site->public)[KEPT] += source->uncompressed;
    }
    for (size_t i = 0; i < survey->sources.count; i++) {
        struct ct_source *source = survey->sources.items[i];
        const double *sums = source->site ? sums_for(survey, &table, &source->site->public) : NULL;
        if (sums && sums[EXACT] > 0)
            scale_to_run(source, source->uncompressed * sums[EXACT] / sums[KEPT]);
    }
}

static void join_sources(struct ct_survey *survey, const struct ct_list *entries)
{
    struct ct_table joined = { 0 };
    for (size_t i = 0; i < entries->count; i++) {
        struct ct_entry *entry = entries->items[i];
        struct ct_source *part = entry->value;
        const struct comptrace_site *site =
            (const struct comptrace_site *)(part->site = ct_recording_site(
                                                &survey->recording,
                                                *(const uint64_t *)(const void *)entry->key));
        const uintptr_t key[] = { part->recipe.like.codec, (uint32_t)part->recipe.like.level,
                                  site ? place_of(site) : (uintptr_t)part };
        struct ct_entry *whole = ct_intern(&survey->arena, &joined, key, sizeof key);
        if (whole->value)
            add_source(entry->value = whole->value, part);
        else
            ct_append(&survey->arena, &survey->sources, whole->value = part);
    }
    scale_sources(survey);
    for (size_t i = 0; i < survey->sources.count; i++)
        survey->all_time_ns += ((const struct ct_source *)survey->sources.items[i])->time_ns;
    ct_list_sort(&survey->arena, &survey->sources, is_costlier);
}

static void insist(const struct ct_survey *survey, const struct ct_recording *recording)
{
    if (recording->cause[0])
        ct_fail("%s: %s", survey->path, recording->cause);
}

void ct_survey(struct ct_survey *survey, const char *path)
{
    struct ct_recording *recording = &survey->recording;
    struct ct_list entries = { 0 };
    void *streams = NULL;
    *survey = (struct ct_survey){ .path = path };
    ct_recording_open_or_fail(recording, path);
    if (recording->file == stdin || ftello(recording->file) < 0)
        ct_fail("%s is read several times, so it must be a file", path);
    while (ct_recording_next_call(recording)) {
        struct frame *frame = frame_of(&streams, &recording->call);
        if (ct_can_be_tried(&recording->call))
            count_call(survey, frame, &recording->call, &entries);
        if (ct_closes_frame(&recording->call))
            ct_streams_remove(&streams, frame);
    }
    insist(survey, recording);
    ct_streams_clear(&streams);
    join_sources(survey, &entries);
}

void ct_visit_source(struct ct_survey *survey, const struct ct_source *source,
                     ct_call_visitor *visit, void *context)
{
    struct ct_recording recording;
    struct ct_recorded_call *call = &recording.call;
    void *streams = NULL;
    ct_recording_open_or_fail(&recording, survey->path);
    for (bool goes_on = true; goes_on && ct_recording_next_call(&recording);) {
        struct frame *frame = frame_of(&streams, call);
        if (!frame->source && ct_can_be_tried(call) && call->uncompressed_bytes) {
            frame->source = entry_for(survey, call->site_id)->value;
            frame->skipped_steps = call->step;
            call->flags |= frame->first.flags & CT_CALL_NEW_CONTEXT;
            if (frame->first.head_size)
                memcpy(call->head, frame->first.head, call->head_size = frame->first.head_size);
        }
        call->step -= frame->skipped_steps;
        goes_on = frame->source != source || visit(context, &recording);
        if (ct_closes_frame(call))
            ct_streams_remove(&streams, frame);
    }
    insist(survey, &recording);
    ct_streams_clear(&streams);
    ct_recording_close(&recording);
}

void ct_survey_free(struct ct_survey *survey)
{
    ct_recording_close(&survey->recording);
    ct_arena_free(&survey->arena);
}
