#include "call/call.h"

#include "base/maths.h"
#include "call/nesting.h"
#include "call/sample.h"

/* In cost mode, what a small call is taken to cost, and each byte of its input. */
enum { SMALL_CALL_COST = 512, SMALL_BYTE_COST = 3 };

static CT_NOINLINE void start_sampler(struct ct_thread *thread, struct ct_profile *profile,
                                      const uint64_t options[CT_SHARED_OPTIONS])
{
    ct_sampler_start(&thread->sampler, options[CT_MODE] == CT_MODE_COST, options[CT_PERIOD],
                     options[CT_SEED], CT_ADD(profile->header->streams_drawn, 1));
}

/* On a thread's first call, after a fork, and after the options changed or a reset. */
static CT_NOINLINE void refresh_thread(struct ct_thread *thread, struct ct_profile *profile,
                                       uint64_t epoch)
{
    uint64_t options[CT_SHARED_OPTIONS];
    ct_current_options(profile, options);
    thread->quick = 0;
    atomic_signal_fence(memory_order_seq_cst);
    struct ct_float_state float_state = ct_float_enter();
    start_sampler(thread, profile, options);
    ct_float_restore(float_state);
    if (thread->profile != profile)
        thread->stripe = ct_profile_pick_stripe(profile);
    thread->latest_epoch = &profile->header->epoch;
    thread->codecs = options[CT_CODECS];
    thread->enabled = options[CT_ENABLED];
    thread->mode = (uint8_t)options[CT_MODE];
    thread->warmup = thread->mode == CT_MODE_COUNT ? 0 : options[CT_WARMUP];
    thread->unwinder = (uint8_t)options[CT_UNWINDER];
    thread->depth = (uint16_t)options[CT_DEPTH];
    thread->small_cost =
        thread->mode == CT_MODE_COST ? SMALL_CALL_COST : thread->mode == CT_MODE_CALLS;
    thread->cost_of_byte = thread->mode == CT_MODE_COST ? SMALL_BYTE_COST : 0;
    /* Last, so that a signal handler that comes sooner does the work itself. */
    atomic_signal_fence(memory_order_seq_cst);
    thread->epoch = epoch;
    thread->profile = profile;
}

static inline struct ct_thread *current_thread(struct ct_profile *profile)
{
    struct ct_thread *thread = ct_thread();
    uint64_t epoch = atomic_load_explicit(&profile->header->epoch, memory_order_acquire);
    if (CT_UNLIKELY(thread->epoch != epoch || thread->profile != profile))
        refresh_thread(thread, profile, epoch);
    return thread;
}

static CT_INLINE struct ct_profile *watching(unsigned codec, uintptr_t frame)
{
    struct ct_profile *profile = ct_start();
    if (!ct_is_enabled(profile))
        return NULL;
    struct ct_thread *thread = current_thread(profile);
    if (CT_UNLIKELY(thread->reporting_frame)) {
        if (frame < thread->reporting_frame)
            return NULL;
        thread->reporting_frame = 0; /* a callback was left by longjmp or an exception */
    }
    return thread->codecs & ct_codec_bit(codec) ? profile : NULL;
}

struct ct_profile *ct_watching(unsigned codec, uintptr_t frame)
{
    return watching(codec, frame);
}

static CT_HOT CT_NOINLINE uint64_t weight_bits(struct ct_sampler *sampler, uint64_t cost)
{
    return ct_double_bits(ct_sampler_take(sampler, cost));
}

static CT_HOT CT_NOINLINE enum ct_fate choose(struct ct_measure *measure, uint64_t cost)
{
    struct ct_float_state float_state = ct_float_enter();
    measure->weight_bits = weight_bits(&ct_thread()->sampler, cost);
    ct_float_restore(float_state);
    return CT_CHOSEN;
}

static enum ct_fate choose_for_certain(struct ct_measure *measure)
{
    measure->weight_bits = ct_double_bits(1);
    return CT_CHOSEN;
}

static CT_INLINE enum ct_fate decide(struct ct_thread *thread, struct ct_measure *measure,
                                     bool is_small, uint64_t size)
{
    if (thread->mode == CT_MODE_COUNT)
        return CT_SKIPPED;
    if (CT_UNLIKELY(thread->warmup)) {
        if (CT_ADD(measure->profile->header->warmup_calls, 1) < thread->warmup)
            return choose_for_certain(measure);
        thread->warmup = 0;
    }
    if (thread->mode == CT_MODE_COST && !is_small)
        return CT_BY_COST;
    uint64_t cost = ct_small_cost(thread, size);
    return ct_sampler_pass(&thread->sampler, cost) ? CT_SKIPPED : choose(measure, cost);
}

static CT_INLINE void start_measure(struct ct_measure *measure, struct ct_profile *profile,
                                    const struct ct_entry_facts *facts, bool is_small)
{
    measure->profile = profile;
    measure->codec = (uint8_t)facts->codec;
    measure->direction = (uint8_t)facts->direction;
    measure->fate = (uint8_t)decide(ct_thread(), measure, is_small, facts->size);
    measure->start_ns = measure->fate == CT_SKIPPED ? 0 : ct_now_ns();
}

bool ct_begin(struct ct_measure *measure, unsigned codec, enum comptrace_direction direction,
              uintptr_t frame)
{
    struct ct_profile *profile = ct_watching(codec, frame);
    if (profile)
        start_measure(measure, profile,
                      &(struct ct_entry_facts){ .codec = codec, .direction = direction }, false);
    return profile;
}

