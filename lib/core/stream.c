#include "core/stream.h"

#include "base/hash.h"

enum { STREAM_SLOTS = 8192, WAYS = 8 };

static struct ct_stream streams[STREAM_SLOTS];

static struct ct_stream *way_of(uint64_t hash, size_t way)
{
    return &streams[(hash ^ way) % STREAM_SLOTS];
}

struct ct_stream *ct_stream_find(const void *context)
{
    uint64_t hash = ct_mix((uintptr_t)context);
    for (size_t way = 0; way < WAYS; way++)
        if (CT_LOAD(way_of(hash, way)->context) == context)
            return way_of(hash, way);
    return NULL;
}

static struct ct_stream *claim(const void *context)
{
    static ct_word evictions;
    uint64_t hash = ct_mix((uintptr_t)context);
    for (size_t way = 0; way < WAYS; way++) {
        struct ct_stream *stream = way_of(hash, way);
        const void *none = NULL;
        if (!CT_LOAD(stream->context) &&
            atomic_compare_exchange_strong(&stream->context, &none, context))
            return stream;
    }
    struct ct_stream *victim = way_of(hash, CT_ADD(evictions, 1) % WAYS);
    CT_STORE(victim->context, context);
    return victim;
}

struct ct_stream *ct_stream_open(const void *context)
{
    struct ct_stream *stream = ct_stream_find(context);
    if (!stream) {
        stream = claim(context);
        CT_STORE(stream->uncompressed, 0);
        CT_STORE(stream->compressed, 0);
        CT_STORE(stream->consumed, 0);
        CT_STORE(stream->produced, 0);
        CT_STORE(stream->latest_produced, 0);
        CT_STORE(stream->returned_input, 0);
        CT_STORE(stream->flags, 0);
    }
    return stream;
}

void ct_stream_forget(const void *context)
{
    struct ct_stream *stream = ct_stream_find(context);
    if (stream)
        atomic_store_explicit(&stream->context, NULL, memory_order_release);
}

/* No locked add: the stream has one user. */
static uint64_t advance(ct_word *total, uint64_t amount)
{
    uint64_t sum = CT_LOAD(*total) + amount;
    CT_STORE(*total, sum);
    return sum;
}

static uint64_t scale(uint64_t amount, uint64_t numerator, uint64_t denominator)
{
    if (amount == denominator || !denominator)
        return numerator;
    return (uint64_t)(((unsigned __int128)amount * numerator + denominator / 2) / denominator);
}

/* The input that a compressor's output stands for, at the ratio of its latest work. */
static uint64_t input_behind(struct ct_stream *stream, struct ct_step step)
{
    uint64_t taken = CT_LOAD(stream->uncompressed), given = CT_LOAD(stream->compressed);
    uint64_t consumed = step.produced ? step.consumed : taken;
    uint64_t produced = step.produced ? step.produced : given;
    if (!step.ended && consumed > CT_LOAD(stream->consumed) &&
        produced > CT_LOAD(stream->produced)) {
        CT_STORE(stream->latest_consumed, consumed - CT_LOAD(stream->consumed));
        CT_STORE(stream->latest_produced, produced - CT_LOAD(stream->produced));
        CT_STORE(stream->consumed, consumed);
        CT_STORE(stream->produced, produced);
    }
    /* A frame's last bytes are no guide in themselves, so they get the whole frame's ratio. */
    if (step.ended || !CT_LOAD(stream->latest_produced))
        return scale(step.output, taken, given);
    return scale(step.output, CT_LOAD(stream->latest_consumed), CT_LOAD(stream->latest_produced));
}

void ct_stream_step(struct ct_stream *stream, struct ct_call *call, struct ct_step step)
{
    int64_t input = step.input - CT_LOAD(stream->returned_input);
    CT_STORE(stream->returned_input, input < 0 ? (uint32_t)-input : 0);
    uint64_t taken = input < 0 ? 0 : (uint64_t)input;

    bool compresses = call->measure.direction == COMPTRACE_COMPRESS;
    struct ct_figures *figures = &call->figures;
    *figures = (struct ct_figures){ .uncompressed = compresses ? taken : step.output,
                                    .compressed = compresses ? step.output : taken,
                                    .failed = step.failed,
                                    .frame_ended = step.ended };
    uint64_t uncompressed = advance(&stream->uncompressed, figures->uncompressed);
    uint64_t compressed = advance(&stream->compressed, figures->compressed);
    if ((step.output || step.ended) && !step.failed) {
        figures->frame_size = uncompressed;
        if (compresses) {
            figures->ratio_uncompressed = step.output ? input_behind(stream, step) : 0;
            figures->ratio_compressed = step.output;
        } else {
            figures->ratio_uncompressed = step.output;
            figures->ratio_compressed = compressed - CT_LOAD(stream->consumed);
            CT_STORE(stream->consumed, compressed);
        }
    }
    if (step.ended || step.failed)
        atomic_store_explicit(&stream->context, NULL, memory_order_release);
}
