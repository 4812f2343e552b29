/* Calls of a codec that the host reports itself. */
#include <errno.h>
#include <string.h>

#include "call/full_path.h"
#include "process/start.h"

/* What a struct comptrace_call holds. */
struct begun {
    struct ct_measurement measurement;
    const struct ct_thread *thread;
    int32_t level;
};

_Static_assert(sizeof(struct begun) <= sizeof(struct comptrace_call), "part of the ABI");

/* The first release did not wrap this codec, so a program may report each of its calls itself. */
static void leave_to_host(unsigned codec)
{
    if (!(CT_LOAD(ct_process->codecs_left_to_host) & ct_codec_bit(codec)))
        atomic_fetch_or(&ct_process->codecs_left_to_host, ct_codec_bit(codec));
    ct_thread()->fast_path &= ~(ct_fast_path_bit(codec, COMPTRACE_COMPRESS) |
                                ct_fast_path_bit(codec, COMPTRACE_DECOMPRESS));
}

int comptrace_begin(struct comptrace_call *call, const char *codec,
                    enum comptrace_direction direction, int32_t level)
{
    call->opaque[0] = 0; /* the measure's profile: nothing to end */
    if (!codec || !ct_codec_name_is_valid(codec) || (unsigned)direction >= CT_DIRECTIONS)
        return -EINVAL;
    struct ct_profile *profile = ct_start();
    if (!ct_is_enabled(profile))
        return 0;
    int number = ct_profile_add_codec(profile, codec);
    if (number > CT_LAST_CUSTOM_CODEC)
        leave_to_host((unsigned)number);
    struct begun begun = { .thread = ct_thread(), .level = level };
    if (number >= 0 &&
        ct_begin(&begun.measurement, (unsigned)number, direction, CT_STACK_POINTER()))
        memcpy(call, &begun, sizeof begun);
    return number < 0 ? number : 0;
}

/* No one thread's CPU clock covers such a call. */
static struct ct_duration time_across_threads(struct ct_stopwatch *watch)
{
    uint64_t elapsed_ns = watch->start_ns ? ct_now_ns() - watch->start_ns : 0;
    watch->is_cpu_unknown = true;
    return (struct ct_duration){ elapsed_ns, elapsed_ns };
}

CT_NOINLINE void comptrace_end(struct comptrace_call *call, size_t uncompressed, size_t compressed,
                               bool failed)
{
    if (!call->opaque[0])
        return;
    struct begun begun;
    memcpy(&begun, call, sizeof begun);
    call->opaque[0] = 0;
    struct ct_call ended = { .measurement = begun.measurement,
                             .origin.caller = CT_CALLER(),
                             .settings.level = begun.level };
    bool compresses = begun.measurement.direction == COMPTRACE_COMPRESS;
    struct ct_outcome outcome = { .input.size = compresses ? uncompressed : compressed,
                                  .output.size = compresses ? compressed : uncompressed,
                                  .failed = failed };
    ct_describe_frame(&ended, &outcome,
                      begun.thread == ct_thread() ? ct_call_time(&ended)
                                                  : time_across_threads(&ended.measurement.watch));
    /* The host's sizes stand, even if the call failed. */
    ended.figures.uncompressed = uncompressed;
    ended.figures.compressed = compressed;
    if (ct_end(&ended))
        ct_sample(&ended);
}
