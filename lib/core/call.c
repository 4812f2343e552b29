#include "core/call.h"

#include "base/clock.h"
#include "base/dynamic.h"
#include "base/maths.h"
#include "core/guest.h"
#include "core/sample.h"

/* What is known about a call's fate when it begins. */
enum verdict { SKIP, BY_COST, CHOSEN, CERTAIN };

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
    struct ct_float_state host_state = ct_float_enter();
    start_sampler(thread, profile, options);
    ct_float_restore(host_state);
    if (thread->profile != profile)
        thread->stripe = ct_profile_pick_stripe(profile);
    thread->codecs = options[CT_CODECS];
    thread->mode = (uint8_t)options[CT_MODE];
    thread->warmup = options[CT_WARMUP];
    thread->unwinder = (uint8_t)options[CT_UNWINDER];
    thread->depth = (uint16_t)options[CT_DEPTH];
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

struct ct_profile *ct_watching(unsigned codec, uintptr_t frame)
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

static CT_NOINLINE void redraw(struct ct_sampler *sampler)
{
    ct_sampler_take(sampler, 1);
}

static enum verdict judge(struct ct_thread *thread, struct ct_measure *measure)
{
    if (thread->mode == CT_MODE_COUNT)
        return SKIP;
    if (CT_UNLIKELY(thread->warmup)) {
        if (CT_ADD(measure->profile->header->warmup_calls, 1) < thread->warmup)
            return CERTAIN;
        thread->warmup = 0;
    }
    if (thread->mode == CT_MODE_COST)
        return BY_COST;
    if (!ct_sampler_due(&thread->sampler, 1))
        return SKIP;
    measure->period = thread->sampler.period;
    struct ct_float_state host_state = ct_float_enter();
    redraw(&thread->sampler);
    ct_float_restore(host_state);
    return CHOSEN;
}

static inline void start_measure(struct ct_measure *measure, struct ct_profile *profile,
                                 unsigned codec, enum comptrace_direction direction)
{
    measure->profile = profile;
    measure->codec = (uint8_t)codec;
    measure->direction = (uint8_t)direction;
    measure->verdict = (uint8_t)judge(ct_thread(), measure);
    measure->start_ns = measure->verdict == SKIP ? 0 : ct_now_ns();
}

bool ct_begin(struct ct_measure *measure, unsigned codec, enum comptrace_direction direction,
              uintptr_t frame)
{
    struct ct_profile *profile = ct_watching(codec, frame);
    if (profile)
        start_measure(measure, profile, codec, direction);
    return profile;
}

bool ct_end(struct ct_call *call, bool timed)
{
    struct ct_measure *measure = &call->measure;
    struct ct_figures *figures = &call->figures;
    if (timed)
        figures->time_ns = measure->verdict == SKIP ? 0 : ct_now_ns() - measure->start_ns;
    struct ct_thread *thread = current_thread(measure->profile);
    ct_totals_add(&thread->stripe->totals[measure->codec][measure->direction],
                  figures->uncompressed, figures->compressed, figures->failed);
    if (CT_UNLIKELY(!CT_LOAD(ct_process->saw_call)))
        CT_STORE(ct_process->saw_call, true);
    if (measure->verdict != BY_COST)
        return measure->verdict != SKIP;

    if (CT_UNLIKELY(thread->mode != CT_MODE_COST)) { /* changed during the call */
        measure->verdict = CERTAIN;
        return true;
    }
    uint64_t cost = figures->time_ns + figures->uncompressed + figures->compressed;
    call->cost = CT_MIN(CT_MAX(cost, 1), UINT64_C(1) << 60);
    return ct_sampler_due(&thread->sampler, call->cost);
}

static CT_NOINLINE void weigh_and_record(struct ct_call *call)
{
    double weight = 1;
    if (call->measure.verdict == CHOSEN)
        weight = (double)call->measure.period;
    else if (call->measure.verdict == BY_COST)
        weight = ct_sampler_take(&ct_thread()->sampler, call->cost);
    ct_record_sample(call, weight);
}

void ct_sample(struct ct_call *call)
{
    struct ct_float_state host_state = ct_float_enter();
    weigh_and_record(call);
    ct_float_restore(host_state);
}

void ct_sample_worker(struct ct_call *call, struct ct_profile *profile, enum ct_codec codec)
{
    if (current_thread(profile)->mode == CT_MODE_COUNT)
        return;
    /* A job is long, so each one is kept. */
    call->measure =
        (struct ct_measure){ .profile = profile, .codec = (uint8_t)codec, .verdict = CERTAIN };
    call->settings.flags |= COMPTRACE_WORKER;
    ct_sample(call);
}

static CT_NOINLINE bool find_codec_code(struct ct_thread *thread, const struct ct_call *call)
{
    struct ct_object object;
    if (!ct_object_at(call->caller, &object) ||
        !(ct_dynamic_lookup(object.map, call->function) || ct_is_copy_of_us(object.map)))
        return false;
    thread->codec_code = object.range;
    return true;
}

/* After a tail call inside the codec, the return address is in a wrapper of ours. */
static bool caller_is_codec(struct ct_thread *thread, const struct ct_call *call)
{
    return ct_range_holds(ct_own_code, call->caller) ||
           ct_range_holds(thread->codec_code, call->caller) || find_codec_code(thread, call);
}

enum relation { UNRELATED, NESTED, SUPERSEDES };

/*
 * A call below the active one may be the codec's own, or come from a signal handler or a callback,
 * or the active one may have been left by longjmp. Only the first works on the same context or
 * output and also returns into the codec. Where the codec is part of the program, the return
 * address says nothing, but a function that the codec calls once does not come twice.
 */
static enum relation relate(struct ct_thread *thread, const struct ct_call *call,
                            struct ct_entry_facts facts)
{
    struct ct_active *active = &thread->active;
    if (!(facts.context && facts.context == active->context) &&
        !(facts.output && facts.output == active->output))
        return UNRELATED;
    if (call->frame >= active->frame || call->function == active->function ||
        (call->function == active->first_inner_function && !facts.may_repeat) ||
        !caller_is_codec(thread, call))
        return SUPERSEDES;
    if (!active->first_inner_function)
        active->first_inner_function = call->function;
    return NESTED;
}

bool ct_enter(struct ct_call *call, struct ct_entry_facts facts)
{
    ct_start();
    struct ct_thread *thread = ct_thread();
    enum relation relation = thread->active.frame ? relate(thread, call, facts) : UNRELATED;
    struct ct_profile *profile = relation == NESTED ? NULL : ct_watching(facts.codec, call->frame);
    if (!profile)
        return false;
    call->outer = relation == SUPERSEDES ? (struct ct_active){ 0 } : thread->active;
    thread->active = (struct ct_active){ .function = call->function,
                                         .context = facts.context,
                                         .output = facts.output,
                                         .learned = CT_UNKNOWN_SETTINGS };
    atomic_signal_fence(memory_order_seq_cst);
    thread->active.frame = call->frame;
    start_measure(&call->measure, profile, facts.codec, facts.direction);
    return true;
}

bool ct_leave(struct ct_call *call)
{
    struct ct_active *active = &ct_thread()->active;
    call->settings = active->learned;
    active->frame = 0;
    atomic_signal_fence(memory_order_seq_cst);
    *active = call->outer;
    return ct_end(call, true);
}
