/*
 * The path that every counted call takes, whatever its codec:
 *
 *     if (!ct_enter(call, ...))
 *         return real(...);
 *     result = real(...);
 *     call->figures = ...;
 *     if (ct_leave(call)) {
 *         call->settings = ...;
 *         ct_sample(call);
 *     }
 *
 * It takes no lock, allocates nothing and leaves errno alone, so it is safe wherever the codec is.
 */
#ifndef CT_CORE_CALL_H
#define CT_CORE_CALL_H

#include "core/start.h"

/* The part of a call that decides and makes a sample. It also fits in a struct comptrace_call. */
struct ct_measure {
    struct ct_profile *profile;
    uint64_t start_ns;
    uint64_t period; /* in calls mode, if the call was chosen */
    uint8_t codec, direction;
    uint8_t verdict;
};

struct ct_call {
    struct ct_measure measure;
    uintptr_t caller;     /* the return address into the host */
    uintptr_t frame;      /* of the wrapper */
    const char *function; /* the wrapped one's name, at one address for each wrapper */
    uintptr_t real;       /* the function that the wrapper calls */
    struct ct_figures figures;
    struct ct_settings settings;
    uint64_t cost;
    unsigned codec_version;
    struct ct_active outer;
};

/* The figures of a call that is a frame in itself. */
static inline struct ct_figures ct_whole_frame(uint64_t uncompressed, uint64_t compressed,
                                               bool failed)
{
    return (struct ct_figures){ .uncompressed = uncompressed,
                                .compressed = compressed,
                                .failed = failed,
                                .ratio_uncompressed = failed ? 0 : uncompressed,
                                .ratio_compressed = failed ? 0 : compressed,
                                .frame_size = uncompressed,
                                .frame_ended = true };
}

/* What a wrapper says of itself, so that the codec's calls to itself can be told from the host's.
 */
struct ct_entry_facts {
    enum ct_codec codec;
    enum comptrace_direction direction;
    const void *context, *output; /* an inner call shares one of these with the outer one */
    bool may_repeat;              /* one outer call may make many of these */
};

/* False if the call is nested in a counted one, or is not to be counted for another reason. */
bool ct_enter(struct ct_call *call, struct ct_entry_facts facts);
/* Adds the call's figures to the totals, and returns whether it is to be a sample. */
bool ct_leave(struct ct_call *call);
void ct_sample(struct ct_call *call);

/* The same without nesting, for calls that do not pass through a wrapper. */
bool ct_begin(struct ct_measure *measure, unsigned codec, enum comptrace_direction direction,
              uintptr_t frame);
/* Stops the clock, unless `timed` is false: then figures.time_ns is the caller's to set. */
bool ct_end(struct ct_call *call, bool timed);

/* Records figures.time_ns as time in one of the codec's own threads. It is not a call. */
void ct_sample_worker(struct ct_call *call, struct ct_profile *profile, enum ct_codec codec);

/* The profile, if calls of this codec made from this frame are to be counted. */
struct ct_profile *ct_watching(unsigned codec, uintptr_t frame);

#endif
