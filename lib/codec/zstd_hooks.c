/*
 * zstd's four trace hooks. Inside a wrapper they only add detail. On their own they report whole
 * frames, which is how a zstd that is built into a program, or called through dlsym, is seen.
 *
 * zstd often skips `end`, and may pass it an uninitialised token, so a token is only ever compared.
 */
#include "codec/zstd_hooks.h"

#include "base/cache.h"
#include "call/earlier_call.h"
#include "call/full_path.h"
#include "call/stream.h"
#include "codec/resolve.h"
#include "codec/zstd_context.h"
#include "loader/identify.h"

typedef unsigned long long token;
typedef token begin_hook(const void *context);
typedef void end_hook(token value, const struct ct_zstd_trace *trace);

/* Weak, so that a program that links the archive may define its own. */
#define HOOK CT_EXPORT __attribute__((weak))
HOOK begin_hook ZSTD_trace_compress_begin, ZSTD_trace_decompress_begin;
HOOK end_hook ZSTD_trace_compress_end, ZSTD_trace_decompress_end;

/* Any other token is from a host's hook that we passed the call on to, or is noise. */
#define OUR_TOKEN UINT64_C(0x636f6d7074726100)
enum { BEGUN_IN_WRAPPER = 1, THREADED = 2, TOKEN_BITS = 3 };

#define HOOK_SYMBOL(suffix)                                                                        \
    {                                                                                              \
        .name = "ZSTD_trace_" suffix                                                               \
    }
static struct ct_symbol host_begin[CT_DIRECTIONS] = { HOOK_SYMBOL("compress_begin"),
                                                      HOOK_SYMBOL("decompress_begin") };
static struct ct_symbol host_end[CT_DIRECTIONS] = { HOOK_SYMBOL("compress_end"),
                                                    HOOK_SYMBOL("decompress_end") };

/* Code that was loaded with the program, if the host has no `begin` hook for it. Set only once. */
CT_HOT_DATA static struct {
    _Atomic uintptr_t start, size;
    _Atomic uintptr_t usual; /* the first caller in it, which is most often the only one */
} hookless[CT_DIRECTIONS];

/* The same for plugins: single callers, until the next one is loaded. */
enum { PLUGIN_CALLERS = 16, CALLER_SPACING_BITS = 4, PAGE_BITS = 12 };
static _Atomic uintptr_t hookless_in_plugins[PLUGIN_CALLERS];

static CT_INLINE _Atomic uintptr_t *place_in_plugins(uintptr_t caller)
{
    return &hookless_in_plugins[(caller >> CALLER_SPACING_BITS ^ caller >> PAGE_BITS) %
                                PLUGIN_CALLERS];
}

void ct_zstd_hooks_notice_plugin(void)
{
    for (size_t i = 0; i < PLUGIN_CALLERS; i++)
        CT_STORE(hookless_in_plugins[i], 0);
}

static CT_INLINE bool is_hookless(enum comptrace_direction direction, uintptr_t caller)
{
    /* Until `size` is set, nothing is inside. */
    uintptr_t size = atomic_load_explicit(&hookless[direction].size, memory_order_acquire);
    return CT_LIKELY(caller - CT_LOAD(hookless[direction].start) < size) ||
           CT_LOAD(*place_in_plugins(caller)) == caller;
}

/* Whether a hook's caller was loaded with the program. Code that came later never becomes so. */
static bool is_permanent(uintptr_t caller)
{
    enum { SLOTS = 64, PERMANENT = 1, UNLOADABLE = 2 };
    static struct ct_cache_slot callers[SLOTS];
    uint64_t key = ct_mix(caller), kind = ct_cache_get(callers, SLOTS, key);
    struct ct_object object;
    if (!kind && ct_object_at(caller, &object)) {
        kind = ct_is_permanent(object.map) ? PERMANENT : UNLOADABLE;
        ct_cache_put(callers, SLOTS, key, kind);
    }
    return kind == PERMANENT;
}

static uintptr_t host_hook(struct ct_symbol *symbol, enum comptrace_direction direction,
                           uintptr_t caller)
{
    if (CT_LIKELY(atomic_load(&symbol->searched) &&
                  (is_hookless(direction, caller) || CT_LOAD(symbol->global))))
        return CT_LOAD(symbol->global);
    bool permanent = is_permanent(caller);
    uintptr_t hook = permanent && atomic_load(&symbol->searched) ? CT_LOAD(symbol->global)
                                                                 : ct_resolve_hook(symbol, caller);
    uintptr_t none = 0;
    struct ct_object object;
    bool is_none = !hook && symbol == &host_begin[direction];
    if (is_none && !permanent && ct_is_told_of_plugins())
        CT_STORE(*place_in_plugins(caller), caller);
    if (is_none && permanent && !CT_LOAD(hookless[direction].start) &&
        ct_object_at(caller, &object) &&
        atomic_compare_exchange_strong(&hookless[direction].start, &none, object.range.start)) {
        atomic_store(&hookless[direction].size, object.range.size);
        CT_STORE(hookless[direction].usual, caller);
    }
    return hook;
}

