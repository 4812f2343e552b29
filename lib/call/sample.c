#include "call/sample.h"

#include <errno.h>
#include <string.h>

#include "base/cache.h"
#include "base/clock.h"
#include "call/callbacks.h"
#include "call/recording.h"
#include "call/site_stack.h"
#include "call/stream_table.h"
#include "call/waste.h"
#include "process/seccomp.h"
#include "process/task_labels.h"
#include "profile/modules.h"
#include "profile/ring.h"
#include "stack/libunwind.h"

enum {
    KNOWN_SITE_SLOTS = 4096,
    /* A site's first samples, and then one in so many, renew its modules' rank and its links. */
    RENEWAL_PERIOD = 16
};

static uint32_t flags_of(const struct ct_call *call, const struct ct_stack *stack)
{
    return call->settings.flags | (stack->cut ? COMPTRACE_STACK_CUT : 0U) |
           (call->figures.failed ? COMPTRACE_FAILED : 0U) |
           (call->measurement.watch.is_cpu_unknown ? COMPTRACE_CPU_UNKNOWN : 0U);
}

/* The host's, with the thread's name and the process id if they are wanted. */
static CT_INLINE const struct ct_labels *labels_of_site(struct ct_profile *profile,
                                                        struct ct_labels *buffer)
{
    const struct ct_labels *labels = ct_thread_labels();
    unsigned wanted = CT_LOAD(ct_process->task_labels);
    if (CT_LIKELY(!wanted))
        return labels;
    *buffer = *labels;
    bool lacks_pid = wanted & CT_LABEL_PROCESS && !ct_add_pid_label(buffer);
    if ((wanted & CT_LABEL_THREAD && !ct_add_thread_label(buffer)) || lacks_pid)
        ct_profile_note(profile, CT_ANY_CODEC, CT_NOTE_THREAD_UNNAMED);
    return buffer;
}

/* Unless `*is_located` is set, its frames are still addresses. */
static CT_INLINE struct ct_site_key key_of(const struct ct_call *call, struct ct_stack *stack,
                                           struct ct_labels *buffer, bool *is_located)
{
    const struct ct_labels *labels = labels_of_site(call->measurement.profile, buffer);
    uint64_t modules_hash = 0;
    *is_located = ct_locate_with_language(call->measurement.profile, stack, &modules_hash);
    return (struct ct_site_key){
        .head = { .codec = call->measurement.codec,
                  .direction = call->measurement.direction,
                  .window_log = call->settings.window_log,
                  .unwinder = (uint8_t)stack->unwinder,
                  .level = call->settings.level,
                  .flags = (uint16_t)(flags_of(call, stack) & ~(uint32_t)COMPTRACE_FAILED),
                  .program_size = (uint8_t)strlen(ct_process->program),
                  .workers = call->settings.workers,
                  .labels_size = (uint16_t)labels->size,
                  .depth = (uint16_t)stack->depth,
                  .modules_hash = modules_hash },
        .program = ct_process->program,
        .labels = labels->bytes,
        .frames = (const uint64_t *)stack->frames,
    };
}

static bool is_due_for_renewal(struct ct_site_status site)
{
    return site.samples < RENEWAL_PERIOD || site.samples % RENEWAL_PERIOD == 0;
}

/* Where no frame can be unloaded, the addresses themselves tell the site. */
static struct ct_site_status add_to_site(const struct ct_call *call, struct ct_stack *stack,
                                         const struct ct_weighted_sample *sample)
{
    CT_TABLE static struct ct_cache_slot known_sites[KNOWN_SITE_SLOTS];
    struct ct_profile *profile = call->measurement.profile;
    struct ct_labels labels;
    bool is_located;
    struct ct_site_key key = key_of(call, stack, &labels, &is_located);
    struct ct_site_status site = { 0 };
    uint64_t fingerprint = 0;
    if (stack->is_permanent) {
        fingerprint = ct_hash(&key.head, sizeof key.head, (uintptr_t)profile);
        if (key.head.labels_size)
            fingerprint = ct_hash(key.labels, key.head.labels_size, fingerprint);
        fingerprint = ct_hash(stack->frames, stack->depth * sizeof *stack->frames, fingerprint);
        uint64_t id = ct_cache_get(known_sites, KNOWN_SITE_SLOTS, fingerprint);
        if (id)
            site = ct_sites_add_to(profile, id, sample);
    }
    if (site.id && !is_due_for_renewal(site))
        return site;
    /* After a module's eviction this is another site than the one that was known. */
    if (!is_located)
        ct_locate_frames(profile, stack, &key.head);
    if (!site.id)
        site = ct_sites_add(profile, &key, sample);
    ct_modules_keep(profile, key.frames, stack->depth, site.cost);
    if (stack->is_permanent)
        ct_cache_put(known_sites, KNOWN_SITE_SLOTS, fingerprint, ct_site_id(&key));
    return site;
}

