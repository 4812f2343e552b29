#include "process/thread.h"

#include "base/maths.h"
#include "profile/totals.h"

/* Two readings of the clock, and the rest of the full path. */
enum { TIMING_COST_NS = 100 };

CT_THREAD_LOCAL struct ct_thread ct_own_thread;
CT_HOT_DATA uintptr_t ct_thread_shift;

static CT_NOINLINE void start_sampler(struct ct_thread *thread, struct ct_profile *profile,
                                      const uint64_t options[CT_SHARED_OPTIONS])
{
    bool by_cost = options[CT_MODE] == CT_MODE_COST;
    uint64_t period = options[CT_PERIOD] == CT_AUTOMATIC_PERIOD
                          ? ct_budget_period(&profile->header->budget)
                          : options[CT_PERIOD];
    ct_sampler_start(&thread->sampler, by_cost, period, options[CT_SEED],
                     CT_ADD(profile->header->samplers_started, 1));
    ct_thread_clock_tune(&thread->clock, by_cost ? period : UINT64_MAX);
}

/* On a thread's first call, after a fork, and after the options changed or a reset. */
CT_NOINLINE void ct_thread_refresh(struct ct_thread *thread, struct ct_profile *profile,
                                   uint32_t epoch)
{
    uint64_t options[CT_SHARED_OPTIONS];
    ct_profile_options(profile, options, CT_SHARED_OPTIONS);
    ct_options_resolve(options);
    thread->fast_path = 0;
    atomic_signal_fence(memory_order_seq_cst);
    struct ct_float_state float_state = ct_float_enter();
    start_sampler(thread, profile, options);
    ct_float_restore(float_state);
    if (thread->latest_epoch != &profile->header->epoch)
        thread->stripe = ct_profile_pick_stripe(profile);
    thread->codecs = (uint16_t)options[CT_CODECS];
    thread->versions_asked = 0;
    thread->enabled = options[CT_ENABLED];
    /* We may have been off in any epoch that the thread has not seen. */
    thread->may_be_in_earlier_call =
        profile != ct_process->on_from_start.profile || epoch != ct_process->on_from_start.epoch;
    thread->mode = (uint8_t)options[CT_MODE];
    thread->warmup = thread->mode == CT_MODE_COUNT ? 0 : options[CT_WARMUP];
    thread->unwinder = (uint8_t)options[CT_UNWINDER];
    thread->depth = (uint16_t)options[CT_DEPTH];
    thread->small_cost = thread->mode == CT_MODE_CALLS;
    thread->cost_of_ns = thread->mode == CT_MODE_COST;
    bool has_budget = thread->mode == CT_MODE_COST && options[CT_PERIOD] == CT_AUTOMATIC_PERIOD;
    thread->overhead = has_budget ? (uint32_t)options[CT_OVERHEAD] : 0;
    /* A call's real time picks better samples than a guess, where the budget can pay for it. */
    thread->untimed_limit_ns =
        has_budget ? UINT32_C(100) * CT_ONE_PERCENT * TIMING_COST_NS / thread->overhead
                   : UINT32_MAX;
    /* Last, so that a signal handler that comes sooner does the work itself. */
    atomic_signal_fence(memory_order_seq_cst);
    thread->epoch = epoch;
    thread->latest_epoch = &profile->header->epoch;
}
