/*
 * The state of the process and of each thread.
 *
 * A program that links libcomptrace.a may also be run under the preload. The linked copy is then a
 * guest: it uses the preloaded copy's state, so there is one profile and each sees the other's
 * calls. That is why both structs are reached through a pointer.
 */
#ifndef CT_PROCESS_STATE_H
#define CT_PROCESS_STATE_H

#include <pthread.h>
#include <sys/types.h>

#include "config/options.h"
#include "loader/object.h"
#include "profile/call_buffer.h"
#include "profile/profile.h"
#include "profile/sites.h"
#include "sampler/sampler.h"

struct ct_settings {
    int32_t level;
    uint8_t window_log, flags;
    uint16_t workers;
};

#define CT_UNKNOWN_SETTINGS ((struct ct_settings){ .level = COMPTRACE_LEVEL_UNKNOWN })

struct ct_call_kind {
    uint8_t codec, direction, layer;
    bool needs_no_hooks; /* a whole frame that is not sampled */
};

/*
 * The thread's innermost counted call. It is kept here and never points into a stack, because a
 * longjmp or an exception may leave it behind.
 */
struct ct_active {
    uintptr_t frame; /* 0 if there is none */
    const void *function, *context, *output;
    const void *first_inner_function;
    struct ct_call_kind kind;
    struct ct_settings learned; /* from the codec's hooks */
};

struct ct_new_context {
    const void *context;
    uint64_t setup_ns;
};

struct ct_thread {
    const struct ct_profile *profile; /* with `epoch`, what this paragraph was derived from */
    uint64_t epoch;
    const ct_word *latest_epoch;
    struct ct_stripe *stripe;
    uint32_t quick; /* the codecs and directions whose small calls may take the quick path */
    uint64_t small_cost, cost_of_byte;
    uint64_t codecs, warmup; /* `warmup` drops to 0 once it is over */
    bool enabled;
    uint8_t mode, unwinder;
    uint16_t depth;
    struct ct_sampler sampler;

    struct ct_active active;
    struct ct_range codec_code[CT_CODEC_ROWS]; /* where the last nested call came from */
    uintptr_t reporting_frame;                 /* calls below it are made by a callback */
    struct ct_new_context newest[CT_DIRECTIONS];

    struct {
        const void *context; /* of the frame that was begun outside any wrapper */
        uint64_t start_ns;
        const void *cheap_context; /* whose last frame had a low level and no dictionary */
        bool is_host_thread;       /* as opposed to one of zstd's workers */
    } zstd;

    uint32_t number; /* in a recording, from 1 */
    size_t labels_size;
    char labels[COMPTRACE_LABEL_BYTES];
};

typedef const ct_word *_Atomic ct_gate;

struct ct_process {
    struct ct_profile *_Atomic profile; /* NULL if there was no memory for one */
    _Atomic comptrace_callback callback;
    atomic_bool saw_call;
    atomic_int zstd_threaded_frames;
    bool preloaded, forked;
    pid_t pid;
    ct_word forks;
    ct_word cpu_ns_at_reset;
    char program[CT_PROGRAM_SIZE];
    struct ct_call_buffer call_buffer; /* its header is NULL unless we are being recorded */
    ct_gate *gate;                     /* the owner's ct_enabled */
    pthread_mutex_t config_lock; /* for comptrace_ctl and the exit; never taken by a wrapper */
    struct ct_config config;
};

#pragma GCC visibility push(hidden)
extern struct ct_process *ct_process;
extern CT_THREAD_LOCAL struct ct_thread ct_own_thread;
extern uintptr_t ct_thread_shift; /* in a guest, the distance to the other copy's */
/*
 * Points at the `enabled` flag. Until start-up it points at a 1, so that a first call starts us.
 * In a guest it stays so, since nobody would tell it when the profile is replaced.
 */
extern ct_gate ct_enabled;
extern const ct_word ct_always_on;
extern struct ct_range ct_own_code; /* of the whole file that this copy is part of */
/* Whether the archive is linked into a plugin. */
extern bool ct_may_be_unloaded;
/* Whether this copy is libcomptrace.so. */
extern const bool ct_is_shared_library;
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

static CT_INLINE uint32_t ct_quick_bit(unsigned codec, unsigned direction)
{
    return UINT32_C(1) << (ct_codec_row(codec) * CT_DIRECTIONS + direction);
}

/* What a call that is decided on entry takes from the countdown, in any mode. */
static CT_INLINE uint64_t ct_small_cost(const struct ct_thread *thread, uint64_t size)
{
    return thread->small_cost + size * thread->cost_of_byte;
}

static inline bool ct_is_enabled(const struct ct_profile *profile)
{
    return profile && CT_LOAD(profile->header->options[CT_ENABLED]);
}

/* The quick test, which may say false when we are off after all. */
static CT_INLINE bool ct_is_off(void)
{
    const ct_word *flag = atomic_load_explicit(&ct_enabled, memory_order_acquire);
#if defined(__x86_64__)
    bool is_zero; /* compilers will not fold an atomic load into the comparison */
    __asm__ volatile("cmpq $0, %1" : "=@ccz"(is_zero) : "m"(*(const uint64_t *)flag));
    return is_zero;
#else
    return !CT_LOAD(*flag);
#endif
}

/* Read anew, since keeping the thread's address across a call costs more than that. */
static CT_INLINE struct ct_stripe *ct_stripe_afresh(void)
{
#if defined(__x86_64__) && defined(CT_SHARED)
    struct ct_stripe *stripe;
    __asm__ volatile("movq ct_own_thread@gottpoff(%%rip), %0\n\tmovq %%fs:%c1(%0), %0"
                     : "=r"(stripe)
                     : "i"(offsetof(struct ct_thread, stripe))
                     : "memory");
    return stripe;
#else
    return ct_thread()->stripe;
#endif
}

#endif
