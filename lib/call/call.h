/* What is known of one call, from its wrapper to its sample. full_path.h shows the steps. */
#ifndef CT_CALL_CALL_H
#define CT_CALL_CALL_H

#include "base/clock.h"
#include "process/thread.h"

/* Whether a call is a sample, as far as that is known when it begins. */
enum ct_sampling_decision { CT_NOT_SAMPLED, CT_DECIDE_ON_RETURN, CT_SAMPLED };

/* The part of a call that decides and makes a sample. It also fits in a struct comptrace_call. */
struct ct_measurement {
    struct ct_profile *profile;
    struct ct_stopwatch watch;
    struct ct_duration earlier; /* before the stopwatch was last started */
    uint64_t weight_bits;       /* a double, if the call is a sample */
    uint64_t cost;              /* that it was sampled by, or 0 if it was certain to be */
    uint64_t sample_start_ns;
    uint8_t codec, direction;
    uint8_t decision;
    bool is_timed_by_chance; /* only as a sample, so nothing else may depend on its time */
    bool has_workers;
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
struct ct_stream_position {
    uint32_t stream; /* its slot in the table plus one, or 0 for a one-shot call */
    uint32_t step;
    uint8_t flush, detail;
    bool new_context;
};

enum ct_repetition {
    CT_NOT_LOOKED_UP,
    CT_NO_REPEAT,
    CT_REPEAT,
    CT_LIKELY_REPEAT, /* by a few of its bytes, which have not misled lately */
    CT_SECOND_REPEAT  /* and the first was not yet known to be one */
};

/* What a sample is judged by: see waste.c. In a stream, it stands for earlier calls too. */
struct ct_evidence {
    struct ct_bytes input, output;
    uint64_t uncompressed; /* of the stretch that ends with this call, or 0 if none does */
    uint64_t stretch_ns,
        frame_ns; /* CPU time in the earlier calls of the stretch, and of the frame */
    uint64_t frame_compressed, frame_fingerprint;
    uint64_t setup_ns;   /* outside its calls: see setup.h */
    uint64_t opening_ns; /* of a first call that only set the context up */
    struct ct_stream_position position;
    ct_signatures signature;
    uint8_t repetition;     /* an enum ct_repetition */
    uint8_t dictionary_log; /* of the size of one that was digested again for it, or 0 */
    bool barely_shrank;
    bool follows_stretch; /* of the same frame */
    bool is_part;         /* of a stream, whose signature was looked for at its start */
    bool new_context;     /* this frame was its first */
    bool sets_up;         /* the context's or the dictionary's tables are made inside the call */
};

/* How the sites of one stream learn of each other. Zeroed for a call on no stream. */
struct ct_stream_link {
    struct ct_stream *open_stream; /* NULL if the call ended its codec frame */
    uint64_t earlier_site;         /* of the frame's last sample, or 0 */
    bool is_only_for_link;         /* no sample: the stack is captured just to link its site */
};

/* Where a call comes from. */
struct ct_call_origin {
    uintptr_t caller;        /* the return address into the host */
    uintptr_t stack_pointer; /* of the wrapper */
    uintptr_t real; /* what the wrapper calls, which tells both the function and its copy */
    /* These two are not known on the fast path. */
    const char *name;
    const struct ct_range *patched_file; /* that holds the function, if its entry is patched */
};

/* See supplements.h. */
struct ct_supplement_ids {
    uint64_t dictionary, parameters;
    uint32_t dictionary_parameters;
};

struct ct_call {
    struct ct_measurement measurement;
    struct ct_call_origin origin;
    unsigned (*ask_version)(uintptr_t real);
    unsigned codec_version;
    struct ct_figures figures;
    struct ct_settings settings;
    struct ct_evidence evidence;
    struct ct_stream_link link;
    struct ct_active_call outer;
    bool is_nested, has_supplements; /* side by side, so that one store clears both */
    struct ct_supplement_ids supplements;
};

/* What a codec's function may call of its other wrapped ones. */
enum ct_layer {
    CT_PLAIN,     /* those with the same context or output */
    CT_LEAF,      /* none */
    CT_OUTER,     /* any of those two kinds, with contexts and buffers of its own */
    CT_OUTERMOST, /* those too, and the outer ones */
};

/* What a wrapper says of a call before it is made. */
struct ct_call_facts {
    enum ct_codec codec;
    enum comptrace_direction direction;
    const void *context, *output;
    enum ct_layer layer;
    bool may_repeat;      /* one outer call of the same layer may make many of these */
    bool has_workers;     /* the context has threads of its own */
    bool is_small;        /* it cannot take long, so `expected_ns` decides whether it is sampled */
    uint64_t expected_ns; /* a guess from its size; a wrong one costs precision, never bias */
};

static inline bool ct_ends_in_flush(const struct ct_call *call)
{
    return call->evidence.is_part && call->evidence.position.flush && !call->figures.frame_ended &&
           call->evidence.position.flush != CT_FINISH;
}

/* Saving under a tenth is not worth a codec's time, nor the time to undo it. */
static inline bool ct_barely_shrank(uint64_t uncompressed, uint64_t compressed)
{
    return compressed > uncompressed - uncompressed / 10;
}

#endif
