#include "process/thread.h"

#include "base/maths.h"

/* In cost mode, what a small call is taken to cost, and each byte of its input. */
enum { SMALL_CALL_COST = 512, SMALL_BYTE_COST = 3 };

CT_THREAD_LOCAL struct ct_thread ct_own_thread;
uintptr_t ct_thread_shift;

static CT_NOINLINE void start_sampler(struct ct_thread *thread, struct ct_profile *profile,
                                      const uint64_t options[CT_SHARED_OPTIONS])
{
    ct_sampler_start(&thread->sampler, options[CT_MODE] == CT_MODE_COST, options[CT_PERIOD],
                     options[CT_SEED], CT_ADD(profile->header->samplers_started, 1));
}

/* On a thread's first call, after a fork, and after the options changed or a reset. */
CT_NOINLINE void ct_thread_refresh(struct ct_thread *thread, struct ct_profile *profile,
                                   uint64_t epoch)
{
    uint64_t options[CT_SHARED_OPTIONS];
    ct_current_options(profile, options);
    thread->fast_path = 0;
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
