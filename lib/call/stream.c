#include "call/stream.h"

#include <string.h>

#include "call/repeats.h"
#include "call/stream_room.h"
#include "call/supplements.h"
#include "process/process.h"

/* Long enough that the input which a compressor holds back does not sway a stretch's ratio. */
enum { SHORTEST_STRETCH = 1 << 20, LONGEST_STRETCH = 4 << 20, SHORTEST_GIVEN_UP = 4096 };

_Static_assert(sizeof(struct ct_settings) == sizeof(uint64_t), "settings are stored as a word");

struct ct_settings ct_stream_settings(const struct ct_stream *stream)
{
    struct ct_settings settings = CT_UNKNOWN_SETTINGS;
    if (stream) {
        uint64_t word = CT_LOAD(stream->settings);
        memcpy(&settings, &word, sizeof word);
    }
    return settings;
}

void ct_stream_set(struct ct_stream *stream, struct ct_settings settings)
{
    uint64_t word;
    memcpy(&word, &settings, sizeof word);
    if (stream)
        CT_STORE(stream->settings, word);
}

void ct_stream_note_dictionary(struct ct_stream *stream)
{
    struct ct_settings settings = ct_stream_settings(stream);
    settings.flags |= COMPTRACE_DICTIONARY;
    ct_stream_set(stream, settings);
}

CT_HOT void ct_stream_restart(struct ct_stream *stream)
{
    if (!stream)
        return;
    struct ct_settings settings = ct_stream_settings(stream);
    settings.flags = 0;
    ct_stream_set(stream, settings);
    CT_STORE(stream->uncompressed, 0);
    CT_STORE(stream->compressed, 0);
    CT_STORE(stream->stretch_start_uncompressed, 0);
    CT_STORE(stream->stretch_start_compressed, 0);
    CT_STORE(stream->frame_ns, 0);
    CT_STORE(stream->stretch_start_ns, 0);
    CT_STORE(stream->setup_ns, 0);
    CT_STORE(stream->fingerprint, 0);
    CT_STORE(stream->returned_input, 0);
    CT_STORE(stream->room, 0);
    CT_STORE(stream->feeding_rate, 0);
    CT_STORE(stream->block_start, 0);
    CT_STORE(stream->fed_bytes, 0);
    CT_STORE(stream->fed_ns, 0);
    CT_STORE(stream->steps, 0);
    CT_STORE(stream->signature, 0);
    CT_STORE(stream->new_context, false);
    CT_STORE(stream->sets_up, false);
    CT_STORE(stream->dictionary_log, 0);
    CT_STORE(stream->opening_ns, 0);
    CT_STORE(stream->input_sum, 0);
    CT_STORE(stream->reading, 0);
    CT_STORE(stream->repetition, CT_NOT_LOOKED_UP);
    CT_STORE(stream->last_site, 0);
    CT_STORE(stream->is_followed, false);
}

static struct ct_stream *begin(struct ct_stream *stream, struct ct_settings settings, bool outlives)
{
    ct_stream_restart(stream);
    ct_stream_set(stream, settings);
    CT_STORE(stream->outlives_frames, outlives);
    CT_STORE(stream->detail, 0);
    ct_stream_touch(stream);
    return stream;
}

CT_HOT struct ct_stream *ct_stream_open(enum ct_codec codec, const void *context)
{
    struct ct_stream *stream = ct_stream_find(codec, context);
    if (!stream)
        return begin(ct_stream_claim(codec, context), CT_UNKNOWN_SETTINGS, false);
    ct_stream_touch(stream);
    return stream;
}

struct ct_stream *ct_stream_track(enum ct_codec codec, const void *context,
                                  struct ct_settings settings)
{
    struct ct_stream *stream = ct_stream_find(codec, context);
    return begin(stream ? stream : ct_stream_claim(codec, context), settings, true);
}

void ct_stream_copy(enum ct_codec codec, const void *copy, const void *original)
{
    const struct ct_stream *from = ct_stream_find(codec, original);
    struct ct_stream *to = ct_stream_track(codec, copy, ct_stream_settings(from));
    if (!from)
        return;
    CT_STORE(to->uncompressed, CT_LOAD(from->uncompressed));
    CT_STORE(to->compressed, CT_LOAD(from->compressed));
    CT_STORE(to->stretch_start_uncompressed, CT_LOAD(from->stretch_start_uncompressed));
    CT_STORE(to->stretch_start_compressed, CT_LOAD(from->stretch_start_compressed));
    CT_STORE(to->steps, CT_LOAD(from->steps));
    CT_STORE(to->detail, CT_LOAD(from->detail));
    CT_STORE(to->fingerprint, CT_LOAD(from->fingerprint));
    CT_STORE(to->signature, CT_LOAD(from->signature));
}

