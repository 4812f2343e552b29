#include "call/full_path.h"

#include "base/maths.h"
#include "call/nesting.h"
#include "call/sample.h"
#include "process/start.h"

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

struct ct_profile *ct_counting_profile(unsigned codec, uintptr_t stack_pointer)
{
    return counting_profile(codec, stack_pointer);
}

static CT_HOT CT_NOINLINE uint64_t weight_bits(struct ct_sampler *sampler, uint64_t cost)
{
    return ct_double_bits(ct_sampler_take(sampler, cost));
}

static CT_HOT CT_NOINLINE enum ct_sampling_decision choose(struct ct_measurement *measurement,
                                                           uint64_t cost)
{
    struct ct_float_state float_state = ct_float_enter();
    measurement->weight_bits = weight_bits(&ct_thread()->sampler, cost);
    ct_float_restore(float_state);
    return CT_SAMPLED;
}

static enum ct_sampling_decision choose_for_certain(struct ct_measurement *measurement)
{
    measurement->weight_bits = ct_double_bits(1);
    return CT_SAMPLED;
}

static CT_INLINE enum ct_sampling_decision
decide(struct ct_thread *thread, struct ct_measurement *measurement, bool is_small, uint64_t size)
{
    if (thread->mode == CT_MODE_COUNT)
        return CT_NOT_SAMPLED;
    if (CT_UNLIKELY(thread->warmup)) {
        if (CT_ADD(measurement->profile->header->warmup_calls, 1) < thread->warmup)
            return choose_for_certain(measurement);
        thread->warmup = 0;
    }
    if (thread->mode == CT_MODE_COST && !is_small)
        return CT_DECIDE_ON_RETURN;
    uint64_t cost = ct_small_cost(thread, size);
    return ct_sampler_pass(&thread->sampler, cost) ? CT_NOT_SAMPLED : choose(measurement, cost);
}

static CT_INLINE void start_measurement(struct ct_measurement *measurement,
                                        struct ct_profile *profile,
                                        const struct ct_call_facts *facts, bool is_small)
{
    measurement->profile = profile;
    measurement->codec = (uint8_t)facts->codec;
    measurement->direction = (uint8_t)facts->direction;
    measurement->decision = (uint8_t)decide(ct_thread(), measurement, is_small, facts->size);
    measurement->start_ns = measurement->decision == CT_NOT_SAMPLED ? 0 : ct_now_ns();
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
                              uint64_t time_ns)
{
    bool compresses = call->measurement.direction == COMPTRACE_COMPRESS, failed = outcome->failed;
    struct ct_bytes output = failed ? (struct ct_bytes){ 0 } : outcome->output;
    uint64_t uncompressed = compresses ? outcome->input.size : output.size;
    uint64_t compressed = compresses ? output.size : outcome->input.size;
    call->figures = (struct ct_figures){ .uncompressed = uncompressed,
                                         .compressed = compressed,
                                         .time_ns = time_ns,
                                         .failed = failed,
                                         .ratio_uncompressed = failed ? 0 : uncompressed,
                                         .ratio_compressed = failed ? 0 : compressed,
                                         .frame_size = uncompressed,
                                         .frame_ended = true };
    struct ct_evidence *evidence = &call->evidence;
    evidence->input = outcome->input;
    evidence->output = output;
    evidence->uncompressed = uncompressed;
    evidence->stretch_ns = evidence->frame_ns = evidence->frame_fingerprint = 0;
    evidence->frame_compressed = compressed;
    evidence->barely_shrank = ct_barely_shrank(uncompressed, compressed);
    evidence->is_part = false;
    evidence->position.stream = 0;
}

static CT_INLINE bool end(struct ct_call *call)
{
    struct ct_measurement *measurement = &call->measurement;
    const struct ct_figures *figures = &call->figures;
    struct ct_thread *thread = ct_refreshed_thread(measurement->profile);
    ct_totals_add(&thread->stripe->totals[measurement->codec][measurement->direction],
                  figures->uncompressed, figures->compressed, figures->failed);
    if (CT_UNLIKELY(!CT_LOAD(ct_process->saw_call)))
        CT_STORE(ct_process->saw_call, true);
    if (measurement->decision != CT_DECIDE_ON_RETURN)
        return measurement->decision == CT_SAMPLED;
    if (CT_UNLIKELY(thread->mode != CT_MODE_COST)) { /* changed during the call */
        measurement->decision = (uint8_t)choose_for_certain(measurement);
        return true;
    }
    /* A call that carries the evidence for earlier ones must be as likely a sample as they are. */
    uint64_t cost = figures->time_ns + figures->uncompressed + figures->compressed +
                    CT_MAX(call->evidence.stretch_ns, call->evidence.frame_ns) +
                    call->evidence.setup_ns;
    call->cost = CT_MIN(CT_MAX(cost, 1), UINT64_C(1) << 60);
    return !ct_sampler_pass(&thread->sampler, call->cost);
}