CT_HOT void ct_describe_frame(struct ct_call *call, const struct ct_outcome *outcome,
                              uint64_t time_ns)
{
    bool compresses = call->measure.direction == COMPTRACE_COMPRESS, failed = outcome->failed;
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
    evidence->stretch_ns = evidence->frame_ns = evidence->frame_print = 0;
    evidence->frame_compressed = compressed;
    evidence->barely_shrank = ct_barely_shrank(uncompressed, compressed);
    evidence->is_part = false;
    evidence->place.stream = 0;
}

static CT_INLINE bool end(struct ct_call *call)
{
    struct ct_measure *measure = &call->measure;
    const struct ct_figures *figures = &call->figures;
    struct ct_thread *thread = current_thread(measure->profile);
    ct_totals_add(&thread->stripe->totals[measure->codec][measure->direction],
                  figures->uncompressed, figures->compressed, figures->failed);
    if (CT_UNLIKELY(!CT_LOAD(ct_process->saw_call)))
        CT_STORE(ct_process->saw_call, true);
    if (measure->fate != CT_BY_COST)
        return measure->fate == CT_CHOSEN;
    if (CT_UNLIKELY(thread->mode != CT_MODE_COST)) { /* changed during the call */
        measure->fate = (uint8_t)choose_for_certain(measure);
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
    ct_record_sample(call, call->measure.fate == CT_CHOSEN
                               ? ct_bits_double(call->measure.weight_bits)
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
    if (current_thread(profile)->mode == CT_MODE_COUNT)
        return;
    /* A job is long, so each one is kept. */
    call->measure = (struct ct_measure){ .profile = profile, .codec = (uint8_t)codec };
    call->measure.fate = (uint8_t)choose_for_certain(&call->measure);
    call->evidence = (struct ct_evidence){ 0 };
    call->settings.flags |= COMPTRACE_WORKER;
    ct_sample(call);
}

uint64_t ct_setup_begin(enum ct_codec codec, uintptr_t frame)
{
    if (ct_is_off() || !ct_watching(codec, frame))
        return 0;
    const struct ct_thread *thread = ct_thread();
    return thread->mode == CT_MODE_COUNT || frame < thread->active.frame ? 0 : ct_now_ns();
}

void ct_setup_end(uint64_t start_ns, enum ct_codec codec, enum comptrace_direction direction,
                  const void *context)
{
    if (!start_ns)
        return;
    struct ct_thread *thread = ct_thread();
    thread->newest[direction] = (struct ct_new_context){ context, ct_now_ns() - start_ns };
    thread->quick &= ~ct_quick_bit(codec, direction);
}

/* Only the very next call can be a context's first: later ones may have followed a quick one. */
static void note_new_context(struct ct_evidence *evidence, struct ct_new_context *newest,
                             const void *context)
{
    evidence->new_context = context && newest->context == context;
    evidence->setup_ns = evidence->new_context ? newest->setup_ns : 0;
    evidence->sets_up = false;
    newest->context = NULL;
}

CT_HOT bool ct_enter_fully(struct ct_call *call, const struct ct_entry_facts *facts)
{
    ct_start();
    struct ct_thread *thread = ct_thread();
    enum ct_relation relation =
        thread->active.frame ? ct_relate(thread, call->origin, facts) : CT_UNRELATED;
    struct ct_profile *profile =
        relation == CT_NESTED ? NULL : watching(facts->codec, call->origin.frame);
    if (!profile)
        return false;
    if (CT_UNLIKELY(thread->active.frame) && relation == CT_UNRELATED)
        call->outer = thread->active;
    else
        call->outer.frame = 0;
    ct_activate(&thread->active, call->origin, *facts, false);
    thread->active.learned = CT_UNKNOWN_SETTINGS;
    note_new_context(&call->evidence, &thread->newest[facts->direction], facts->context);
    start_measure(&call->measure, profile, facts, facts->is_small && !call->evidence.new_context);
    return true;
}

CT_HOT bool ct_leave_fully(struct ct_call *call)
{
    struct ct_thread *thread = ct_thread();
    call->settings = thread->active.learned;
    if (CT_UNLIKELY(call->outer.frame))
        thread->active = call->outer;
    else
        ct_deactivate(&thread->active);
    bool sampled = end(call);
    unsigned codec = call->measure.codec;
    uint32_t bit = ct_quick_bit(codec, call->measure.direction);
    if (CT_LIKELY(!sampled && thread->quick & bit))
        return false;
    if (call->ask_version && (call->codec_version = call->ask_version(call->real)))
        ct_profile_add_version(call->measure.profile, codec, call->codec_version);
    /* The options may have changed during the call. */
    if (!thread->warmup && thread->enabled && thread->codecs & ct_codec_bit(codec) &&
        !thread->newest[call->measure.direction].context)
        thread->quick |= bit;
    return sampled;
}

CT_HOT bool ct_leave_frame(struct ct_call *call, struct ct_outcome outcome)
{
    ct_describe_frame(call, &outcome, ct_elapsed_ns(&call->measure));
    return ct_leave_fully(call);
}

CT_HOT void ct_finish_frame(struct ct_call *call, struct ct_outcome outcome,
                            struct ct_settings settings)
{
    if (ct_leave_frame(call, outcome)) {
        call->settings = settings;
        ct_sample(call);
    }
}
