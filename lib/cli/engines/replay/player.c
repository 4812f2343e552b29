#include "cli/engines/replay/player.h"

#include "cli/engines/coders/algorithm.h"
#include "cli/engines/coders/round_trip.h"
#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

/* Beyond so many open frames, one is closed for each new one. */
enum { MAX_OPEN_FRAMES = 4096 };

struct open_frame {
    struct ct_stream_key key;
    struct ct_round_trip round_trip;
    struct ct_replay_total total;
    enum ct_replay_outcome outcome; /* CT_SAME_SIZE until something else is known */
    bool has_round_trip;
    uint32_t next_step;
    double weight;
};

/* What a stream of lz4's blocks has left for its next one. Each block is a frame here. */
struct chain {
    struct ct_stream_key key;
    void *state;
};

static void add_to_totals(struct ct_player *player, const struct ct_replay_total *total,
                          double weight)
{
    const int32_t key[] = { total->algorithm.codec, total->direction, total->algorithm.level };
    struct ct_arena *arena = &player->frames.arena;
    struct ct_entry *entry = ct_intern(arena, &player->totals_by_algorithm, key, sizeof key);
    if (!entry->value)
        ct_append(arena, &player->frames.totals, entry->value = ct_alloc(arena, sizeof *total));
    struct ct_replay_total *sum = entry->value;
    sum->algorithm = total->algorithm;
    sum->direction = total->direction;
    sum->frames += weight;
    sum->calls += weight * total->calls;
    sum->uncompressed += weight * total->uncompressed;
    sum->recorded_bytes += weight * total->recorded_bytes;
    sum->replayed_bytes += weight * total->replayed_bytes;
    sum->recorded_ns += weight * total->recorded_ns;
    sum->replayed_ns += weight * total->replayed_ns;
    sum->recorded_cpu_ns += weight * total->recorded_cpu_ns;
    sum->replayed_cpu_ns += weight * total->replayed_cpu_ns;
    sum->lacks_recorded_cpu |= total->lacks_recorded_cpu;
}

static bool encodes(const struct ct_player *player, const struct open_frame *frame)
{
    return player->replacement || frame->total.direction == COMPTRACE_COMPRESS;
}

static enum ct_replay_outcome end_round_trip(struct ct_player *player, struct open_frame *frame,
                                             bool has_ended)
{
    struct ct_round_trip *round_trip = &frame->round_trip;
    /*
     * A frame that never ended is ended here for the check, but its figures are those from before.
     * Ending it fails if its header declared a size, and then it cannot be checked.
     */
    bool had_not_failed = !round_trip->has_failed,
         is_cut_short = !has_ended && !round_trip->is_finished;
    uint64_t compressed = round_trip->compressed;
    struct ct_duration time = round_trip->time[frame->total.direction];
    if (encodes(player, frame) && frame->outcome <= CT_LAST_REPLAYED)
        ct_round_trip_compress(round_trip, "", 0, CT_FINISH);
    bool cannot_check =
        is_cut_short && had_not_failed && (round_trip->has_failed || !encodes(player, frame));
    bool is_verified = ct_round_trip_end(round_trip);
    if (!is_cut_short || player->replacement) {
        compressed = round_trip->compressed;
        time = round_trip->time[frame->total.direction];
    }
    frame->total.replayed_bytes = (double)compressed;
    frame->total.replayed_ns = (double)time.elapsed_ns;
    frame->total.replayed_cpu_ns = (double)time.cpu_ns;
    if (frame->outcome > CT_LAST_REPLAYED)
        return frame->outcome;
    if (!is_verified && !cannot_check)
        return encodes(player, frame) ? CT_ROUND_TRIP_FAILED : CT_CANNOT_DECOMPRESS;
    if (player->replacement)
        return CT_CHANGED_ON_PURPOSE;
    if (!has_ended)
        return CT_NEVER_ENDED;
    return frame->total.replayed_bytes == frame->total.recorded_bytes ? CT_SAME_SIZE
           : frame->outcome                                           ? frame->outcome
                                                                      : CT_OTHER_SIZE;
}