void ct_stream_forget(enum ct_codec codec, const void *context)
{
    struct ct_stream *stream = ct_stream_find(codec, context);
    if (stream)
        ct_stream_release(stream);
}

void ct_stream_expect_frame(enum ct_codec codec, const void *context)
{
    struct ct_stream *stream = ct_stream_find(codec, context);
    if (stream && (CT_LOAD(stream->uncompressed) ||
                   !(ct_stream_settings(stream).flags & COMPTRACE_DICTIONARY)))
        ct_stream_release(stream);
}

void ct_stream_give_dictionary(enum ct_codec codec, const void *context, bool is_new)
{
    if (is_new)
        ct_stream_expect_frame(codec, context);
    /* While we are off, its frame would go unseen, and a later one would be taken for it. */
    if (!ct_is_off())
        ct_stream_note_dictionary(ct_stream_open(codec, context));
}

/* No locked add: the stream has one user. */
static uint64_t advance(ct_word *total, uint64_t amount)
{
    uint64_t sum = CT_LOAD(*total) + amount;
    CT_STORE(*total, sum);
    return sum;
}

static uint64_t since(const ct_word *mark, uint64_t now)
{
    uint64_t then = CT_LOAD(*mark);
    return now > then ? now - then : 0;
}

/*
 * A stretch is a run of calls whose input and output belong together. Its last call carries the
 * ratio and the evidence for all of them. See doc/sampling.md.
 */
static bool ends_stretch(const struct ct_stream *stream, const struct ct_step *step)
{
    if (step->ended || step->failed || step->produced)
        return true;
    if (!step->output)
        return false;
    uint64_t input = since(&stream->stretch_start_uncompressed, CT_LOAD(stream->uncompressed));
    uint64_t output = since(&stream->stretch_start_compressed, CT_LOAD(stream->compressed));
    if (!step->holds_output)
        return step->flushed || input >= SHORTEST_STRETCH;
    /* A caller may give up when the output outgrows the input, as mksquashfs does. */
    return output >= LONGEST_STRETCH ||
           (step->flushed && input >= SHORTEST_GIVEN_UP && ct_barely_shrank(input, output));
}

/* A stream may be abandoned before its stretch ends, so each of its blocks is looked up. */
static bool wrote_repeated_block(const struct ct_stream *stream, struct ct_call *call,
                                 const struct ct_step *step)
{
    enum { SMALLEST_BLOCK = 256 };
    struct ct_evidence *evidence = &call->evidence;
    uint64_t now_ns = CT_LOAD(stream->frame_ns) + call->figures.time.cpu_ns;
    if (step->output < SMALLEST_BLOCK || step->holds_output || !call->figures.time.elapsed_ns ||
        call->measurement.is_timed_by_chance ||
        since(&stream->stretch_start_ns, now_ns) < ct_thread()->untimed_limit_ns)
        return false;
    evidence->frame_fingerprint = CT_LOAD(stream->fingerprint);
    evidence->frame_compressed = CT_LOAD(stream->compressed);
    evidence->repetition = (uint8_t)ct_look_for_repeat(call);
    return evidence->repetition != CT_NO_REPEAT;
}

static void keep_setup(struct ct_stream *stream, const struct ct_evidence *evidence,
                       uint64_t opening_ns)
{
    if (evidence->new_context)
        CT_STORE(stream->new_context, true);
    CT_STORE(stream->sets_up, evidence->sets_up);
    CT_STORE(stream->dictionary_log, evidence->dictionary_log);
    CT_STORE(stream->setup_ns, evidence->setup_ns);
    CT_STORE(stream->opening_ns, evidence->sets_up ? (uint32_t)CT_MIN(opening_ns, UINT32_MAX) : 0);
}

static void hand_over_setup(const struct ct_stream *stream, struct ct_evidence *evidence)
{
    evidence->new_context = CT_LOAD(stream->new_context);
    evidence->sets_up = CT_LOAD(stream->sets_up);
    evidence->dictionary_log = CT_LOAD(stream->dictionary_log);
    evidence->setup_ns = CT_LOAD(stream->setup_ns);
    evidence->opening_ns = CT_LOAD(stream->opening_ns);
}