bool ct_end(struct ct_call *call)
{
    return end(call);
}

static CT_HOT CT_NOINLINE void weigh_and_record(struct ct_call *call)
{
    ct_record_sample(call, call->measurement.decision == CT_SAMPLED
                               ? ct_bits_double(call->measurement.weight_bits)
                               : ct_sampler_take(&ct_thread()->sampler, call->cost));
}

CT_HOT void ct_sample(struct ct_call *call)
{
    struct ct_float_state float_state = ct_float_enter();
    weigh_and_record(call);
    ct_float_restore(float_state);
}

void ct_sample_worker(struct ct_call *call, struct ct_profile *profile, enum ct_codec codec)
{
    if (ct_refreshed_thread(profile)->mode == CT_MODE_COUNT)
        return;
    /* A job is long, so each one is kept. */
    call->measurement = (struct ct_measurement){ .profile = profile, .codec = (uint8_t)codec };
    call->measurement.decision = (uint8_t)choose_for_certain(&call->measurement);
    call->evidence = (struct ct_evidence){ 0 };
    call->settings.flags |= COMPTRACE_WORKER;
    ct_sample(call);
}

uint64_t ct_setup_begin(enum ct_codec codec, uintptr_t stack_pointer)
{
    if (ct_is_off() || !ct_counting_profile(codec, stack_pointer))
        return 0;
    const struct ct_thread *thread = ct_thread();
    return thread->mode == CT_MODE_COUNT || stack_pointer < thread->active.stack_pointer
               ? 0
               : ct_now_ns();
}

void ct_setup_end(uint64_t start_ns, enum ct_codec codec, enum comptrace_direction direction,
                  const void *context)
{
    if (!start_ns)
        return;
    struct ct_thread *thread = ct_thread();
    thread->newest[direction] = (struct ct_new_context){ context, ct_now_ns() - start_ns };
    thread->fast_path &= ~ct_fast_path_bit(codec, direction);
}

/* Only the very next call can be a context's first: later ones may have followed a fast one. */
static void note_new_context(struct ct_evidence *evidence, struct ct_new_context *newest,
                             const void *context)
{
    evidence->new_context = context && newest->context == context;
    evidence->setup_ns = evidence->new_context ? newest->setup_ns : 0;
    evidence->sets_up = false;
    newest->context = NULL;
}

CT_HOT bool ct_enter_full_path(struct ct_call *call, const struct ct_call_facts *facts)
{
    ct_start();
    struct ct_thread *thread = ct_thread();
    enum ct_relation relation =
        thread->active.stack_pointer ? ct_relate(thread, call->origin, facts) : CT_UNRELATED;
    struct ct_profile *profile =
        relation == CT_NESTED ? NULL : counting_profile(facts->codec, call->origin.stack_pointer);
    if (!profile)
        return false;
    if (CT_UNLIKELY(thread->active.stack_pointer) && relation == CT_UNRELATED)
        call->outer = thread->active;
    else
        call->outer.stack_pointer = 0;
    ct_activate(&thread->active, call->origin, *facts, false);
    thread->active.learned = CT_UNKNOWN_SETTINGS;
    note_new_context(&call->evidence, &thread->newest[facts->direction], facts->context);
    start_measurement(&call->measurement, profile, facts,
                      facts->is_small && !call->evidence.new_context);
    return true;
}

CT_HOT bool ct_leave_full_path(struct ct_call *call)
{
    struct ct_thread *thread = ct_thread();
    call->settings = thread->active.learned;
    if (CT_UNLIKELY(call->outer.stack_pointer))
        thread->active = call->outer;
    else
        ct_deactivate(&thread->active);
    bool sampled = end(call);
    unsigned codec = call->measurement.codec;
    uint32_t bit = ct_fast_path_bit(codec, call->measurement.direction);
    if (CT_LIKELY(!sampled && thread->fast_path & bit))
        return false;
    if (call->ask_version && (call->codec_version = call->ask_version(call->real)))
        ct_profile_add_version(call->measurement.profile, codec, call->codec_version);
    /* The options may have changed during the call. */
    if (!thread->warmup && thread->enabled && thread->codecs & ct_codec_bit(codec) &&
        !thread->newest[call->measurement.direction].context)
        thread->fast_path |= bit;
    return sampled;
}

CT_HOT bool ct_leave_frame(struct ct_call *call, struct ct_outcome outcome)
{
    ct_describe_frame(call, &outcome, ct_elapsed_ns(&call->measurement));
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