/* Two samples seldom meet on one stream, so some sampled streams are followed to their end. */
static void link_on_stream(const struct ct_call *call, struct ct_site_status site)
{
    const struct ct_stream_link *link = &call->link;
    if (site.id && link->earlier_site && link->earlier_site != site.id)
        ct_sites_link(call->measurement.profile, link->earlier_site, site.id);
    if (site.id && link->open_stream) {
        CT_STORE(link->open_stream->last_site, site.id);
        if (is_due_for_renewal(site))
            CT_STORE(link->open_stream->is_followed, true);
    }
}

static CT_HOT CT_NOINLINE void store(const struct ct_call *call, struct ct_stack *stack,
                                     const char codec[CT_CODEC_NAME_SIZE],
                                     const struct ct_sample_waste *waste, double weight)
{
    const struct ct_sampler *sampler = &ct_thread()->sampler;
    uint64_t period = sampler->by_cost ? sampler->period : 0;
    bool is_call = !(call->settings.flags & COMPTRACE_WORKER);
    struct ct_site_status site =
        add_to_site(call, stack,
                    &(struct ct_weighted_sample){ &call->figures, waste, weight, is_call, period });
    link_on_stream(call, site);
    struct comptrace_record record = {
        .unix_ns = ct_unix_ns(),
        .site_id = site.id,
        .uncompressed_bytes = call->figures.uncompressed,
        .compressed_bytes = call->figures.compressed,
        .time_ns = call->figures.time.elapsed_ns,
        .weight = weight,
        .pid = (uint32_t)ct_process->pid,
        .direction = call->measurement.direction,
        .flags = flags_of(call, stack),
        .level = call->settings.level,
        .window_log = call->settings.window_log,
        .workers = call->settings.workers,
        .cpu_ns = call->figures.time.cpu_ns,
    };
    memcpy(record.codec, codec, sizeof record.codec);
    ct_ring_add(call->measurement.profile, &record);
    if (ct_process->call_buffer.header && is_call)
        ct_recording_add(call, &record);
}

CT_HOT void ct_record_sample(const struct ct_call *call, double weight)
{
    int saved_errno = errno;
    /* First: the host's callback may reuse the call's buffers. */
    struct ct_sample_waste waste;
    ct_detect_waste(call, &waste);
    size_t depth_limit = ct_thread()->depth;
    void *frames[depth_limit + CT_OWN_FRAMES];
    struct ct_stack stack = { .frames = frames };
    ct_capture_stack(&stack, depth_limit, call->origin.caller);

    char codec[CT_CODEC_NAME_SIZE];
    ct_profile_codec_name(call->measurement.profile, call->measurement.codec, codec);
    uint32_t flags = flags_of(call, &stack);
    if (CT_UNLIKELY(flags & COMPTRACE_CPU_UNKNOWN) && CT_LOAD(ct_process->clock) == CT_CLOCK_AUTO &&
        !ct_may_read_cpu_clock())
        ct_profile_note(call->measurement.profile, call->measurement.codec, CT_NOTE_SECCOMP);
    if (CT_UNLIKELY(ct_libunwind_is_unfit()))
        ct_profile_note(call->measurement.profile, call->measurement.codec, CT_NOTE_UNWINDER_UNFIT);
    ct_run_callbacks(call, &stack, codec, flags, weight);
    store(call, &stack, codec, &waste, weight);
    errno = saved_errno;
}

void ct_link_site(const struct ct_call *call)
{
    int saved_errno = errno;
    size_t depth_limit = ct_thread()->depth;
    void *frames[depth_limit + CT_OWN_FRAMES];
    struct ct_stack stack = { .frames = frames };
    ct_capture_stack(&stack, depth_limit, call->origin.caller);
    struct ct_labels labels;
    bool is_located;
    struct ct_site_key key = key_of(call, &stack, &labels, &is_located);
    if (!is_located)
        ct_locate_frames(call->measurement.profile, &stack, &key.head);
    uint64_t id = ct_site_id(&key);
    if (id != call->link.earlier_site)
        ct_sites_link(call->measurement.profile, call->link.earlier_site, id);
    errno = saved_errno;
}
