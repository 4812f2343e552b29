#include "call/full_path.h"

#include "base/maths.h"
#include "call/decision.h"
#include "call/earlier_call.h"
#include "call/nesting.h"
#include "call/repeats.h"
#include "call/sample.h"
#include "process/cpu_totals.h"
#include "process/start.h"
#include "process/workers.h"

static CT_INLINE struct ct_profile *counting_profile(unsigned codec, uintptr_t stack_pointer)
{
    struct ct_profile *profile = ct_start();
    if (!ct_is_enabled(profile))
        return NULL;
    struct ct_thread *thread = ct_refreshed_thread(profile);
    if (CT_UNLIKELY(thread->callback_stack_pointer)) {
        if (stack_pointer < thread->callback_stack_pointer)
            return NULL;
        thread->callback_stack_pointer = 0; /* a callback was left by longjmp or an exception */
    }
    return thread->codecs & ct_codec_bit(codec) ? profile : NULL;
}

CT_HOT struct ct_profile *ct_counting_profile(unsigned codec, uintptr_t stack_pointer)
{
    return counting_profile(codec, stack_pointer);
}

static CT_INLINE void start_measurement(struct ct_measurement *measurement,
                                        struct ct_profile *profile,
                                        const struct ct_call_facts *facts, bool is_small)
{
    measurement->profile = profile;
    measurement->codec = (uint8_t)facts->codec;
    measurement->direction = (uint8_t)facts->direction;
    ct_decide_on_entry(ct_thread(), measurement, facts, is_small);
}

CT_HOT void ct_pause(struct ct_measurement *measurement)
{
    struct ct_duration part = ct_stopwatch_stop(&ct_thread()->clock, &measurement->watch);
    measurement->earlier.elapsed_ns += part.elapsed_ns;
    measurement->earlier.cpu_ns += part.cpu_ns;
}

void ct_resume(struct ct_measurement *measurement)
{
    if (measurement->earlier.elapsed_ns)
        ct_stopwatch_start(&ct_thread()->clock, &measurement->watch, measurement->watch.timing, 0);
}

/* A call that waited may have been the last of its frame, so nothing is left for a later one. */
static CT_NOINLINE uint64_t workers_cpu_ns(const struct ct_measurement *measurement)
{
    enum { SHORTEST_WAIT_NS = 20000 };
    const struct ct_thread *thread = ct_thread();
    bool waited = measurement->earlier.elapsed_ns > SHORTEST_WAIT_NS;
    return ct_workers_collect(thread->active.context, thread->clock.last_stop_ns, waited);
}

CT_HOT struct ct_duration ct_call_time(struct ct_call *call)
{
    struct ct_measurement *measurement = &call->measurement;
    ct_pause(measurement);
    struct ct_duration time = measurement->earlier;
    if (CT_UNLIKELY(measurement->has_workers) && time.elapsed_ns &&
        !measurement->watch.is_cpu_unknown)
        time.cpu_ns += workers_cpu_ns(measurement);
    return time;
}

bool ct_begin(struct ct_measurement *measurement, unsigned codec,
              enum comptrace_direction direction, uintptr_t stack_pointer)
{
    struct ct_profile *profile = ct_counting_profile(codec, stack_pointer);
    if (profile)
        start_measurement(measurement, profile,
                          &(struct ct_call_facts){ .codec = codec, .direction = direction }, false);
    return profile;
}