static void end_stretch(struct ct_stream *stream, struct ct_call *call, const struct ct_step *step)
{
    struct ct_figures *figures = &call->figures;
    struct ct_evidence *evidence = &call->evidence;
    uint64_t taken = step->produced ? step->consumed : CT_LOAD(stream->uncompressed);
    uint64_t given = step->produced ? step->produced : CT_LOAD(stream->compressed);
    uint64_t uncompressed = since(&stream->stretch_start_uncompressed, taken);
    uint64_t compressed = since(&stream->stretch_start_compressed, given);
    evidence->uncompressed = uncompressed;
    evidence->stretch_ns = since(&stream->stretch_start_ns, CT_LOAD(stream->frame_ns));
    evidence->barely_shrank = uncompressed && ct_barely_shrank(uncompressed, compressed);
    evidence->signature = CT_LOAD(stream->signature);
    evidence->follows_stretch = CT_LOAD(stream->stretch_start_uncompressed);
    evidence->frame_fingerprint = CT_LOAD(stream->fingerprint);
    evidence->frame_compressed = CT_LOAD(stream->compressed);
    /* The frame may never end, so its first stretch answers for its dictionary. */
    if (CT_UNLIKELY(CT_LOAD(stream->dictionary_log)) && uncompressed) {
        hand_over_setup(stream, evidence);
        CT_STORE(stream->dictionary_log, 0);
        CT_STORE(stream->new_context, false);
    }
    CT_STORE(stream->stretch_start_uncompressed, taken);
    CT_STORE(stream->stretch_start_compressed, given);
    CT_STORE(stream->stretch_start_ns, CT_LOAD(stream->frame_ns) + figures->time.cpu_ns);
    if (step->failed)
        return;
    /* A frame's last few bytes are no guide, so they are judged by the whole frame. */
    if (step->ended && call->measurement.direction == COMPTRACE_COMPRESS &&
        uncompressed < SHORTEST_STRETCH && given)
        evidence->barely_shrank = taken && ct_barely_shrank(taken, given);
    figures->ratio_uncompressed = uncompressed;
    figures->ratio_compressed = compressed;
}

/* Done for every frame and every output, since the call that ends a stretch may be a sample. */
static void update_fingerprint(struct ct_stream *stream, const struct ct_evidence *evidence,
                               bool ended)
{
    struct ct_bytes input = evidence->input;
    if (CT_UNLIKELY(!CT_LOAD(stream->uncompressed)) && input.size) {
        CT_STORE(stream->signature, ct_signature_of(input.start, input.size));
        CT_STORE(stream->fingerprint, ct_hash_ends(input, 0));
    }
    if (evidence->output.size && !ended)
        CT_STORE(stream->fingerprint, ct_hash_ends(evidence->output, CT_LOAD(stream->fingerprint)));
}

static void end_frame(struct ct_stream *stream, struct ct_evidence *evidence)
{
    evidence->frame_ns = CT_LOAD(stream->frame_ns);
    if (CT_LOAD(stream->new_context))
        hand_over_setup(stream, evidence);
    if (CT_LOAD(stream->outlives_frames))
        ct_stream_restart(stream);
    else
        ct_stream_release(stream);
}

static void note_link(struct ct_stream *stream, struct ct_stream_link *link,
                      const struct ct_step *step)
{
    bool ends_frame = step->ended || step->failed;
    bool is_flush = step->flush && step->flush != CT_FINISH && !step->holds_output;
    link->open_stream = ends_frame ? NULL : stream;
    link->earlier_site = CT_LOAD(stream->last_site);
    link->is_only_for_link =
        CT_LOAD(stream->is_followed) && link->earlier_site && (ends_frame || is_flush);
    if (link->is_only_for_link)
        CT_STORE(stream->is_followed, false);
}

/* The call that ends a stretch must be timed, so a room may not reach it. */
static uint64_t rest_of_stretch(const struct ct_stream *stream)
{
    uint64_t input = since(&stream->stretch_start_uncompressed, CT_LOAD(stream->uncompressed));
    return SHORTEST_STRETCH - CT_MIN(input, SHORTEST_STRETCH);
}

