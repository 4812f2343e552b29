#include "call/decision.h"

#include "base/maths.h"

enum {
    /* Below this, the system call that reads the CPU clock would slow the call itself. */
    LONGEST_BRIEF_CALL_NS = 10000,
    /* A call is likely to be a sample if so many typical ones would end the countdown. */
    LIKELY_SAMPLE_CALLS = 4
};

static CT_HOT CT_NOINLINE void weigh_and_redraw(struct ct_thread *thread,
                                                struct ct_measurement *measurement, uint64_t cost)
{
    measurement->weight_bits = ct_double_bits(ct_sampler_weight(&thread->sampler, cost));
    uint64_t period = thread->overhead ? ct_budget_period(&measurement->profile->header->budget)
                                       : thread->sampler.period;
    ct_sampler_redraw(&thread->sampler, period);
    ct_thread_clock_tune(&thread->clock, thread->sampler.by_cost ? period : UINT64_MAX);
}

static bool count_down(struct ct_thread *thread, struct ct_measurement *measurement, uint64_t cost)
{
    measurement->decision = CT_NOT_SAMPLED;
    if (CT_LIKELY(ct_sampler_pass(&thread->sampler, cost)))
        return false;
    struct ct_float_state float_state = ct_float_enter();
    weigh_and_redraw(thread, measurement, cost);
    ct_float_restore(float_state);
    measurement->decision = CT_SAMPLED;
    measurement->cost = cost;
    return true;
}

void ct_sample_for_certain(struct ct_measurement *measurement)
{
    measurement->weight_bits = ct_double_bits(1);
    measurement->decision = CT_SAMPLED;
    measurement->cost = 0;
}

static bool is_in_warmup(struct ct_thread *thread, struct ct_profile *profile)
{
    if (CT_UNLIKELY(thread->warmup) && CT_ADD(profile->header->warmup_calls, 1) >= thread->warmup)
        thread->warmup = 0;
    return thread->warmup;
}

static enum ct_timing timing_of(const struct ct_thread *thread,
                                const struct ct_measurement *measurement,
                                const struct ct_call_facts *facts)
{
    const struct ct_thread_clock *clock = &thread->clock;
    if (facts->has_workers)
        return CT_TIME_WAITING;
    if (measurement->decision == CT_SAMPLED)
        return facts->is_small && facts->expected_ns <= LONGEST_BRIEF_CALL_NS ? CT_TIME_BRIEF
                                                                              : CT_TIME_CAREFUL;
    /* The countdown is known in advance, and only a sample's time must be close. */
    return measurement->decision == CT_DECIDE_ON_RETURN && ct_is_contended(clock) &&
                   clock->typical_ns > LONGEST_BRIEF_CALL_NS &&
                   thread->sampler.countdown < (int64_t)LIKELY_SAMPLE_CALLS * clock->typical_ns
               ? CT_TIME_CAREFUL
               : CT_TIME_USUAL;
}

CT_HOT void ct_decide_on_entry(struct ct_thread *thread, struct ct_measurement *measurement,
                               const struct ct_call_facts *facts, bool is_small)
{
    is_small &= ct_may_go_untimed(thread, facts->expected_ns);
    if (CT_UNLIKELY(thread->distrusted_calls) && facts->direction == COMPTRACE_DECOMPRESS) {
        thread->distrusted_calls--;
        is_small = false;
    }
    if (thread->mode == CT_MODE_COUNT)
        measurement->decision = CT_NOT_SAMPLED;
    else if (is_in_warmup(thread, measurement->profile))
        ct_sample_for_certain(measurement);
    else if (thread->mode == CT_MODE_COST && !is_small)
        measurement->decision = CT_DECIDE_ON_RETURN;
    else
        count_down(thread, measurement, ct_small_cost(thread, facts->expected_ns));

    measurement->is_timed_by_chance = is_small && !thread->warmup;
    measurement->has_workers = facts->has_workers;
    measurement->earlier = (struct ct_duration){ 0 };
    measurement->watch.start_ns = 0;
    /* A stream's waste is the time of all its calls, so unsampled ones are timed too. */
    if (measurement->decision != CT_NOT_SAMPLED || (!is_small && thread->mode != CT_MODE_COUNT))
        ct_stopwatch_start(&thread->clock, &measurement->watch,
                           timing_of(thread, measurement, facts),
                           facts->is_small ? facts->expected_ns : 0);
}

static uint64_t cost_of(const struct ct_figures *figures)
{
    return figures->time.cpu_ns + (figures->uncompressed + figures->compressed) / CT_BYTES_IN_COST;
}

CT_HOT bool ct_decide_on_return(struct ct_thread *thread, struct ct_call *call)
{
    struct ct_measurement *measurement = &call->measurement;
    const struct ct_evidence *evidence = &call->evidence;
    if (measurement->direction == COMPTRACE_DECOMPRESS && !evidence->is_part &&
        ct_expanded_greatly(call->figures.compressed, call->figures.uncompressed))
        ct_distrust_small_inputs(thread, call->figures.uncompressed);
    if (measurement->decision != CT_DECIDE_ON_RETURN)
        return measurement->decision == CT_SAMPLED;
    if (CT_UNLIKELY(thread->mode != CT_MODE_COST)) { /* changed during the call */
        ct_sample_for_certain(measurement);
        return true;
    }
    /* A call that carries the evidence for earlier ones must be as likely a sample as they are. */
    uint64_t cost = cost_of(&call->figures) + CT_MAX(evidence->stretch_ns, evidence->frame_ns) +
                    evidence->setup_ns;
    return count_down(thread, measurement, CT_MIN(CT_MAX(cost, 1), UINT64_C(1) << 60));
}

CT_HOT void ct_charge_sample(struct ct_thread *thread, const struct ct_call *call, double weight)
{
    const struct ct_measurement *measurement = &call->measurement;
    /* The warm-up is outside the budget. */
    if (!thread->overhead || !measurement->sample_start_ns || !measurement->cost)
        return;
    const struct ct_duration time = call->figures.time;
    ct_budget_update(
        &measurement->profile->header->budget, thread->overhead,
        (struct ct_sample_costs){
            .sample_ns = ct_now_ns() - measurement->sample_start_ns + thread->link_ns,
            .weighted_ns = weight * (double)(time.elapsed_ns ? time.cpu_ns : measurement->cost),
            .weighted_cost = weight * (double)measurement->cost });
    thread->link_ns = 0;
}
