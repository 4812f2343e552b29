#include "call/callbacks.h"

#include "process/label_store.h"

static void default_sample_hook(const struct comptrace_sample *sample)
{
    (void)sample;
}

void comptrace_hook_sample(const struct comptrace_sample *sample)
    __attribute__((weak, alias("default_sample_hook")));

/* Volatile, or a compiler may decide that an alias equals its target before the linker has run. */
static __typeof__(comptrace_hook_sample) *const volatile sample_hook = comptrace_hook_sample;

CT_HOT void ct_run_callbacks(const struct ct_call *call, const struct ct_stack *stack,
                             const char *codec, uint32_t flags, double weight)
{
    comptrace_callback callback = atomic_load(&ct_process->callback);
    if (!callback && sample_hook == default_sample_hook)
        return;
    struct ct_thread *thread = ct_thread();
    char algorithm[CT_ALGORITHM_SIZE];
    ct_algorithm_name(algorithm, codec, call->settings.level, call->settings.window_log);
    ct_begin_callback(thread, CT_STACK_POINTER());
    if (callback && !(flags & COMPTRACE_WORKER))
        callback(algorithm, call->figures.uncompressed, call->figures.compressed);
    const struct ct_labels *labels = ct_thread_labels();
    sample_hook(&(struct comptrace_sample){ .size = sizeof(struct comptrace_sample),
                                            .codec = codec,
                                            .algorithm = algorithm,
                                            .direction = call->measurement.direction,
                                            .level = call->settings.level,
                                            .window_log = call->settings.window_log,
                                            .workers = call->settings.workers,
                                            .flags = flags,
                                            .uncompressed_bytes = call->figures.uncompressed,
                                            .compressed_bytes = call->figures.compressed,
                                            .time_ns = call->figures.time.elapsed_ns,
                                            .cpu_ns = call->figures.time.cpu_ns,
                                            .weight = weight,
                                            .stack = stack->frames,
                                            .depth = stack->depth,
                                            .labels = labels->bytes,
                                            .labels_size = labels->size });
    thread->callback_stack_pointer = 0;
}
