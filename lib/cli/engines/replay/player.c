#include "cli/engines/replay/player.h"

#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

/* Beyond so many open frames, one is closed for each new one. */
enum { OPEN_LIMIT = 4096 };

struct frame {
    struct ct_stream_key key;
    struct ct_trip trip;
    struct ct_score score;
    enum ct_fate fate; /* CT_SAME_SIZE until something else is known */
    bool has_trip;
    uint32_t next_step;
    double weight;
};

static void add_score(struct ct_player *player, const struct ct_score *score, double weight)
{
    const int32_t key[] = { score->codec, score->direction, score->level };
    struct ct_entry *entry = ct_intern(&player->arena, &player->by_algorithm, key, sizeof key);
    if (!entry->value)
        ct_append(&player->arena, &player->scores,
                  entry->value = ct_alloc(&player->arena, sizeof *score));
    struct ct_score *sum = entry->value;
    *sum = (struct ct_score){ score->codec,
                              score->direction,
                              score->level,
                              sum->frames + weight,
                              sum->calls + weight * score->calls,
                              sum->uncompressed + weight * score->uncompressed,
                              sum->recorded_bytes + weight * score->recorded_bytes,
                              sum->replayed_bytes + weight * score->replayed_bytes,
                              sum->recorded_ns + weight * score->recorded_ns,
                              sum->replayed_ns + weight * score->replayed_ns };
}

static bool encodes(const struct ct_player *player, const struct frame *frame)
{
    return player->other || frame->score.direction == COMPTRACE_COMPRESS;
}

static enum ct_fate end_trip(struct ct_player *player, struct frame *frame, bool has_ended)
{
    struct ct_trip *trip = &frame->trip;
    /* Only what was recorded is scored, but the check needs an end. A frame that was promised a
     * size cannot have one early. */
    bool was_sound = !trip->is_broken, is_cut_short = !has_ended && !trip->is_finished;
    uint64_t compressed = trip->compressed, time_ns = trip->time_ns[frame->score.direction];
    if (encodes(player, frame) && frame->fate <= CT_LAST_REPLAYED)
        ct_trip_feed(trip, "", 0, CT_FINISH);
    bool cannot_check = is_cut_short && was_sound && (trip->is_broken || !encodes(player, frame));
    bool is_right = ct_trip_end(trip);
    frame->score.replayed_bytes =
        (double)(is_cut_short && !player->other ? compressed : trip->compressed);
    frame->score.replayed_ns =
        (double)(is_cut_short && !player->other ? time_ns : trip->time_ns[frame->score.direction]);
    if (frame->fate > CT_LAST_REPLAYED)
        return frame->fate;
    if (!is_right && !cannot_check)
        return encodes(player, frame) ? CT_ROUND_TRIP_FAILED : CT_CANNOT_UNPACK;
    if (player->other)
        return CT_CHANGED_ON_PURPOSE;
    if (!has_ended)
        return CT_NEVER_ENDED;
    return frame->score.replayed_bytes == frame->score.recorded_bytes ? CT_SAME_SIZE
           : frame->fate                                              ? frame->fate
                                                                      : CT_OTHER_SIZE;
}

static void close_frame(struct ct_player *player, struct frame *frame, bool has_ended)
{
    enum ct_fate fate = frame->has_trip ? end_trip(player, frame, has_ended) : frame->fate;
    /* Calls that moved nothing, as after a frame's end, are no frame. */
    if (frame->has_trip || fate > CT_LAST_REPLAYED)
        player->fates[fate]++;
    if (frame->has_trip && fate <= CT_LAST_REPLAYED)
        add_score(player, &frame->score, player->weighs ? frame->weight : 1);
    ct_streams_remove(&player->streams, frame);
    player->open_count--;
}

