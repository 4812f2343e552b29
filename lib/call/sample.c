#include "call/sample.h"

#include <errno.h>
#include <string.h>

#include "base/cache.h"
#include "base/clock.h"
#include "call/recording.h"
#include "call/waste.h"
#include "loader/object_path.h"
#include "profile/modules.h"
#include "profile/ring.h"
#include "stack/walk.h"

/* Room for the frames between the unwinder and the host, which are taken off again. */
enum { OWN_FRAMES = 16, MODULE_SLOTS = 1024, KNOWN_SITE_SLOTS = 4096 };

struct stack {
    void **frames;
    size_t depth;
    enum ct_unwinder unwinder;
    bool cut, is_permanent;
};

static CT_HOT enum ct_unwinder walk_by_option(struct ct_backtrace *backtrace)
{
    enum ct_unwinder_choice choice = ct_thread()->unwinder;
    if (choice == CT_USE_NO_UNWINDER)
        return CT_NO_UNWINDER;
    enum ct_walker wanted = choice == CT_USE_LIBGCC ? CT_WALK_LIBGCC : CT_WALK_LIBUNWIND;
    return ct_walk(wanted, backtrace) == CT_WALK_LIBGCC ? CT_LIBGCC : CT_LIBUNWIND;
}

static size_t default_capture_stack(void **frames, size_t capacity)
{
    struct ct_backtrace backtrace = { .frames = frames, .capacity = capacity };
    int saved_errno = errno;
    ct_start();
    walk_by_option(&backtrace);
    errno = saved_errno;
    return backtrace.count;
}

static void default_sample_hook(const struct comptrace_sample *sample)
{
    (void)sample;
}

size_t comptrace_capture_stack(void **frames, size_t capacity)
    __attribute__((alias("default_capture_stack")));
size_t comptrace_hook_capture_stack(void **frames, size_t capacity)
    __attribute__((weak, alias("default_capture_stack")));
void comptrace_hook_sample(const struct comptrace_sample *sample)
    __attribute__((weak, alias("default_sample_hook")));

/* Volatile, or a compiler may decide that an alias equals its target before the linker has run. */
static __typeof__(comptrace_hook_capture_stack) *const volatile stack_hook =
    comptrace_hook_capture_stack;
static __typeof__(comptrace_hook_sample) *const volatile sample_hook = comptrace_hook_sample;

/* Starts the stack at the wrapper's caller, and drops the wrappers that a signal interrupted. */
static void keep_host_frames(struct stack *stack, size_t count, uintptr_t caller)
{
    size_t first = 0;
    while (first < count && (uintptr_t)stack->frames[first] != caller)
        first++;
    if (first == count && stack->unwinder != CT_HOST_UNWINDER) {
        stack->frames[0] = (void *)caller; /* the walk never got that far */
        stack->depth = 1;
        stack->is_permanent = false;
        stack->cut = true;
        return;
    }
    const struct ct_range own = ct_is_shared_library ? ct_own_code : (struct ct_range){ 0 };
    void **frames = stack->frames;
    size_t depth = 0;
    for (size_t i = first < count ? first : 0; i < count; i++)
        if (!ct_range_holds(own, (uintptr_t)frames[i]))
            frames[depth++] = frames[i];
    stack->depth = depth;
}

/* Until `reporting_frame` is cleared, calls from below this frame are not counted. */
static void begin_reporting(struct ct_thread *thread, uintptr_t frame)
{
    thread->quick = 0;
    thread->reporting_frame = frame;
}

static void capture(struct stack *stack, size_t depth_limit, uintptr_t caller)
{
    struct ct_backtrace backtrace = { .frames = stack->frames,
                                      .capacity = depth_limit + OWN_FRAMES };
    if (stack_hook == default_capture_stack) {
        stack->unwinder = walk_by_option(&backtrace);
        if (stack->unwinder == CT_NO_UNWINDER)
            return;
    } else {
        struct ct_thread *thread = ct_thread();
        begin_reporting(thread, CT_STACK_POINTER());
        size_t count = stack_hook(backtrace.frames, backtrace.capacity);
        thread->reporting_frame = 0;
        stack->unwinder = CT_HOST_UNWINDER;
        backtrace.count = CT_MIN(count, backtrace.capacity);
        backtrace.complete = backtrace.count < backtrace.capacity;
    }
    stack->is_permanent = backtrace.is_permanent;
    keep_host_frames(stack, backtrace.count, caller);
    stack->cut |= !backtrace.complete || stack->depth > depth_limit;
    stack->depth = CT_MIN(stack->depth, depth_limit);
}