CT_HOT void ct_describe_frame(struct ct_call *call, const struct ct_outcome *outcome,
                              struct ct_duration time)
{
    bool compresses = call->measurement.direction == COMPTRACE_COMPRESS, failed = outcome->failed;
    struct ct_bytes output = failed ? (struct ct_bytes){ 0 } : outcome->output;
    uint64_t uncompressed = compresses ? outcome->input.size : output.size;
    uint64_t compressed = compresses ? output.size : outcome->input.size;
    call->figures = (struct ct_figures){ .uncompressed = uncompressed,
                                         .compressed = compressed,
                                         .time = time,
                                         .failed = failed,
                                         .ratio_uncompressed = failed ? 0 : uncompressed,
                                         .ratio_compressed = failed ? 0 : compressed,
                                         .frame_size = uncompressed,
                                         .frame_ended = true };
    struct ct_evidence *evidence = &call->evidence;
    evidence->input = outcome->input;
    evidence->output = output;
    evidence->uncompressed = uncompressed;
    evidence->stretch_ns = evidence->frame_ns = evidence->frame_fingerprint = evidence->opening_ns =
        0;
    evidence->frame_compressed = compressed;
    evidence->barely_shrank = ct_barely_shrank(uncompressed, compressed);
    evidence->is_part = evidence->follows_stretch = false;
    evidence->repetition = CT_NOT_LOOKED_UP;
    evidence->position.stream = 0;
    call->link = (struct ct_stream_link){ 0 };
}

static CT_INLINE bool end(struct ct_call *call)
{
    struct ct_measurement *measurement = &call->measurement;
    const struct ct_figures *figures = &call->figures;
    struct ct_thread *thread = ct_refreshed_thread(measurement->profile);
    ct_profile_use_cpu_totals(measurement->profile, measurement->codec);
    ct_count_call(measurement->codec, measurement->direction, figures->uncompressed,
                  figures->compressed, figures->failed);
    if (CT_UNLIKELY(!CT_LOAD(ct_process->saw_call)))
        CT_STORE(ct_process->saw_call, true);
    return ct_decide_on_return(thread, call);
}

bool ct_end(struct ct_call *call)
{
    return end(call);
}

static CT_HOT CT_NOINLINE void record_and_charge(struct ct_call *call)
{
    struct ct_thread *thread = ct_thread();
    double weight = ct_bits_double(call->measurement.weight_bits);
    call->measurement.sample_start_ns = thread->overhead ? ct_now_ns() : 0;
    if (call->link.is_only_for_link) {
        ct_link_site(call);
        if (call->measurement.sample_start_ns)
            thread->link_ns += (uint32_t)(ct_now_ns() - call->measurement.sample_start_ns);
        return;
    }
    ct_record_sample(call, weight);
    ct_charge_sample(thread, call, weight);
}

CT_HOT void ct_sample(struct ct_call *call)
{
    struct ct_float_state float_state = ct_float_enter();
    record_and_charge(call);
    ct_float_restore(float_state);
}

void ct_sample_worker(struct ct_call *call, struct ct_profile *profile, enum ct_codec codec,
                      struct ct_stopwatch *watch)
{
    struct ct_thread *thread = ct_refreshed_thread(profile);
    call->figures = (struct ct_figures){ .time = ct_stopwatch_stop(&thread->clock, watch) };
    if (thread->mode == CT_MODE_COUNT)
        return;
    if (!watch->is_cpu_unknown && ct_is_known_worker())
        call->figures.time.cpu_ns = 0; /* the calls on its context have it */
    /* A job is long, so each one is kept. */
    call->measurement =
        (struct ct_measurement){ .profile = profile, .watch = *watch, .codec = (uint8_t)codec };
    ct_sample_for_certain(&call->measurement);
    call->evidence = (struct ct_evidence){ 0 };
    call->link = (struct ct_stream_link){ 0 };
    call->settings.flags |= COMPTRACE_WORKER;
    ct_sample(call);
}

/* Only the very next call can be a context's first: later ones may have followed a fast one. */
static CT_INLINE void take_setup(struct ct_evidence *evidence, struct ct_pending_setup *pending,
                                 const void *context)
{
    evidence->new_context = context && pending->hint == ct_context_hint(context);
    evidence->dictionary_log = pending->dictionary_log;
    evidence->sets_up = pending->digests_in_call;
    evidence->setup_ns = evidence->new_context || pending->dictionary_log ? pending->setup_ns : 0;
    *pending = (struct ct_pending_setup){ 0 };
}

