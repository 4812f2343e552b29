#include "cli/engines/advice/workload.h"

#include "cli/engines/advice/reads.h"
#include "cli/engines/coders/algorithm.h"
#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

struct open_frame {
    struct ct_stream_key key;
    struct ct_site_load *load;             /* NULL until it has input */
    double cpu_ns, elapsed_ns, compressed; /* not yet added to the load */
    uint32_t skipped_steps;                /* the calls before its first input */
    struct ct_recorded_call first;
    struct ct_frame_content content;
};

static struct open_frame *frame_of(void **streams, const struct ct_recorded_call *call)
{
    struct open_frame *frame = ct_streams_find(streams, call);
    if (frame && ct_begins_frame(call))
        ct_streams_remove(streams, frame);
    if (!frame || ct_begins_frame(call))
        (frame = ct_streams_add(streams, call, sizeof *frame))->first = *call;
    return frame;
}

bool ct_can_be_tried(const struct ct_recorded_call *call)
{
    return ct_coder_for(call->codec) && !(call->flags & (CT_CALL_NO_BYTES | COMPTRACE_FAILED));
}

static struct ct_entry *entry_for(struct ct_workload *workload, uint64_t site_id)
{
    return ct_intern(&workload->arena, &workload->by_site, &site_id, sizeof site_id);
}

static void count_call(struct ct_workload *workload, struct open_frame *frame,
                       const struct ct_recorded_call *call, struct ct_list *entries)
{
    frame->cpu_ns += (double)(call->cpu_ns + call->setup_ns);
    frame->elapsed_ns += (double)(call->time_ns + call->setup_ns);
    frame->compressed += (double)call->compressed_bytes;
    if (!frame->load && !call->uncompressed_bytes)
        return;
    if (frame->load && call->uncompressed_bytes)
        frame->load->has_split_frames = true;
    if (!frame->load) {
        /* zlib asks for its dictionary only after the header. */
        frame->first.dictionary = call->dictionary ? call->dictionary : frame->first.dictionary;
        struct ct_entry *entry = entry_for(workload, call->site_id);
        if (!entry->value) {
            ct_append(&workload->arena, entries, entry);
            entry->value = ct_alloc(&workload->arena, sizeof(struct ct_site_load));
            *(struct ct_site_load *)entry->value = (struct ct_site_load){
                .settings = ct_settings_of(&frame->first, &workload->supplements), .scale = 1
            };
        }
        frame->load = entry->value;
        frame->load->frames += call->weight;
        frame->load->new_contexts += frame->first.flags & CT_CALL_NEW_CONTEXT ? call->weight : 0;
        frame->load->recorded_frames++;
    }
    struct ct_site_load *load = frame->load;
    ct_count_byte_values(load, workload->recording.uncompressed, call->uncompressed_bytes);
    load->recorded_bytes += (double)call->uncompressed_bytes;
    load->uncompressed += call->weight * (double)call->uncompressed_bytes;
    load->compressed += call->weight * frame->compressed;
    load->cpu_ns += call->weight * frame->cpu_ns;
    load->elapsed_ns += call->weight * frame->elapsed_ns;
    load->is_cpu_unknown |= (call->flags & COMPTRACE_CPU_UNKNOWN) != 0;
    load->is_incomplete |= call->flags & CT_CALL_AFTER_GAP ||
                           (call->flags & COMPTRACE_DICTIONARY &&
                            !ct_supplements_find(&workload->supplements, frame->first.dictionary));
    frame->cpu_ns = frame->elapsed_ns = frame->compressed = 0;
}

static void scale_to_run(struct ct_site_load *load, double uncompressed)
{
    double factor = uncompressed / load->uncompressed;
    /* Calls are missing, and no sampling weight stands for them. */
    load->is_incomplete |= factor > 1.001 && load->recorded_bytes == load->uncompressed;
    load->frames *= factor;
    load->new_contexts *= factor;
    load->uncompressed *= factor;
    load->compressed *= factor;
    load->cpu_ns *= factor;
    load->elapsed_ns *= factor;
    load->scale = factor;
}

/* By source lines where they are known, since a compiler may emit one call twice. */
static uint64_t hash_location(const struct comptrace_site *site)
{
    uint64_t hash = ct_mix2((uintptr_t)site->program, (uintptr_t)site->labels);
    for (size_t i = 0; i < site->depth; i++) {
        const struct ct_frame *frame = ct_frame_of(site->stack[i]);
        hash = ct_mix2(hash, frame->public.line
                                 ? ct_mix2((uintptr_t)frame->public.file, frame->public.line)
                                 : (uintptr_t)frame);
    }
    return hash;
}

/* The sites that are scaled by one factor. */
struct scaling_group {
    struct ct_site exact;
    double recorded_uncompressed;
};

struct scaling_key {
    struct ct_site_identity algorithm;
    uint64_t location;
};

/* A stream may take its input at several sites, so all of a program's streams share a factor. */
static struct scaling_key scaling_key_of(const struct ct_site *site)
{
    return (struct scaling_key){
        ct_site_identity(site, CT_SITE_CODEC | CT_SITE_DIRECTION | CT_SITE_LEVEL),
        site->public.flags & COMPTRACE_STREAMED ? (uintptr_t)site->public.program
                                                : hash_location(&site->public)
    };
}

static struct scaling_group *group_of(const struct ct_groups *groups,
                                      const struct ct_site_load *load)
{
    if (!load->site)
        return NULL;
    struct scaling_key key = scaling_key_of(load->site);
    return ct_groups_find(groups, &key, sizeof key);
}

