/*
 * The path that every counted call takes, whatever its codec:
 *
 *     if (!ct_enter(entry, facts))
 *         return real(...);
 *     result = real(...);
 *     if (ct_leave(entry, outcome)) {
 *         call->settings = ...;
 *         ct_sample(call);
 *     }
 *
 * It takes no lock, allocates nothing and leaves errno alone, so it is safe wherever the codec is.
 * This is the full path. ct_enter and ct_leave themselves are in quick.h.
 */
#ifndef CT_CALL_CALL_H
#define CT_CALL_CALL_H

#include "base/clock.h"
#include "process/start.h"

/* What is known about a call's fate when it begins. */
enum ct_fate { CT_SKIPPED, CT_BY_COST, CT_CHOSEN };

/* The part of a call that decides and makes a sample. It also fits in a struct comptrace_call. */
struct ct_measure {
    struct ct_profile *profile;
    uint64_t start_ns;
    uint64_t weight_bits; /* a double, if the call was chosen */
    uint8_t codec, direction;
    uint8_t fate;
};

struct ct_bytes {
    const void *start; /* NULL if they cannot be looked at */
    uint64_t size;
};

/* What a call that is a frame in itself did. */
struct ct_outcome {
    struct ct_bytes input, output;
    bool failed;
};

/* A call's place in its stream, for a recording. */
struct ct_place {
    uint32_t
        stream; /* one more than its slot in the table, or 0 for a call that is a frame in itself */
    uint32_t step;
    uint8_t flush, detail;
    bool new_context;
};

/* What a sample is judged by: see waste.c. In a stream, it stands for earlier calls too. */
struct ct_evidence {
    struct ct_bytes input, output;
    uint64_t uncompressed;         /* of the stretch that ends with this call, or 0 if none does */
    uint64_t stretch_ns, frame_ns; /* in the earlier calls of the stretch, and of the frame */
    uint64_t frame_compressed, frame_print;
    uint64_t setup_ns; /* that went into making its context */
    struct ct_place place;
    ct_signatures signature;
    bool barely_shrank;
    bool is_part;     /* of a stream, whose signature was looked for at its start */
    bool new_context; /* this frame was its first */
    bool sets_up;     /* the context's tables are made inside the call */
};

/* Where a call comes from. */
struct ct_call_origin {
    uintptr_t caller;     /* the return address into the host */
    uintptr_t frame;      /* of the wrapper */
    const char *function; /* the wrapped one's name, at one address for each wrapper */
};

struct ct_call {
    struct ct_measure measure;
    struct ct_call_origin origin;
    uintptr_t real; /* the function that the wrapper calls */
    unsigned (*ask_version)(uintptr_t real);
    unsigned codec_version;
    uint64_t cost;
    struct ct_figures figures;
    struct ct_settings settings;
    struct ct_evidence evidence;
    struct ct_active outer;
};

/* What a codec's function may call of its other wrapped ones. */
enum ct_layer {
    CT_PLAIN,     /* those with the same context or output */
    CT_LEAF,      /* none */
    CT_OUTER,     /* any of those two kinds, with contexts and buffers of its own */
    CT_OUTERMOST, /* those too, and the outer ones */
};

/* What a wrapper says of a call before it is made. */
struct ct_entry_facts {
    enum ct_codec codec;
    enum comptrace_direction direction;
    const void *context, *output;
    enum ct_layer layer;
    bool may_repeat; /* one outer call of the same layer may make many of these */
    bool is_small;   /* it cannot take long, so its size alone decides whether it is sampled */
    uint64_t size;
};

/* False if the call is nested in a counted one, or is not to be counted for another reason. */
bool ct_enter_fully(struct ct_call *call, const struct ct_entry_facts *facts);
/* Adds the call's figures to the totals, and returns whether it is to be a sample. */
bool ct_leave_fully(struct ct_call *call);
void ct_sample(struct ct_call *call);
/* ct_leave and ct_finish, on the full path. */
bool ct_leave_frame(struct ct_call *call, struct ct_outcome outcome);
void ct_finish_frame(struct ct_call *call, struct ct_outcome outcome, struct ct_settings settings);

/* 0 for a call that is not timed. */
static inline uint64_t ct_elapsed_ns(const struct ct_measure *measure)
{
    return measure->fate == CT_SKIPPED ? 0 : ct_now_ns() - measure->start_ns;
}

/* Fills in the figures and the evidence. */
void ct_describe_frame(struct ct_call *call, const struct ct_outcome *outcome, uint64_t time_ns);

/* Saving under a tenth is not worth a codec's time, nor the time to undo it. */
static inline bool ct_barely_shrank(uint64_t uncompressed, uint64_t compressed)
{
    return compressed > uncompressed - uncompressed / 10;
}

/* The same without nesting, for calls that do not pass through a wrapper. */
bool ct_begin(struct ct_measure *measure, unsigned codec, enum comptrace_direction direction,
              uintptr_t frame);
bool ct_end(struct ct_call *call);

/* Records figures.time_ns as time in one of the codec's own threads. It is not a call. */
void ct_sample_worker(struct ct_call *call, struct ct_profile *profile, enum ct_codec codec);

/* The profile, if calls of this codec made from this frame are to be counted. */
struct ct_profile *ct_watching(unsigned codec, uintptr_t frame);

/* Around a function that makes a context, so that its first frame can be charged with the time. */
uint64_t ct_setup_begin(enum ct_codec codec, uintptr_t frame);
void ct_setup_end(uint64_t start_ns, enum ct_codec codec, enum comptrace_direction direction,
                  const void *context);

#endif