CT_HOT bool ct_enter_full_path(struct ct_call *call, const struct ct_call_facts *facts)
{
    ct_start();
    struct ct_thread *thread = ct_thread();
    enum ct_relation relation =
        thread->active.stack_pointer ? ct_relate(thread, call->origin, facts) : CT_UNRELATED;
    struct ct_profile *profile =
        relation == CT_NESTED ? NULL : counting_profile(facts->codec, call->origin.stack_pointer);
    call->is_nested = relation == CT_NESTED;
    if (!profile || CT_LOAD(ct_process->codecs_left_to_host) & ct_codec_bit(facts->codec))
        return false;
    if (CT_UNLIKELY(thread->may_be_in_earlier_call) && !thread->active.stack_pointer &&
        ct_is_in_earlier_call(call->origin, facts->codec))
        return false;
    if (CT_UNLIKELY(thread->active.stack_pointer) && relation == CT_UNRELATED)
        call->outer = thread->active;
    else
        call->outer.stack_pointer = 0;
    ct_activate(&thread->active, call->origin, *facts, false);
    thread->active.learned = CT_UNKNOWN_SETTINGS;
    take_setup(&call->evidence, &thread->pending[facts->direction], facts->context);
    start_measurement(&call->measurement, profile, facts,
                      facts->is_small && !call->evidence.new_context &&
                          !call->evidence.dictionary_log);
    return true;
}

/* Samples alone seldom meet the same bytes, so all work is looked up that the budget can pay for.
 */
static CT_INLINE void look_for_repeat_if_cheap(const struct ct_thread *thread, struct ct_call *call)
{
    struct ct_evidence *evidence = &call->evidence;
    if (CT_UNLIKELY(evidence->stretch_ns + call->figures.time.cpu_ns >= thread->untimed_limit_ns) &&
        !evidence->repetition)
        evidence->repetition = (uint8_t)ct_look_for_repeat(call);
}

static CT_INLINE void note_version(struct ct_thread *thread, struct ct_call *call)
{
    const struct ct_measurement *measurement = &call->measurement;
    if (call->ask_version && (call->codec_version = call->ask_version(call->origin.real))) {
        ct_profile_add_version(measurement->profile, measurement->codec, call->codec_version);
        thread->versions_asked |= (uint16_t)ct_codec_bit(measurement->codec);
    }
}

CT_HOT bool ct_leave_full_path(struct ct_call *call)
{
    struct ct_thread *thread = ct_thread();
    call->settings = thread->active.learned;
    if (CT_UNLIKELY(call->outer.stack_pointer))
        thread->active = call->outer;
    else
        ct_deactivate(&thread->active);
    look_for_repeat_if_cheap(thread, call);
    bool sampled = end(call);
    /* Switching on sets the flag before it begins an epoch. */
    thread->may_be_in_earlier_call = !thread->enabled;
    call->link.is_only_for_link &= !sampled;
    bool needs_stack = sampled || call->link.is_only_for_link;
    unsigned codec = call->measurement.codec;
    uint32_t bit = ct_fast_path_bit(codec, call->measurement.direction);
    if (CT_LIKELY(!needs_stack && thread->fast_path & bit))
        return false;
    if (needs_stack || !(thread->versions_asked & ct_codec_bit(codec)))
        note_version(thread, call);
    const struct ct_pending_setup *pending = &thread->pending[call->measurement.direction];
    /* The options may have changed during the call. */
    if (!thread->warmup &&
        !(thread->distrusted_calls && call->measurement.direction == COMPTRACE_DECOMPRESS) &&
        thread->enabled && thread->codecs & ct_codec_bit(codec) && !pending->hint &&
        !pending->dictionary_log)
        thread->fast_path |= bit;
    return needs_stack;
}

CT_HOT bool ct_leave_frame(struct ct_call *call, struct ct_outcome outcome)
{
    ct_describe_frame(call, &outcome, ct_call_time(call));
    return ct_leave_full_path(call);
}

CT_HOT void ct_finish_frame(struct ct_call *call, struct ct_outcome outcome,
                            struct ct_settings settings)
{
    if (ct_leave_frame(call, outcome)) {
        call->settings = settings;
        ct_sample(call);
    }
}