static void close_frame(struct ct_player *player, struct open_frame *frame, bool has_ended)
{
    enum ct_replay_outcome outcome =
        frame->has_round_trip ? end_round_trip(player, frame, has_ended) : frame->outcome;
    /* Calls that moved nothing, as after a frame's end, are no frame. */
    if (frame->has_round_trip || outcome > CT_LAST_REPLAYED)
        player->frames.outcomes[outcome]++;
    if (frame->has_round_trip && outcome <= CT_LAST_REPLAYED)
        add_to_totals(player, &frame->total, player->uses_weights ? frame->weight : 1);
    ct_streams_remove(&player->streams, frame);
    player->open_count--;
}

static enum ct_replay_outcome outcome_of_call(const struct ct_player *player,
                                              const struct open_frame *frame,
                                              const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    if (call->flags & CT_CALL_AFTER_GAP ||
        (call->flags & CT_CALL_IN_STREAM && call->step != frame->next_step) ||
        call->codec != frame->total.algorithm.codec || call->direction != frame->total.direction)
        return CT_HAS_GAP;
    if (call->flags & (COMPTRACE_FAILED | CT_CALL_NO_BYTES))
        return call->flags & COMPTRACE_FAILED ? CT_HAS_FAILED : CT_HAS_NO_BYTES;
    if (!player->replacement && !ct_coder_for(call->codec))
        return CT_HAS_NO_CODER;
    if (call->flags & COMPTRACE_DICTIONARY)
        return frame->round_trip.settings.dictionary ||
                       ct_supplements_find(recording->supplements, call->dictionary)
                   ? CT_SAME_SIZE
                   : CT_LACKS_DICTIONARY;
    return call->flags & COMPTRACE_STREAMED && !(call->flags & CT_CALL_IN_STREAM)
               ? CT_LACKS_EARLIER_BLOCKS
               : CT_SAME_SIZE;
}

static void drop_a_chain(struct ct_player *player)
{
    struct chain *chain = ct_streams_any(&player->chains);
    ct_coder_for(CT_LZ4)->free_chain(chain->state);
    ct_streams_remove(&player->chains, chain);
    player->chain_count--;
}

static void link_block(struct ct_player *player, struct ct_coder_settings *settings,
                       const struct ct_recording *recording)
{
    const struct ct_recorded_call key = { .flags = CT_CALL_IN_STREAM,
                                          .stream = ct_parameter_or(settings->parameters,
                                                                    CT_KEY_LZ4_STREAM, 0),
                                          .pid = recording->call.pid };
    if (settings->call.codec != CT_LZ4 || !settings->is_one_shot || ct_has_streams(settings) ||
        !key.stream)
        return;
    struct chain *chain = ct_streams_find(&player->chains, &key);
    if (!chain && player->chain_count++ == MAX_OPEN_FRAMES)
        drop_a_chain(player);
    chain = chain ? chain : ct_streams_add(&player->chains, &key, sizeof *chain);
    ct_coder_for(CT_LZ4)->link_block(&chain->state, settings, recording->uncompressed,
                                     recording->call.uncompressed_bytes);
    settings->chain = chain->state;
}

static void begin_round_trip(struct ct_player *player, struct open_frame *frame,
                             const struct ct_recording *recording)
{
    struct ct_coder_settings settings = ct_settings_of(&recording->call, recording->supplements);
    if (player->reuses_contexts)
        settings.call.flags &= ~(uint32_t)CT_CALL_NEW_CONTEXT;
    if (player->replacement)
        settings =
            ct_settings_with(settings, player->replacement->codec, player->replacement->level);
    link_block(player, &settings, recording);
    ct_round_trip_begin(&frame->round_trip, &player->cache, &settings);
    frame->has_round_trip = true;
}

