/* The state of each thread. A guest copy (see process.h) uses the other copy's here too. */
#ifndef CT_PROCESS_THREAD_H
#define CT_PROCESS_THREAD_H

#include "process/process.h"
#include "process/stopwatch.h"
#include "sampler/sampler.h"

struct ct_settings {
    int32_t level;
    uint8_t window_log, flags;
    uint16_t workers;
};

#define CT_UNKNOWN_SETTINGS ((struct ct_settings){ .level = COMPTRACE_LEVEL_UNKNOWN })

struct ct_call_kind {
    uint8_t codec, direction, layer;
    bool needs_no_hooks : 1; /* a one-shot call that is not sampled */
    bool has_workers : 1;
    unsigned unused : 6; /* named, so that a store need not keep them */
};

/*
 * The thread's innermost counted call. It is kept here and never points into a stack, because a
 * longjmp or an exception may leave it behind.
 */
struct ct_active_call {
    uintptr_t stack_pointer; /* of its wrapper, or 0 if there is none */
    const void *context, *output;
    /* The low bits of addresses: of the first nested call to begin, the last to end, and its own.
     */
    uint32_t first_inner_function, last_inner_function, function;
    struct ct_call_kind kind;
    struct ct_settings learned; /* from the codec's hooks */
};

enum { CT_HINT_MASK = (1 << 26) - 1, CT_LOG_MASK = (1 << 5) - 1 };

/* What the thread's next call in one direction is charged with. See call/setup.h. */
struct ct_pending_setup {
    unsigned hint : 26;          /* ct_context_hint of a new context, or 0 if there is none */
    unsigned dictionary_log : 5; /* of the size of one that was digested again, or 0 */
    unsigned digests_in_call : 1;
    uint32_t setup_ns;
};

/* Static TLS is scarce: a library that is loaded late shares what is left with the host's plugins.
 */
struct ct_thread {
    /* All that the fast path needs comes first, to lie in few cache lines. */
    struct ct_active_call active;
    /* The thread's copy of the options, as they were in one profile at one epoch. */
    const ct_word *latest_epoch;     /* in that profile: the copy is stale once this differs */
    uint32_t epoch;                  /* its low bits */
    uint32_t fast_path;              /* ct_fast_path_bit of the small calls that may take it */
    uint32_t small_cost, cost_of_ns; /* see ct_small_cost */
    uint32_t untimed_limit_ns;       /* a call that is expected to take so long is timed anyway */
    uint32_t overhead;               /* in millionths, or 0 if the period is fixed */
    struct ct_sampler sampler;

    struct ct_stripe *stripe;
    uint64_t warmup;                 /* drops to 0 once it is over */
    uint16_t codecs, versions_asked; /* ct_codec_bit of each */
    uint16_t depth;
    bool enabled;
    bool may_be_in_earlier_call; /* see call/earlier_call.h */
    uint8_t mode, unwinder;

    uint16_t distrusted_calls; /* so many more decompressions are timed, however small they look */
    uint32_t number;           /* in a recording, from 1 */
    uint32_t link_ns;          /* spent on linking sites, and not yet charged to the budget */
    struct ct_pending_setup pending[CT_DIRECTIONS];
    struct ct_thread_clock clock;

    uintptr_t callback_stack_pointer; /* if not 0, deeper calls are made by the host's callback */

    struct {
        const void *context;       /* of the frame that was begun outside any wrapper */
        const void *cheap_context; /* whose last frame had a low level and no dictionary */
        uint64_t start_ns;         /* this and the next: see ct_stopwatch_rebuild */
        uint8_t timing;
        bool is_host_thread; /* as opposed to one of zstd's workers */
    } zstd;
};

_Static_assert(sizeof(struct ct_thread) <= 240, "with the stack's and the resolver's, 256 bytes");

#pragma GCC visibility push(hidden)
extern CT_THREAD_LOCAL struct ct_thread ct_own_thread;
extern uintptr_t ct_thread_shift; /* in a guest, the distance to the other copy's */
#pragma GCC visibility pop

/* Known only to the files that are compiled for each way of linking. */
#ifdef CT_SHARED
#define CT_IN_SHARED_LIBRARY true
#else
#define CT_IN_SHARED_LIBRARY false
#endif

static CT_INLINE struct ct_thread *ct_thread(void)
{
    return CT_IN_SHARED_LIBRARY ? &ct_own_thread
                                : (struct ct_thread *)((uintptr_t)&ct_own_thread + ct_thread_shift);
}

_Static_assert(CT_CODEC_ROWS *CT_DIRECTIONS <= 32, "a bit for each");

static CT_INLINE uint32_t ct_fast_path_bit(unsigned codec, unsigned direction)
{
    return UINT32_C(1) << (ct_codec_row(codec) * CT_DIRECTIONS + direction);
}

/* Never 0. Now and then two contexts share one, and a call is wrongly taken for a first one. */
static CT_INLINE uint32_t ct_context_hint(const void *context)
{
    return ((uint32_t)((uintptr_t)context >> 3) & CT_HINT_MASK) | 1;
}

/* Whether a small call is too short to time. Its `expected_ns` is far below 2^32. */
static CT_INLINE bool ct_may_go_untimed(const struct ct_thread *thread, uint64_t expected_ns)
{
    return (uint32_t)expected_ns < thread->untimed_limit_ns;
}

/* What a call that is decided on entry takes from the countdown, in any mode. */
static CT_INLINE uint32_t ct_small_cost(const struct ct_thread *thread, uint64_t expected_ns)
{
    return thread->small_cost + (uint32_t)expected_ns * thread->cost_of_ns;
}

/* Until `callback_stack_pointer` is cleared, deeper calls are not counted. */
static inline void ct_begin_callback(struct ct_thread *thread, uintptr_t stack_pointer)
{
    thread->fast_path = 0;
    thread->callback_stack_pointer = stack_pointer;
}

void ct_thread_refresh(struct ct_thread *thread, struct ct_profile *profile, uint32_t epoch);

/* The calling thread, with its copy of the options brought up to date. */
static inline struct ct_thread *ct_refreshed_thread(struct ct_profile *profile)
{
    struct ct_thread *thread = ct_thread();
    uint32_t epoch = (uint32_t)atomic_load_explicit(&profile->header->epoch, memory_order_acquire);
    if (CT_UNLIKELY(thread->epoch != epoch || thread->latest_epoch != &profile->header->epoch))
        ct_thread_refresh(thread, profile, epoch);
    return thread;
}

/* Finds the thread again, which is cheaper than saving its address across the codec's call. */
static CT_INLINE struct ct_thread *ct_own_thread_anew(void)
{
#if defined(__x86_64__)
    struct ct_thread *thread;
    __asm__ volatile("movq %%fs:0, %0\n\taddq ct_own_thread@gottpoff(%%rip), %0"
                     : "=r"(thread)
                     :
                     : "cc");
    return thread;
#else
    return &ct_own_thread;
#endif
}

#endif