static CT_HOT CT_NOINLINE void tell_host(const struct ct_call *call, const struct stack *stack,
                                         const char *codec, uint32_t flags, double weight)
{
    comptrace_callback callback = atomic_load(&ct_process->callback);
    if (!callback && sample_hook == default_sample_hook)
        return;
    struct ct_thread *thread = ct_thread();
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, codec, call->settings.level, call->settings.window_log);
    begin_reporting(thread, CT_STACK_POINTER());
    if (callback && !(flags & COMPTRACE_WORKER))
        callback(algorithm, call->figures.uncompressed, call->figures.compressed);
    sample_hook(&(struct comptrace_sample){ .size = sizeof(struct comptrace_sample),
                                            .codec = codec,
                                            .algorithm = algorithm,
                                            .direction = call->measure.direction,
                                            .level = call->settings.level,
                                            .window_log = call->settings.window_log,
                                            .workers = call->settings.workers,
                                            .flags = flags,
                                            .uncompressed_bytes = call->figures.uncompressed,
                                            .compressed_bytes = call->figures.compressed,
                                            .time_ns = call->figures.time_ns,
                                            .weight = weight,
                                            .stack = stack->frames,
                                            .depth = stack->depth,
                                            .labels = thread->labels,
                                            .labels_size = thread->labels_size });
    thread->reporting_frame = 0;
}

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
static CT_NOINLINE void locate_frames(struct ct_profile *profile, const struct stack *stack)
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
static uint64_t add_to_site(const struct ct_call *call, const struct stack *stack, uint32_t flags,
                            const struct ct_sample_waste *waste, double weight)
{
    CT_TABLE static struct ct_cache_slot known_sites[KNOWN_SITE_SLOTS];
    const struct ct_thread *thread = ct_thread();
    struct ct_profile *profile = call->measure.profile;
    const struct ct_site_key key = {
        .head = { .codec = call->measure.codec,
                  .direction = call->measure.direction,
                  .window_log = call->settings.window_log,
                  .unwinder = (uint8_t)stack->unwinder,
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
    uint64_t print = 0, id = 0;
    if (stack->is_permanent) {
        print = ct_hash(&key.head, sizeof key.head, (uintptr_t)profile);
        if (thread->labels_size)
            print = ct_hash(thread->labels, thread->labels_size, print);
        print = ct_hash(stack->frames, stack->depth * sizeof *stack->frames, print);
        id = ct_cache_get(known_sites, KNOWN_SITE_SLOTS, print);
    }
    if (id && ct_sites_add_to(profile, id, &key.head, &call->figures, waste, weight))
        return id;
    locate_frames(profile, stack);
    id = ct_sites_add(profile, &key, &call->figures, waste, weight);
    if (id && stack->is_permanent)
        ct_cache_put(known_sites, KNOWN_SITE_SLOTS, print, id);
    return id;
}

static CT_HOT CT_NOINLINE void store(const struct ct_call *call, const struct stack *stack,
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
        .direction = call->measure.direction,
        .flags = flags,
        .level = call->settings.level,
        .window_log = call->settings.window_log,
        .workers = call->settings.workers,
    };
    memcpy(record.codec, codec, sizeof record.codec);
    ct_ring_add(call->measure.profile, &record);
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
    void *frames[depth_limit + OWN_FRAMES];
    struct stack stack = { .frames = frames };
    capture(&stack, depth_limit, call->origin.caller);

    char codec[CT_CODEC_NAME_SIZE];
    ct_profile_codec_name(call->measure.profile, call->measure.codec, codec);
    uint32_t flags = call->settings.flags | (stack.cut ? COMPTRACE_STACK_CUT : 0U) |
                     (call->figures.failed ? COMPTRACE_FAILED : 0U);
    tell_host(call, &stack, codec, flags, weight);
    store(call, &stack, codec, flags, &waste, weight);
    errno = saved_errno;
}