static enum ct_fate fate_by(const struct ct_player *player, const struct frame *frame,
                            const struct ct_recorded_call *call)
{
    if (call->flags & CT_CALL_AFTER_GAP ||
        (call->flags & CT_CALL_IN_STREAM && call->step != frame->next_step) ||
        call->codec != frame->score.codec || call->direction != frame->score.direction)
        return CT_HAS_GAP;
    if (call->flags & (COMPTRACE_FAILED | CT_CALL_NO_BYTES))
        return call->flags & COMPTRACE_FAILED ? CT_HAS_FAILED : CT_HAS_NO_BYTES;
    if (!player->other && !ct_coder_for(call->codec))
        return CT_HAS_NO_CODER;
    if (call->flags & COMPTRACE_DICTIONARY)
        return CT_LACKS_DICTIONARY;
    return call->flags & COMPTRACE_STREAMED && !(call->flags & CT_CALL_IN_STREAM)
               ? CT_LACKS_EARLIER_BLOCKS
               : CT_SAME_SIZE;
}

static void make_call(struct ct_player *player, struct frame *frame,
                      const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    struct ct_recorded_call *like = &frame->trip.recipe.like;
    if (!frame->has_trip) {
        struct ct_recipe recipe = { .like = *call, .is_whole = !(call->flags & CT_CALL_IN_STREAM) };
        if (player->reuses_contexts)
            recipe.like.flags &= ~(uint32_t)CT_CALL_NEW_CONTEXT;
        if (player->other)
            recipe = ct_recipe_with(recipe, player->other->codec, player->other->level);
        ct_trip_begin(&frame->trip, &player->workshop, &recipe);
        frame->has_trip = true;
    }
    if (!like->head_size && like->function[0] && !frame->trip.has_started[like->direction])
        memcpy(like->head, call->head, like->head_size = call->head_size);
    if (encodes(player, frame))
        ct_trip_feed(&frame->trip, recording->uncompressed, call->uncompressed_bytes,
                     ct_closes_frame(call)                   ? CT_FINISH
                     : call->direction == COMPTRACE_COMPRESS ? call->flush
                                                             : CT_NO_FLUSH);
    else
        ct_trip_unpack(&frame->trip, recording->compressed, call->compressed_bytes,
                       recording->uncompressed, call->uncompressed_bytes);
}

void ct_player_play(struct ct_player *player, const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    struct frame *frame = ct_streams_find(&player->streams, call);
    if (frame && ct_begins_frame(call))
        close_frame(player, frame, false);
    if (!frame || ct_begins_frame(call)) {
        if (player->open_count++ == OPEN_LIMIT)
            close_frame(player, ct_streams_any(&player->streams), false);
        frame = ct_streams_add(&player->streams, call, sizeof *frame);
        frame->score = (struct ct_score){ .codec = call->codec,
                                          .direction = call->direction,
                                          .level = call->level };
        frame->weight = call->weight;
    }
    enum ct_fate fate = fate_by(player, frame, call);
    frame->fate = frame->fate > CT_LAST_REPLAYED ? frame->fate : CT_MAX(frame->fate, fate);
    frame->next_step = call->step + 1;
    frame->score.calls++;
    frame->score.uncompressed += (double)call->uncompressed_bytes;
    frame->score.recorded_bytes += (double)call->compressed_bytes;
    frame->score.recorded_ns += (double)(call->time_ns + call->setup_ns);
    if (frame->fate <= CT_LAST_REPLAYED &&
        (frame->has_trip || call->uncompressed_bytes || call->compressed_bytes))
        make_call(player, frame, recording);
    if (ct_closes_frame(call))
        close_frame(player, frame, true);
}

void ct_player_finish(struct ct_player *player, bool calls_are_missing)
{
    for (struct frame *frame; (frame = ct_streams_any(&player->streams));) {
        if (calls_are_missing && frame->has_trip && frame->fate <= CT_LAST_REPLAYED)
            frame->fate = CT_HAS_GAP;
        close_frame(player, frame, false);
    }
}

void ct_player_free(struct ct_player *player)
{
    ct_workshop_free(&player->workshop);
    ct_arena_free(&player->arena);
}
