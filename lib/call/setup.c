#include "call/setup.h"

#include "call/full_path.h"
#include "call/repeats.h"

enum { USUAL_SETUP_NS = 20000, SMALLEST_DICTIONARY = 1024 };

CT_HOT struct ct_setup ct_setup_begin(enum ct_codec codec, uintptr_t stack_pointer)
{
    struct ct_setup setup = { .codec = codec };
    if (ct_is_off() || !ct_counting_profile(codec, stack_pointer))
        return setup;
    struct ct_thread *thread = ct_thread();
    for (size_t direction = 0; direction < CT_DIRECTIONS; direction++)
        setup.earlier[direction] = thread->pending[direction];
    if (thread->mode != CT_MODE_COUNT && stack_pointer >= thread->active.stack_pointer)
        ct_stopwatch_start(&thread->clock, &setup.watch, CT_TIME_USUAL, USUAL_SETUP_NS);
    return setup;
}

static struct ct_pending_setup *add_time(const struct ct_setup *setup,
                                         enum comptrace_direction direction)
{
    struct ct_thread *thread = ct_thread();
    struct ct_stopwatch watch = setup->watch;
    uint64_t sum =
        setup->earlier[direction].setup_ns + ct_stopwatch_stop(&thread->clock, &watch).cpu_ns;
    thread->pending[direction].setup_ns = (uint32_t)CT_MIN(sum, UINT32_MAX);
    return &thread->pending[direction];
}

CT_HOT void ct_setup_end(const struct ct_setup *setup, enum comptrace_direction direction,
                         const void *context)
{
    struct ct_pending_setup *pending = setup->watch.start_ns ? add_time(setup, direction) : NULL;
    if (pending && context) {
        pending->hint = ct_context_hint(context) & CT_HINT_MASK;
        ct_thread()->fast_path &= ~ct_fast_path_bit(setup->codec, direction);
    }
}

/* Its size's logarithm, rounded up. 0 unless it is worth preparing, and was digested before. */
static unsigned log_if_repeated(struct ct_bytes dictionary)
{
    return dictionary.start && dictionary.size >= SMALLEST_DICTIONARY &&
                   ct_is_repeated_dictionary(dictionary)
               ? 64 - (unsigned)__builtin_clzll(CT_MIN(dictionary.size, UINT32_MAX / 2) - 1)
               : 0;
}

struct ct_setup ct_setup_begin_dictionary(enum ct_codec codec, uintptr_t stack_pointer,
                                          struct ct_bytes dictionary)
{
    struct ct_setup setup = ct_setup_begin(codec, stack_pointer);
    setup.dictionary_log = setup.watch.start_ns ? log_if_repeated(dictionary) : 0;
    return setup;
}

void ct_setup_end_dictionary(const struct ct_setup *setup, enum comptrace_direction direction,
                             enum ct_digestion digestion)
{
    if (!setup->watch.start_ns)
        return;
    ct_thread()->pending[direction] = setup->earlier[direction];
    if (!setup->dictionary_log)
        return;
    struct ct_pending_setup *pending = add_time(setup, direction);
    pending->dictionary_log = setup->dictionary_log & CT_LOG_MASK;
    pending->digests_in_call = digestion == CT_DIGESTED_IN_CALL;
    ct_thread()->fast_path &= ~ct_fast_path_bit(setup->codec, direction);
}

void ct_note_raw_dictionary(struct ct_call *call, struct ct_bytes dictionary)
{
    unsigned log = call->measurement.watch.start_ns ? log_if_repeated(dictionary) : 0;
    if (log) {
        call->evidence.dictionary_log = (uint8_t)log;
        call->evidence.sets_up = true;
    }
}