/* The counted call that this hook is part of. A call without a context gets the first it meets. */
static struct ct_active_call *enclosing_call(const void *context, uintptr_t stack_pointer)
{
    struct ct_active_call *active = &ct_thread()->active;
    if (stack_pointer >= active->stack_pointer)
        return NULL;
    if (!active->context)
        active->context = context;
    return active->context == context ? active : NULL;
}

static token begin_frame(enum comptrace_direction direction, const void *context,
                         uintptr_t stack_pointer)
{
    if (ct_is_off() || !ct_counting_profile(CT_ZSTD, stack_pointer))
        return 0;
    token value = OUR_TOKEN;
    if (direction == COMPTRACE_COMPRESS && ct_zstd_wants_workers(context)) {
        CT_ADD(ct_process->zstd_threaded_frames, 1);
        value |= THREADED;
    }
    /* The last frame of this context may have been abandoned by a reset. */
    if (direction == COMPTRACE_COMPRESS)
        ct_stream_restart(ct_stream_find(CT_ZSTD, context));
    struct ct_thread *thread = ct_thread();
    if (enclosing_call(context, stack_pointer)) {
        if (thread->zstd.context == context)
            thread->zstd.context = NULL;
        return value | BEGUN_IN_WRAPPER;
    }
    thread->zstd.is_host_thread |= (value & THREADED) || !CT_LOAD(ct_process->zstd_threaded_frames);
    enum ct_timing timing = value & THREADED              ? CT_TIME_WAITING
                            : thread->zstd.is_host_thread ? CT_TIME_USUAL
                                                          : CT_TIME_CAREFUL;
    struct ct_stopwatch watch;
    ct_stopwatch_start(&thread->clock, &watch, timing, 0);
    thread->zstd.start_ns = watch.start_ns;
    thread->zstd.timing = watch.timing;
    thread->zstd.context = context;
    return value;
}

static void report_frame(enum comptrace_direction direction, const struct ct_zstd_trace *trace,
                         const void *context, struct ct_profile *profile, uintptr_t caller)
{
    struct ct_thread *thread = ct_thread();
    enum ct_zstd_producer producer = direction == COMPTRACE_COMPRESS ? ct_zstd_producer(trace)
                                     : trace->streaming              ? CT_ZSTD_STREAM
                                                                     : CT_ZSTD_ONE_CALL;
    if (producer == CT_ZSTD_JOB_OR_RAW && !thread->zstd.is_host_thread &&
        CT_LOAD(ct_process->zstd_threaded_frames) > 0)
        producer = CT_ZSTD_JOB;
    else if (producer == CT_ZSTD_JOB_OR_RAW)
        producer = trace->dictionary_size ? CT_ZSTD_ONE_CALL : CT_ZSTD_STREAM;

    /* Between the calls of a stream the host does its own work, which is not zstd's time. */
    bool timed = producer != CT_ZSTD_STREAM && thread->zstd.context == context;
    if (thread->zstd.context == context)
        thread->zstd.context = NULL;
    struct ct_stopwatch watch = ct_stopwatch_rebuild(
        &thread->clock, timed ? thread->zstd.start_ns : 0, thread->zstd.timing);
    struct ct_call call = { .origin.caller = caller, .settings = ct_zstd_trace_settings(trace) };
    ct_profile_add_version(profile, CT_ZSTD, trace->version);
    if (producer == CT_ZSTD_JOB) {
        call.settings.flags = 0; /* a job's dictionary is the previous job's input */
        if (timed)
            ct_sample_worker(&call, profile, CT_ZSTD, &watch);
        return;
    }
    struct ct_duration time = ct_stopwatch_stop(&thread->clock, &watch);
    thread->zstd.is_host_thread = true;
    /* The archive cannot tell whether the linker has wrapped the call. */
    if (CT_IN_SHARED_LIBRARY && thread->may_be_in_earlier_call && !thread->active.stack_pointer &&
        ct_is_in_earlier_call((struct ct_call_origin){ .caller = caller, .real = caller }, CT_ZSTD))
        return;
    call.settings.flags |= COMPTRACE_WHOLE_FRAME | (timed ? 0 : COMPTRACE_TIME_UNKNOWN);
    bool compresses = direction == COMPTRACE_COMPRESS;
    struct ct_outcome outcome = {
        .input.size = compresses ? trace->uncompressed_size : trace->compressed_size,
        .output.size = compresses ? trace->compressed_size : trace->uncompressed_size
    };
    if (!ct_begin(&call.measurement, CT_ZSTD, direction, CT_STACK_POINTER()))
        return;
    call.measurement.watch.is_cpu_unknown = watch.is_cpu_unknown;
    ct_describe_frame(&call, &outcome, time);
    if (ct_end(&call))
        ct_sample(&call);
}

