#include "call/sample.h"

#include <errno.h>
#include <string.h>

#include "base/cache.h"
#include "base/clock.h"
#include "call/callbacks.h"
#include "call/recording.h"
#include "call/waste.h"
#include "loader/object_path.h"
#include "profile/modules.h"
#include "profile/ring.h"

enum { MODULE_SLOTS = 1024, KNOWN_SITE_SLOTS = 4096 };

static unsigned module_number(struct ct_profile *profile, const struct ct_object *object)
{
    CT_TABLE static struct ct_cache_slot numbers[MODULE_SLOTS];
    bool certain;
    const char *file = object->map->l_name; /* a copy of a file has the same fingerprint */
    uint64_t key =
        ct_hash(file, strlen(file), ct_object_fingerprint(object, &certain) + (uintptr_t)profile);
    uint64_t number_plus_one = ct_cache_get(numbers, MODULE_SLOTS, key);
    if (!number_plus_one) {
        struct ct_module_name name = { .build_id = (const uint8_t *)"" };
        name.path = ct_object_path(object, &name.directory);
        name.build_id_size = ct_object_build_id(object, &name.build_id);
        number_plus_one = ct_modules_add(profile, &name) + UINT64_C(1);
        ct_cache_put(numbers, MODULE_SLOTS, key, number_plus_one);
    }
    return (unsigned)(number_plus_one - 1);
}

/* Turns addresses into modules and offsets, in place, to spare the stack a second array. */
static CT_NOINLINE void locate_frames(struct ct_profile *profile, const struct ct_stack *stack)
{
    struct ct_object object = { 0 };
    unsigned module = CT_NO_MODULE;
    for (size_t i = 0; i < stack->depth; i++) {
        uintptr_t address = (uintptr_t)stack->frames[i];
        if (!ct_range_holds(object.range, address - 1)) {
            object = (struct ct_object){ 0 };
            module =
                ct_object_at(address - 1, &object) ? module_number(profile, &object) : CT_NO_MODULE;
        }
        bool known = module != CT_NO_MODULE && object.map;
        uint64_t frame = ct_frame_pack(module, known ? address - object.map->l_addr : 0);
        memcpy(&stack->frames[i], &frame, sizeof frame);
    }
}

/* Where no frame can be unloaded, the addresses themselves tell the site. */
static uint64_t add_to_site(const struct ct_call *call, const struct ct_stack *stack,
                            uint32_t flags, const struct ct_sample_waste *waste, double weight)
{
    CT_TABLE static struct ct_cache_slot known_sites[KNOWN_SITE_SLOTS];
    const struct ct_thread *thread = ct_thread();
    struct ct_profile *profile = call->measurement.profile;
    const struct ct_site_key key = {
        .head = { .codec = call->measurement.codec,
                  .direction = call->measurement.direction,
                  .window_log = call->settings.window_log,
                  .unwinder = ct_unwinder_to_stored(stack->unwinder),
                  .level = call->settings.level,
                  .flags = (uint8_t)(flags & ~(uint32_t)COMPTRACE_FAILED),
                  .program_size = (uint8_t)strlen(ct_process->program),
                  .workers = call->settings.workers,
                  .labels_size = (uint16_t)thread->labels_size,
                  .depth = (uint16_t)stack->depth },
        .program = ct_process->program,
        .labels = thread->labels,
        .frames = (const uint64_t *)stack->frames,
    };
    uint64_t fingerprint = 0, id = 0;
    if (stack->is_permanent) {
        fingerprint = ct_hash(&key.head, sizeof key.head, (uintptr_t)profile);
        if (thread->labels_size)
            fingerprint = ct_hash(thread->labels, thread->labels_size, fingerprint);
        fingerprint = ct_hash(stack->frames, stack->depth * sizeof *stack->frames, fingerprint);
        id = ct_cache_get(known_sites, KNOWN_SITE_SLOTS, fingerprint);
    }
    if (id && ct_sites_add_to(profile, id, &key.head, &call->figures, waste, weight))
        return id;
    locate_frames(profile, stack);
    id = ct_sites_add(profile, &key, &call->figures, waste, weight);
    if (id && stack->is_permanent)
        ct_cache_put(known_sites, KNOWN_SITE_SLOTS, fingerprint, id);
    return id;
}

static CT_HOT CT_NOINLINE void store(const struct ct_call *call, const struct ct_stack *stack,
                                     const char codec[CT_CODEC_NAME_SIZE], uint32_t flags,
                                     const struct ct_sample_waste *waste, double weight)
{
    struct comptrace_record record = {
        .unix_ns = ct_unix_ns(),
        .site_id = add_to_site(call, stack, flags, waste, weight),
        .uncompressed_bytes = call->figures.uncompressed,
        .compressed_bytes = call->figures.compressed,
        .time_ns = call->figures.time_ns,
        .weight = weight,
        .pid = (uint32_t)ct_process->pid,
        .direction = call->measurement.direction,
        .flags = flags,
        .level = call->settings.level,
        .window_log = call->settings.window_log,
        .workers = call->settings.workers,
    };
    memcpy(record.codec, codec, sizeof record.codec);
    ct_ring_add(call->measurement.profile, &record);
    if (ct_process->call_buffer.header && !(flags & COMPTRACE_WORKER))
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
    uint32_t flags = call->settings.flags | (stack.cut ? COMPTRACE_STACK_CUT : 0U) |
                     (call->figures.failed ? COMPTRACE_FAILED : 0U);
    ct_run_callbacks(call, &stack, codec, flags, weight);
    store(call, &stack, codec, flags, &waste, weight);
    errno = saved_errno;
}
