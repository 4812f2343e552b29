/*
 * With --sample, each frame has a worth, about its size, and a random number u. It is kept while
 * worth / u is above a threshold, so its probability is worth / threshold. The threshold starts at
 * 0. Whenever the file is full it is raised, and the file is written again without the frames below
 * it.
 */
#include "cli/engines/recorder/call_selector.h"

#include <errno.h>
#include <math.h>

#include "cli/formats/recording/reader.h"
#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

enum {
    BUCKETS_PER_DOUBLING = 4,
    LARGEST_SHARE = 4,
    RECORD_OVERHEAD = sizeof(struct ct_record_header) + sizeof(struct ct_recorded_call)
};
#define SHARE_LEFT_BY_THINNING 0.6

struct open_frame {
    struct ct_stream_key key;
    uint64_t number, bytes, *last_size;
    uint32_t next_step;
    float worth;
    bool has_gap;
};

static double priority_of(const struct ct_recorded_call *call)
{
    return call->worth / (((double)(ct_mix2(call->frame, 1) >> 12) + 0.5) * 0x1p-52);
}

static size_t bucket_of(double priority)
{
    return (size_t)CT_MIN(BUCKETS_PER_DOUBLING * log2(priority), CT_PRIORITY_BUCKETS - 1);
}

static bool is_chosen(const struct ct_keeper *keeper, struct ct_recorded_call *call)
{
    call->weight = (float)CT_MAX(keeper->threshold / call->worth, 1);
    return priority_of(call) >= keeper->threshold;
}

static void write_call(struct ct_keeper *keeper, const struct ct_recorded_call *call)
{
    ct_record_file_add(&keeper->file, CT_RECORD_CALL, call, sizeof *call + ct_payload_size(call));
    keeper->bytes_by_priority[bucket_of(priority_of(call))] +=
        RECORD_OVERHEAD + ct_payload_size(call);
    keeper->kept++;
    keeper->kept_bytes += call->flags & CT_CALL_NO_BYTES ? 0 : call->uncompressed_bytes;
}

static void raise_threshold(struct ct_keeper *keeper, uint64_t room)
{
    size_t bucket = CT_PRIORITY_BUCKETS;
    for (uint64_t above = 0;
         bucket > 0 && (double)(above += keeper->bytes_by_priority[bucket - 1]) <=
                           SHARE_LEFT_BY_THINNING * (double)room;)
        bucket--;
    keeper->threshold = CT_MAX(keeper->threshold, exp2((double)bucket / BUCKETS_PER_DOUBLING));
}

/* The old file stays whole until the new one takes its name. */
static void thin(struct ct_keeper *keeper, uint64_t room)
{
    struct ct_record_file old = keeper->file;
    ct_record_file_flush(&old);
    int error = old.error ? old.error : ct_record_file_create(&keeper->file, old.path);
    if (error) {
        keeper->file = old;
        keeper->file.error = error;
        return;
    }
    raise_threshold(keeper, room);
    memset(keeper->bytes_by_priority, 0, sizeof keeper->bytes_by_priority);
    keeper->kept = keeper->kept_bytes = 0;
    struct ct_recording recording;
    for (ct_recording_open(&recording, fopen(old.path, "rbe"));
         ct_recording_next_record(&recording);) {
        struct ct_recorded_call *call = (struct ct_recorded_call *)(void *)recording.body.bytes;
        if (recording.header.type != CT_RECORD_CALL)
            ct_record_file_add(&keeper->file, recording.header.type, recording.body.bytes,
                               recording.body.size);
        else if (is_chosen(keeper, call))
            write_call(keeper, call);
        else
            keeper->losses.not_chosen++;
    }
    if (recording.cause[0] && !keeper->file.error)
        keeper->file.error = -EIO;
    if (!keeper->file.error)
        ct_record_file_flush(&keeper->file);
    ct_recording_close(&recording);
    ct_record_file_close(&old);
}

/* A stream's size is not known when it begins, so it goes by the last one from the same site. */
static struct open_frame *begin_frame(struct ct_keeper *keeper, const struct ct_recorded_call *call)
{
    struct open_frame *frame = ct_streams_add(&keeper->streams, call, sizeof *frame);
    uint64_t size = RECORD_OVERHEAD + ct_payload_size(call);
    if (call->flags & CT_CALL_IN_STREAM) {
        struct ct_entry *entry =
            ct_intern(&keeper->arena, &keeper->frame_sizes, &call->site_id, sizeof call->site_id);
        frame->last_size = entry->value =
            entry->value ? entry->value : ct_alloc(&keeper->arena, sizeof(uint64_t));
        size = CT_MAX(size, *frame->last_size ? *frame->last_size : keeper->max_size);
    }
    frame->number = ++keeper->frames;
    frame->worth = (float)size;
    return frame;
}

static void mark_gap(struct ct_keeper *keeper, struct open_frame *frame)
{
    keeper->losses.frames_with_gaps += !frame->has_gap;
    frame->has_gap = true;
}

static void keep_if_there_is_room(struct ct_keeper *keeper, struct open_frame *frame,
                                  struct ct_recorded_call *call)
{
    uint64_t size = RECORD_OVERHEAD + ct_payload_size(call),
             room = keeper->max_size - CT_MIN(keeper->reserved, keeper->max_size);
    frame->bytes += size;
    /* One huge frame must not crowd out all the others. */
    bool may_keep =
        keeper->samples ? frame->bytes <= room / LARGEST_SHARE : !keeper->losses.over_max_size;
    if (keeper->samples && may_keep && is_chosen(keeper, call) && keeper->file.size + size > room)
        thin(keeper, room);
    if (!is_chosen(keeper, call)) {
        keeper->losses.not_chosen++;
    } else if (may_keep && keeper->file.size + size <= room) {
        write_call(keeper, call);
    } else {
        keeper->losses.over_max_size++;
        if (call->flags & CT_CALL_IN_STREAM && frame->bytes > size)
            mark_gap(keeper, frame);
        frame->has_gap = true;
    }
}

void ct_keeper_offer(struct ct_keeper *keeper, struct ct_recorded_call *call)
{
    struct open_frame *frame = ct_streams_find(&keeper->streams, call);
    if (frame && ct_begins_frame(call))
        ct_streams_remove(&keeper->streams, frame);
    if (!frame || ct_begins_frame(call))
        frame = begin_frame(keeper, call);
    if (call->step != frame->next_step)
        mark_gap(keeper, frame);
    frame->next_step = call->step + 1;
    call->frame = frame->number;
    call->worth = frame->worth;
    call->flags |= frame->has_gap ? CT_CALL_AFTER_GAP : 0;
    keeper->received++;
    keep_if_there_is_room(keeper, frame, call);
    if (frame->last_size && ct_closes_frame(call))
        *frame->last_size = frame->bytes;
    if (ct_closes_frame(call))
        ct_streams_remove(&keeper->streams, frame);
}

void ct_keeper_free(struct ct_keeper *keeper)
{
    ct_streams_clear(&keeper->streams);
    ct_arena_free(&keeper->arena);
}
