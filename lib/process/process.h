/*
 * The state of the process.
 *
 * A program that links libcomptrace.a may also be run under the preload. The linked copy is then a
 * guest: it uses the preloaded copy's state, so there is one profile and each sees the other's
 * calls. That is why the state is reached through a pointer.
 */
#ifndef CT_PROCESS_PROCESS_H
#define CT_PROCESS_PROCESS_H

#include <pthread.h>
#include <sys/rseq.h>
#include <sys/types.h>

#include "config/attach_request.h"
#include "loader/object.h"
#include "profile/call_buffer.h"
#include "profile/profile.h"
#include "profile/sites.h"

/* The `enabled` flag lives in the profile, which can be replaced, so wrappers go through this. */
typedef const ct_word *_Atomic ct_flag_pointer;

/* See cpu_totals.h. They stay NULL without rseq, and in a guest. */
struct ct_cpu_totals {
    ptrdiff_t rseq_offset;
    struct ct_totals *_Atomic first[CT_CODEC_ROWS][CT_DIRECTIONS];
};

enum { CT_WORKER_LIMIT = 1024 };

/* See workers.h. */
struct ct_worker {
    _Atomic uintptr_t context; /* 0 while the entry is free */
    _Atomic clockid_t clock;
    ct_word cpu_ns, collected_ns;
};

enum ct_task_label { CT_LABEL_THREAD = 1, CT_LABEL_PROCESS = 2 };

struct ct_process {
    /* The command reads these three: see struct ct_process_head. */
    struct ct_profile *_Atomic profile; /* NULL if there was no memory for one */
    ct_attach_function *attach;
    ct_flag_pointer lease; /* see attachment.h */
    _Atomic comptrace_callback callback;
    struct {
        const struct ct_profile *profile; /* NULL unless we were on before the host's code ran */
        uint32_t epoch;
    } on_from_start;
    atomic_bool saw_call;
    ct_word codecs_left_to_host; /* see api/custom.c */
    atomic_int zstd_threaded_frames;
    _Atomic uint8_t clock;                         /* an enum ct_clock_choice */
    _Atomic uint8_t languages;                     /* a bit for each enum ct_language */
    _Atomic uint8_t task_labels;                   /* a set of enum ct_task_label */
    bool may_have_unseen_filter, sees_new_filters; /* these and the next two: see seccomp.h */
    atomic_int installed_filters, optional_calls;
    atomic_size_t workers_used; /* the entries from here on have never been taken */
    bool preloaded, forked;
    pid_t pid;
    uint64_t start_unix_ns; /* of the library in this program */
    uint64_t pid_unix_ns;   /* the same, or of the fork that gave it its pid */
    ct_word forks;
    ct_word cpu_ns_at_reset;
    char program[CT_PROGRAM_SIZE];
    struct ct_call_buffer call_buffer; /* its header is NULL unless we are being recorded */
    ct_flag_pointer *enabled;          /* ct_enabled of the copy that is no guest */
    struct ct_cpu_totals *cpu_totals;  /* its ct_own_cpu_totals, if it has rseq */
    struct ct_labels *(*label_record)(bool take); /* see label_store.h */
    pthread_mutex_t config_lock; /* for comptrace_ctl and the exit; never taken by a wrapper */
    struct ct_config config;
    struct ct_worker workers[CT_WORKER_LIMIT];
};

#pragma GCC visibility push(hidden)
extern struct ct_process ct_own_process;
extern struct ct_process *ct_process; /* in a guest, the other copy's */
/*
 * Until start-up this points at ct_always_on, so that a first call starts us. In a guest it stays
 * so, since nobody would tell a guest when the profile is replaced.
 */
extern ct_flag_pointer ct_enabled;
extern const ct_word ct_always_on;
extern struct ct_cpu_totals ct_own_cpu_totals;
extern struct ct_range ct_own_code; /* of the whole file that this copy is part of */
/* Whether the archive is linked into a plugin. */
extern bool ct_may_be_unloaded;
/* Whether this copy is one of the two shared libraries, and whether it is libcomptrace-patch.so. */
extern const bool ct_is_shared_library, ct_patches_by_default;
#pragma GCC visibility pop

/* glibc has them from 2.35. */
#pragma weak __rseq_size
#pragma weak __rseq_offset

/* NULL without rseq, and in a plugin, whose mark the kernel might read after it is unloaded. */
static inline volatile struct rseq *ct_rseq_area(void)
{
    return &__rseq_size && __rseq_size && !ct_may_be_unloaded
               ? (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset)
               : NULL;
}

/* True too in a process that needs none. */
static inline bool ct_lease_is_held(void)
{
    const ct_word *lease = CT_LOAD(ct_process->lease);
    return CT_LIKELY(!lease) || CT_LOAD(*lease);
}

static inline bool ct_is_enabled(const struct ct_profile *profile)
{
    return profile && CT_LOAD(profile->header->options[CT_ENABLED]) && ct_lease_is_held();
}

/* The fast path's test. It may say false while we are off, as before start-up. */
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

/* Puts in force those options of the configuration that are the process's own. */
void ct_apply_own_options(void);

/* Loads libunwind if the profile's options may call for it. Never from a wrapper. */
void ct_load_unwinder(const struct ct_profile *profile);

/* Has all calls from now on counted in the profile, and returns the one before it. */
struct ct_profile *ct_publish_profile(struct ct_profile *profile);

/*
 * Makes a new profile from the process's configuration, and switches all threads to it. The old
 * one stays mapped, for they may still be writing. Returns 0, or -errno and sets `*cause`.
 */
int ct_replace_profile(const char **cause);

#endif