/* The sites' own figures count every call, and so make up for those that were not recorded. */
static void scale_to_exact_bytes(struct ct_workload *workload, const struct ct_list *loads)
{
    const struct ct_list *sites = &workload->recording.named->sites;
    const struct ct_losses *losses = &workload->recording.losses;
    struct ct_groups groups = { .arena = &workload->arena,
                                .group_size = sizeof(struct scaling_group) };
    if (!workload->recording.has_end ||
        !(losses->buffer_full | losses->too_large | losses->over_max_size | losses->not_chosen))
        return;
    for (size_t i = 0; i < sites->count; i++) {
        struct scaling_key key = scaling_key_of(sites->items[i]);
        ct_check_alloc(ct_groups_add(&groups, &key, sizeof key, sites->items[i], CT_ADD_SUMS));
    }
    for (size_t i = 0; i < loads->count; i++) {
        const struct ct_site_load *load = loads->items[i];
        struct scaling_group *group = group_of(&groups, load);
        if (group)
            group->recorded_uncompressed += load->uncompressed;
    }
    for (size_t i = 0; i < loads->count; i++) {
        struct ct_site_load *load = loads->items[i];
        const struct scaling_group *group = group_of(&groups, load);
        double exact = group ? group->exact.figures.sums[CT_SUM_UNCOMPRESSED] : 0;
        if (group && exact > 0)
            scale_to_run(load, load->uncompressed * exact / group->recorded_uncompressed);
    }
}

/* `entries` are those of `by_site`, which afterwards lead to the merged loads. */
static struct ct_list merge_equal_sites(struct ct_workload *workload, const struct ct_list *entries)
{
    struct ct_list loads = { 0 };
    struct ct_table joined = { 0 };
    for (size_t i = 0; i < entries->count; i++) {
        struct ct_entry *entry = entries->items[i];
        struct ct_site_load *part = entry->value;
        uint64_t site_id;
        memcpy(&site_id, entry->key, sizeof site_id);
        part->site = ct_recording_site(&workload->recording, site_id);
        const uintptr_t key[] = { part->settings.call.codec, part->settings.call.direction,
                                  (uint32_t)part->settings.call.level,
                                  part->site ? hash_location(&part->site->public)
                                             : (uintptr_t)part };
        struct ct_entry *whole = ct_intern(&workload->arena, &joined, key, sizeof key);
        if (whole->value) {
            ct_add_load(entry->value = whole->value, part);
            part->sum = whole->value;
        } else {
            ct_append(&workload->arena, &loads, whole->value = part);
        }
    }
    return loads;
}

void ct_workload_read(struct ct_workload *workload, const char *path)
{
    struct ct_recording *recording = &workload->recording;
    struct ct_list entries = { 0 };
    struct ct_reads reads = { 0 };
    void *streams = NULL;
    *workload = (struct ct_workload){ .path = path };
    ct_recording_open_or_fail(recording, path);
    recording->supplements = &workload->supplements;
    if (recording->file == stdin || ftello(recording->file) < 0)
        ct_fail("%s is read several times, so it must be a file", path);
    while (ct_recording_next_call(recording)) {
        struct open_frame *frame = frame_of(&streams, &recording->call);
        if (ct_can_be_tried(&recording->call)) {
            count_call(workload, frame, &recording->call, &entries);
            if (frame->load)
                ct_reads_add_call(&reads, &frame->content, frame->load, recording);
        }
        if (ct_closes_frame(&recording->call))
            ct_streams_remove(&streams, frame);
    }
    ct_recording_fail_if_damaged(recording, path);
    ct_streams_clear(&streams);
    struct ct_list loads = merge_equal_sites(workload, &entries);
    scale_to_exact_bytes(workload, &loads);
    ct_reads_finish(&reads);
    workload->groups = ct_group_like_loads(&workload->arena, &loads);
    for (size_t i = 0; i < loads.count; i++) {
        const struct ct_site_load *load = loads.items[i];
        workload->total_cpu_ns[ct_direction_of(load)] += load->cpu_ns;
    }
}

void ct_visit_calls(struct ct_workload *workload, const struct ct_site_load *group,
                    ct_call_visitor *visit, void *context)
{
    struct ct_recording recording;
    struct ct_recorded_call *call = &recording.call;
    void *streams = NULL;
    ct_recording_open_or_fail(&recording, workload->path);
    recording.supplements = &workload->supplements;
    for (bool goes_on = true; goes_on && ct_recording_next_call(&recording);) {
        struct open_frame *frame = frame_of(&streams, call);
        if (!frame->load && ct_can_be_tried(call) && call->uncompressed_bytes) {
            frame->load = ct_outermost_sum(entry_for(workload, call->site_id)->value);
            frame->skipped_steps = call->step;
            call->flags |= frame->first.flags & CT_CALL_NEW_CONTEXT;
            call->gzip_extra = frame->first.gzip_extra;
            if (frame->first.head_size)
                memcpy(call->head, frame->first.head, call->head_size = frame->first.head_size);
        }
        /* lz4's frames name their dictionary only at the start. */
        if (!call->dictionary && frame->first.dictionary) {
            call->dictionary = frame->first.dictionary;
            call->dictionary_parameters = frame->first.dictionary_parameters;
        }
        call->step -= frame->skipped_steps;
        goes_on = frame->load != group || visit(context, &recording);
        if (ct_closes_frame(call))
            ct_streams_remove(&streams, frame);
    }
    ct_recording_fail_if_damaged(&recording, workload->path);
    ct_streams_clear(&streams);
    ct_recording_close(&recording);
}

void ct_workload_free(struct ct_workload *workload)
{
    ct_recording_close(&workload->recording);
    ct_arena_free(&workload->supplements.arena);
    ct_arena_free(&workload->arena);
}