/* A shared zstd that is bound to a plugin's hooks also serves other plugins, with other copies. */
static bool may_report_for(uintptr_t caller)
{
    return !ct_may_be_unloaded || ct_range_holds(ct_own_code, caller);
}

static void end_frame(enum comptrace_direction direction, unsigned bits,
                      const struct ct_zstd_trace *trace, uintptr_t caller)
{
    uintptr_t stack_pointer = CT_STACK_POINTER();
    struct ct_profile *profile = ct_is_off() ? NULL : ct_counting_profile(CT_ZSTD, stack_pointer);
    if (bits & THREADED && CT_LOAD(ct_process->zstd_threaded_frames) > 0)
        CT_ADD(ct_process->zstd_threaded_frames, -1);
    if (!profile)
        return;
    if (!ct_zstd_trace_is_known(trace->version)) {
        ct_profile_note(profile, CT_ZSTD, CT_NOTE_UNKNOWN_VERSION);
        return;
    }
    const void *context =
        direction == COMPTRACE_COMPRESS ? trace->compress_context : trace->decompress_context;
    struct ct_active_call *active = enclosing_call(context, stack_pointer);
    if (active)
        active->learned = ct_zstd_trace_settings(trace);
    else if (!(bits & BEGUN_IN_WRAPPER) && may_report_for(caller))
        report_frame(direction, trace, context, profile, caller);
}

static CT_NOINLINE token begin_slow_path(const void *context, enum comptrace_direction direction,
                                         uintptr_t caller)
{
    begin_hook *hosts = (begin_hook *)host_hook(&host_begin[direction], direction, caller);
    token theirs = hosts ? hosts(context) : 0;
    token ours = begin_frame(direction, context, CT_STACK_POINTER());
    return theirs ? theirs : ours;
}

/* Returning 0 spares the `end` too. */
static CT_INLINE token begin(enum comptrace_direction direction, const void *context,
                             uintptr_t caller)
{
#if defined(__x86_64__)
    /* Off, and the usual caller: both tests and the result in two instructions. */
    token difference = caller;
    bool is_none;
    __asm__ volatile("xorq %2, %1\n\torq %3, %1"
                     : "=@ccz"(is_none), "+&r"(difference)
                     : "m"(*(const uintptr_t *)&hookless[direction].usual),
                       "m"(*(const uint64_t *)CT_LOAD(ct_enabled)));
    if (CT_LIKELY(is_none))
        return difference;
#endif
    const struct ct_active_call *active = &ct_thread()->active;
    if (CT_LIKELY(is_hookless(direction, caller)) &&
        (ct_is_off() ||
         (active->kind.needs_no_hooks && (!active->context || active->context == context))))
        return 0;
    return begin_slow_path(context, direction, caller);
}

static void end(enum comptrace_direction direction, token value, const struct ct_zstd_trace *trace,
                uintptr_t caller)
{
    bool is_ours = (value & ~(token)TOKEN_BITS) == OUR_TOKEN;
    end_frame(direction, is_ours ? value & TOKEN_BITS : 0, trace, caller);
    end_hook *hosts =
        is_ours ? NULL : (end_hook *)host_hook(&host_end[direction], direction, caller);
    if (hosts)
        hosts(value, trace);
}

token ZSTD_trace_compress_begin(const void *context)
{
    return begin(COMPTRACE_COMPRESS, context, CT_CALLER());
}

token ZSTD_trace_decompress_begin(const void *context)
{
    return begin(COMPTRACE_DECOMPRESS, context, CT_CALLER());
}

void ZSTD_trace_compress_end(token value, const struct ct_zstd_trace *trace)
{
    end(COMPTRACE_COMPRESS, value, trace, CT_CALLER());
}

void ZSTD_trace_decompress_end(token value, const struct ct_zstd_trace *trace)
{
    end(COMPTRACE_DECOMPRESS, value, trace, CT_CALLER());
}
