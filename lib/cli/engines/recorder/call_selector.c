/*
 * --sample is priority sampling of codec frames. A frame's priority is its size divided by a random
 * number from 0 to 1, and it is kept while that is above a threshold: with a probability of size /
 * threshold. The threshold starts at 0. Whenever the file is full it is raised, and the file is
 * written again without the frames below it.
 */
#include "cli/engines/recorder/call_selector.h"

#include <errno.h>
#include <math.h>

#include "cli/formats/recording/reader.h"
#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

enum {
    BUCKETS_PER_DOUBLING = 4,
    MIN_FRAMES_IN_FILE = 4,
    SUPPLEMENTS_PER_CALL = 3,
    MAX_HELD_SUPPLEMENTS = 1 << 30,
    SUPPLEMENT_OVERHEAD = sizeof(struct ct_record_header) + sizeof(uint64_t),
    RECORD_OVERHEAD = sizeof(struct ct_record_header) + sizeof(struct ct_recorded_call)
};
#define FILL_AFTER_RESAMPLING 0.6

struct open_frame {
    struct ct_stream_key key;
    uint64_t number, bytes, *last_size;
    uint32_t next_step;
    float sampling_size;
    bool has_gap;
};

static double priority_of(const struct ct_recorded_call *call)
{
    return call->sampling_size / (((double)(ct_mix2(call->frame, 1) >> 12) + 0.5) * 0x1p-52);
}

static size_t bucket_of(double priority)
{
    return (size_t)CT_MIN(BUCKETS_PER_DOUBLING * log2(priority), CT_PRIORITY_BUCKETS - 1);
}

static bool is_chosen(const struct ct_call_selector *selector, struct ct_recorded_call *call)
{
    call->weight = (float)CT_MAX(selector->threshold / call->sampling_size, 1);
    return priority_of(call) >= selector->threshold;
}

static uint64_t room_in_file(const struct ct_call_selector *selector)
{
    return selector->max_size - CT_MIN(selector->reserved, selector->max_size);
}

/* With sampling, a supplement is written before the first call of the file that names it. */
static struct ct_supplement *unwritten_supplement(struct ct_call_selector *selector,
                                                  const struct ct_recorded_call *call, size_t which)
{
    const uint64_t ids[SUPPLEMENTS_PER_CALL] = { call->dictionary, call->parameters,
                                                 call->dictionary_parameters };
    struct ct_supplement *found =
        selector->is_sampling ? ct_supplements_find(&selector->supplements, ids[which]) : NULL;
    return found && found->written_to != selector->rewrites + 1 ? found : NULL;
}

static uint64_t size_in_file(struct ct_call_selector *selector, const struct ct_recorded_call *call)
{
    uint64_t size = RECORD_OVERHEAD + ct_payload_size(call);
    for (size_t i = 0; i < SUPPLEMENTS_PER_CALL; i++) {
        const struct ct_supplement *supplement = unwritten_supplement(selector, call, i);
        size += supplement ? SUPPLEMENT_OVERHEAD + supplement->size : 0;
    }
    return size;
}

static void write_call(struct ct_call_selector *selector, const struct ct_recorded_call *call)
{
    selector->bytes_by_priority[bucket_of(priority_of(call))] += size_in_file(selector, call);
    for (size_t i = 0; i < SUPPLEMENTS_PER_CALL; i++) {
        struct ct_supplement *supplement = unwritten_supplement(selector, call, i);
        if (!supplement)
            continue;
        ct_record_file_add(&selector->file, CT_RECORD_SUPPLEMENT, &supplement->id,
                           sizeof supplement->id + supplement->size);
        supplement->written_to = selector->rewrites + 1;
    }
    ct_record_file_add(&selector->file, CT_RECORD_CALL, call, sizeof *call + ct_payload_size(call));
    selector->kept++;
    selector->kept_bytes += call->flags & CT_CALL_NO_BYTES ? 0 : call->uncompressed_bytes;
}

static void raise_threshold(struct ct_call_selector *selector, uint64_t room)
{
    size_t bucket = CT_PRIORITY_BUCKETS;
    for (uint64_t above = 0;
         bucket > 0 && (double)(above += selector->bytes_by_priority[bucket - 1]) <=
                           FILL_AFTER_RESAMPLING * (double)room;)
        bucket--;
    selector->threshold = CT_MAX(selector->threshold, exp2((double)bucket / BUCKETS_PER_DOUBLING));
}