static CT_INLINE void take_step(struct ct_stream *stream, struct ct_call *call,
                                const struct ct_step *step, struct ct_duration time)
{
    int64_t input = step->input - CT_LOAD(stream->returned_input);
    CT_STORE(stream->returned_input, input < 0 ? (uint32_t)-input : 0);
    if (CT_UNLIKELY(input < 0))
        CT_STORE(stream->room, 0);
    uint64_t taken = input < 0 ? 0 : (uint64_t)input;
    bool compresses = call->measurement.direction == COMPTRACE_COMPRESS;
    struct ct_figures *figures = &call->figures;
    *figures = (struct ct_figures){ .uncompressed = compresses ? taken : step->output,
                                    .compressed = compresses ? step->output : taken,
                                    .time = time,
                                    .failed = step->failed,
                                    .frame_ended = step->ended };
    struct ct_evidence *evidence = &call->evidence;
    evidence->position =
        (struct ct_stream_position){ ct_stream_number(stream), CT_LOAD(stream->steps), step->flush,
                                     CT_LOAD(stream->detail), evidence->new_context };
    CT_STORE(stream->steps, evidence->position.step + 1);
    if (CT_UNLIKELY(evidence->new_context || evidence->dictionary_log))
        keep_setup(stream, evidence, step->output && taken ? 0 : time.cpu_ns);
    evidence->input = (struct ct_bytes){ step->input_start, step->input_start ? taken : 0 };
    evidence->output =
        (struct ct_bytes){ step->output_start, step->output_start ? step->output : 0 };
    evidence->uncompressed = evidence->stretch_ns = evidence->frame_ns = evidence->setup_ns = 0;
    evidence->barely_shrank = evidence->new_context = false;
    evidence->dictionary_log = 0;
    evidence->repetition = CT_NOT_LOOKED_UP;
    evidence->is_part = true;
    if (compresses && !step->failed)
        update_fingerprint(stream, evidence, step->ended);
    bool is_whole_frame = step->ended && !CT_LOAD(stream->compressed);
    if (!compresses && !is_whole_frame)
        evidence->repetition = !step->failed && time.elapsed_ns && step->input_start
                                   ? (uint8_t)ct_follow_input(stream, call)
                                   : CT_NO_REPEAT;

    note_link(stream, &call->link, step);

    uint64_t frame_size = advance(&stream->uncompressed, figures->uncompressed);
    advance(&stream->compressed, figures->compressed);
    if ((step->output || step->ended) && !step->failed)
        figures->frame_size = frame_size;
    if (compresses ? ends_stretch(stream, step) || wrote_repeated_block(stream, call, step)
                   : step->output || step->ended || step->failed)
        end_stretch(stream, call, step);
    if (step->ended || step->failed) {
        end_frame(stream, evidence);
        return;
    }
    advance(&stream->frame_ns, time.elapsed_ns ? time.cpu_ns : ct_stream_feeding_ns(stream, taken));
    if (step->works_as_fed && !step->output && !step->flushed)
        ct_stream_use_room(stream, taken, time.cpu_ns);
    else if (step->works_as_fed)
        ct_stream_guess_room(stream,
                             step->holds_output || step->flushed ? 0 : rest_of_stretch(stream));
}

CT_HOT bool ct_stream_leave(struct ct_call *call, struct ct_stream *stream,
                            const struct ct_step *step, struct ct_duration time)
{
    struct ct_settings settings = ct_stream_settings(stream);
    take_step(stream, call, step, time);
    if (!ct_leave_full_path(call))
        return false;
    /* A level is left from a compressor at the same address, whose end we did not see. */
    if (call->measurement.direction == COMPTRACE_DECOMPRESS &&
        settings.level != COMPTRACE_LEVEL_UNKNOWN)
        settings = CT_UNKNOWN_SETTINGS;
    if (settings.level != COMPTRACE_LEVEL_UNKNOWN || settings.window_log || settings.workers)
        call->settings = settings;
    call->settings.flags |= settings.flags | COMPTRACE_STREAMED;
    return true;
}

CT_HOT void ct_stream_finish(struct ct_call *call, const void *context, const struct ct_step *step)
{
    struct ct_duration time = ct_call_time(call);
    if (ct_stream_leave(call, ct_stream_open(call->measurement.codec, context), step, time))
        ct_sample_with(call, context);
}

struct ct_figures ct_stream_add(struct ct_stream *stream, const struct ct_step *step)
{
    struct ct_call call = { .measurement.direction = COMPTRACE_COMPRESS };
    CT_STORE(stream->room, 0);
    take_step(stream, &call, step, (struct ct_duration){ 0 });
    return call.figures;
}
