#include "call/capture.h"

#include <errno.h>

#include "process/start.h"
#include "stack/walk.h"

static CT_HOT enum ct_unwinder walk_by_option(struct ct_backtrace *backtrace)
{
    enum ct_unwinder wanted = ct_thread()->unwinder;
    return wanted == CT_NO_UNWINDER ? wanted : ct_walk(wanted, backtrace);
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

size_t comptrace_capture_stack(void **frames, size_t capacity)
    __attribute__((alias("default_capture_stack")));
size_t comptrace_hook_capture_stack(void **frames, size_t capacity)
    __attribute__((weak, alias("default_capture_stack")));

/* Volatile, or a compiler may decide that an alias equals its target before the linker has run. */
static __typeof__(comptrace_hook_capture_stack) *const volatile stack_hook =
    comptrace_hook_capture_stack;

/* Starts the stack at the wrapper's caller, and drops the wrappers that a signal interrupted. */
static CT_INLINE void keep_host_frames(struct ct_stack *stack, size_t count, uintptr_t caller)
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

void ct_capture_without_hook(struct ct_stack *stack, size_t depth_limit, uintptr_t caller)
{
    struct ct_backtrace backtrace = { .frames = stack->frames,
                                      .capacity = depth_limit + CT_OWN_FRAMES };
    stack->unwinder = walk_by_option(&backtrace);
    keep_host_frames(stack, backtrace.count, caller);
}

CT_HOT void ct_capture_stack(struct ct_stack *stack, size_t depth_limit, uintptr_t caller)
{
    struct ct_backtrace backtrace = { .frames = stack->frames,
                                      .capacity = depth_limit + CT_OWN_FRAMES };
    stack->depth_limit = depth_limit;
    if (stack_hook == default_capture_stack) {
        stack->unwinder = walk_by_option(&backtrace);
        if (stack->unwinder == CT_NO_UNWINDER)
            return;
    } else {
        struct ct_thread *thread = ct_thread();
        ct_begin_callback(thread, CT_STACK_POINTER());
        size_t count = stack_hook(backtrace.frames, backtrace.capacity);
        thread->callback_stack_pointer = 0;
        stack->unwinder = CT_HOST_UNWINDER;
        backtrace.count = CT_MIN(count, backtrace.capacity);
        backtrace.complete = backtrace.count < backtrace.capacity;
    }
    stack->is_permanent = backtrace.is_permanent;
    keep_host_frames(stack, backtrace.count, caller);
    stack->cut |= !backtrace.complete || stack->depth > depth_limit;
    stack->depth = CT_MIN(stack->depth, depth_limit);
}