/* Settings may change within a frame, and zlib asks for its dictionary only after the header. */
static void follow_changes(struct ct_coder_settings *settings, const struct ct_recording *recording)
{
    struct ct_coder_settings latest = ct_settings_of(&recording->call, recording->supplements);
    settings->call.level = latest.call.level;
    settings->call.detail = latest.call.detail;
    settings->parameters = latest.parameters;
    if (latest.dictionary) {
        settings->dictionary = latest.dictionary;
        settings->dictionary_size = latest.dictionary_size;
    }
}

/* A change of zlib's level flushes only if it must. The encoder finds that out by making it. */
static enum ct_flush flush_of(const struct ct_recorded_call *call)
{
    if (ct_closes_frame(call))
        return CT_FINISH;
    return call->direction == COMPTRACE_COMPRESS && !strstr(call->function, "Params") ? call->flush
                                                                                      : CT_NO_FLUSH;
}

static void make_call(struct ct_player *player, struct open_frame *frame,
                      const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    struct ct_recorded_call *imitated = &frame->round_trip.settings.call;
    if (!frame->has_round_trip)
        begin_round_trip(player, frame, recording);
    else if (!player->replacement)
        follow_changes(&frame->round_trip.settings, recording);
    /* A stream's header is known only from the call that first gave output. */
    if (!imitated->head_size && imitated->function[0] &&
        !frame->round_trip.has_started[imitated->direction])
        memcpy(imitated->head, call->head, imitated->head_size = call->head_size);
    if (encodes(player, frame))
        ct_round_trip_compress(&frame->round_trip, recording->uncompressed,
                               call->uncompressed_bytes, flush_of(call));
    else
        ct_round_trip_decompress(&frame->round_trip, recording->compressed, call->compressed_bytes,
                                 recording->uncompressed, call->uncompressed_bytes);
}

void ct_player_play(struct ct_player *player, const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    struct open_frame *frame = ct_streams_find(&player->streams, call);
    if (frame && ct_begins_frame(call))
        close_frame(player, frame, false);
    if (!frame || ct_begins_frame(call)) {
        if (player->open_count++ == MAX_OPEN_FRAMES)
            close_frame(player, ct_streams_any(&player->streams), false);
        frame = ct_streams_add(&player->streams, call, sizeof *frame);
        frame->total = (struct ct_replay_total){ .algorithm = { call->codec, call->level },
                                                 .direction = call->direction };
        frame->weight = call->weight;
    }
    enum ct_replay_outcome outcome = outcome_of_call(player, frame, recording);
    frame->outcome =
        frame->outcome > CT_LAST_REPLAYED ? frame->outcome : CT_MAX(frame->outcome, outcome);
    frame->next_step = call->step + 1;
    frame->total.calls++;
    frame->total.uncompressed += (double)call->uncompressed_bytes;
    frame->total.recorded_bytes += (double)call->compressed_bytes;
    frame->total.recorded_ns += (double)(call->time_ns + call->setup_ns);
    frame->total.recorded_cpu_ns += (double)(call->cpu_ns + call->setup_ns);
    frame->total.lacks_recorded_cpu |= (call->flags & COMPTRACE_CPU_UNKNOWN) != 0;
    if (frame->outcome <= CT_LAST_REPLAYED &&
        (frame->has_round_trip || call->uncompressed_bytes || call->compressed_bytes))
        make_call(player, frame, recording);
    if (ct_closes_frame(call))
        close_frame(player, frame, true);
}

void ct_player_finish(struct ct_player *player, bool calls_are_missing)
{
    for (struct open_frame *frame; (frame = ct_streams_any(&player->streams));) {
        if (calls_are_missing && frame->has_round_trip && frame->outcome <= CT_LAST_REPLAYED)
            frame->outcome = CT_HAS_GAP;
        close_frame(player, frame, false);
    }
}

void ct_player_free(struct ct_player *player)
{
    while (player->chains)
        drop_a_chain(player);
    ct_coder_cache_free(&player->cache);
    ct_arena_free(&player->frames.arena);
}