/* The old file stays whole until the new one takes its name. */
static void resample_file(struct ct_call_selector *selector, uint64_t room)
{
    struct ct_record_file old = selector->file;
    ct_record_file_flush(&old);
    int error = old.error ? old.error : ct_record_file_create(&selector->file, old.path);
    if (error) {
        selector->file = old;
        selector->file.error = error;
        return;
    }
    raise_threshold(selector, room);
    memset(selector->bytes_by_priority, 0, sizeof selector->bytes_by_priority);
    selector->kept = selector->kept_bytes = 0;
    selector->rewrites++;
    struct ct_recording recording;
    for (ct_recording_open(&recording, fopen(old.path, "rbe"));
         ct_recording_next_record(&recording);) {
        struct ct_recorded_call *call = (struct ct_recorded_call *)(void *)recording.body.bytes;
        if (recording.header.type == CT_RECORD_SUPPLEMENT)
            continue;
        if (recording.header.type != CT_RECORD_CALL)
            ct_record_file_add(&selector->file, recording.header.type, recording.body.bytes,
                               recording.body.size);
        else if (is_chosen(selector, call))
            write_call(selector, call);
        else
            selector->losses.not_chosen++;
    }
    if (recording.cause[0] && !selector->file.error)
        selector->file.error = -EIO;
    if (!selector->file.error)
        ct_record_file_flush(&selector->file);
    ct_recording_close(&recording);
    ct_record_file_close(&old);
}

/* A stream's size is not known when it begins, so that of its site's last one is used. */
static struct open_frame *begin_frame(struct ct_call_selector *selector,
                                      const struct ct_recorded_call *call)
{
    struct open_frame *frame = ct_streams_add(&selector->streams, call, sizeof *frame);
    uint64_t size = RECORD_OVERHEAD + ct_payload_size(call);
    if (call->flags & CT_CALL_IN_STREAM) {
        struct ct_entry *entry = ct_intern(&selector->arena, &selector->frame_sizes, &call->site_id,
                                           sizeof call->site_id);
        frame->last_size = entry->value =
            entry->value ? entry->value : ct_alloc(&selector->arena, sizeof(uint64_t));
        size = CT_MAX(size, *frame->last_size ? *frame->last_size : selector->max_size);
    }
    frame->number = ++selector->frames;
    frame->sampling_size = (float)size;
    return frame;
}

static void mark_gap(struct ct_call_selector *selector, struct open_frame *frame)
{
    selector->losses.frames_with_gaps += !frame->has_gap;
    frame->has_gap = true;
}

static void keep_if_there_is_room(struct ct_call_selector *selector, struct open_frame *frame,
                                  struct ct_recorded_call *call)
{
    uint64_t size = RECORD_OVERHEAD + ct_payload_size(call), room = room_in_file(selector);
    frame->bytes += size;
    /* One huge frame must not crowd out all the others. */
    bool may_keep = selector->is_sampling ? frame->bytes <= room / MIN_FRAMES_IN_FILE
                                          : !selector->losses.over_max_size;
    if (selector->is_sampling && may_keep && is_chosen(selector, call) &&
        selector->file.size + size_in_file(selector, call) > room)
        resample_file(selector, room);
    if (!is_chosen(selector, call)) {
        selector->losses.not_chosen++;
    } else if (may_keep && selector->file.size + size_in_file(selector, call) <= room) {
        write_call(selector, call);
    } else {
        selector->losses.over_max_size++;
        if (call->flags & CT_CALL_IN_STREAM && frame->bytes > size)
            mark_gap(selector, frame);
        frame->has_gap = true;
    }
}

void ct_call_selector_offer(struct ct_call_selector *selector, struct ct_recorded_call *call)
{
    struct open_frame *frame = ct_streams_find(&selector->streams, call);
    if (frame && ct_begins_frame(call))
        ct_streams_remove(&selector->streams, frame);
    if (!frame || ct_begins_frame(call))
        frame = begin_frame(selector, call);
    if (call->step != frame->next_step)
        mark_gap(selector, frame);
    frame->next_step = call->step + 1;
    call->frame = frame->number;
    call->sampling_size = frame->sampling_size;
    call->flags |= frame->has_gap ? CT_CALL_AFTER_GAP : 0;
    selector->received++;
    keep_if_there_is_room(selector, frame, call);
    if (frame->last_size && ct_closes_frame(call))
        *frame->last_size = frame->bytes;
    if (ct_closes_frame(call))
        ct_streams_remove(&selector->streams, frame);
}

void ct_call_selector_supplement(struct ct_call_selector *selector, uint64_t id, const void *bytes,
                                 size_t size)
{
    struct ct_supplements *supplements = &selector->supplements;
    if (selector->is_sampling) {
        if (supplements->size + size <= MAX_HELD_SUPPLEMENTS)
            ct_supplements_add(supplements, id, bytes, size);
        return;
    }
    if (ct_supplements_find(supplements, id) || selector->losses.over_max_size ||
        selector->file.size + SUPPLEMENT_OVERHEAD + size > room_in_file(selector))
        return;
    ct_supplements_add(supplements, id, "", 0);
    struct ct_buffer body = { 0 };
    ct_buffer_add(&body, &id, sizeof id);
    ct_buffer_add(&body, bytes, size);
    ct_record_file_add(&selector->file, CT_RECORD_SUPPLEMENT, body.bytes, body.size);
    free(body.bytes);
}

void ct_call_selector_free(struct ct_call_selector *selector)
{
    ct_arena_free(&selector->supplements.arena);
    ct_streams_clear(&selector->streams);
    ct_arena_free(&selector->arena);
}
