#include "cli/engines/advice/reads.h"

#include "base/hash.h"
#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

enum { HASHED_BYTES = 4096, ORIGINS_PER_HALVING = 1 << 17 };

struct origin {
    struct ct_site_load *writer; /* NULL if the frame was first seen being read */
    double weight;               /* how many frames it stands for */
};

/* The bytes that one site read of another's. Without a writer, those that were new to the run. */
struct ct_flow {
    struct ct_site_load *writer, *reader;
    double bytes;
};

/* As the table grows, ever fewer frames are kept, each with more weight. */
static void remember(struct ct_reads *reads, uint64_t hash, struct origin origin)
{
    uint64_t one_in = UINT64_C(1) << reads->origins.count / ORIGINS_PER_HALVING;
    if (ct_mix(hash) % one_in)
        return;
    struct ct_entry *entry = ct_intern(&reads->arena, &reads->origins, &hash, sizeof hash);
    if (!entry->value)
        entry->value = ct_alloc(&reads->arena, sizeof origin);
    origin.weight *= (double)one_in;
    *(struct origin *)entry->value = origin;
}

static struct ct_flow *flow_between(struct ct_reads *reads, struct ct_site_load *writer,
                                    struct ct_site_load *reader)
{
    const struct ct_site_load *key[] = { writer, reader };
    struct ct_entry *entry = ct_intern(&reads->arena, &reads->flows_by_loads, key, sizeof key);
    if (!entry->value) {
        ct_append(&reads->arena, &reads->flows,
                  entry->value = ct_alloc(&reads->arena, sizeof(struct ct_flow)));
        *(struct ct_flow *)entry->value = (struct ct_flow){ .writer = writer, .reader = reader };
    }
    return entry->value;
}

static void identify(struct ct_reads *reads, struct ct_frame_content *frame,
                     struct ct_site_load *load, double weight)
{
    uint64_t hash = XXH64_digest(&frame->hash);
    frame->is_identified = true;
    if (ct_direction_of(load) == COMPTRACE_COMPRESS) {
        remember(reads, hash, (struct origin){ load, weight });
        return;
    }
    const struct ct_entry *entry = ct_table_find(&reads->origins, &hash, sizeof hash);
    const struct origin *origin = entry ? entry->value : NULL;
    if (!origin)
        remember(reads, hash, (struct origin){ 0 });
    if (!origin || origin->writer)
        frame->flow = flow_between(reads, origin ? origin->writer : NULL, load);
    frame->writer_weight = origin ? origin->weight : 1;
}

void ct_reads_add_call(struct ct_reads *reads, struct ct_frame_content *frame,
                       struct ct_site_load *load, const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    size_t part = CT_MIN(call->uncompressed_bytes, HASHED_BYTES - frame->hashed);
    if (!frame->hashed)
        XXH64_reset(&frame->hash, ct_format_of(call->codec));
    if (part)
        XXH64_update(&frame->hash, recording->uncompressed, part);
    frame->hashed += part;
    frame->uncounted_bytes += call->weight * (double)call->uncompressed_bytes;
    if (!frame->is_identified && (frame->hashed == HASHED_BYTES || ct_closes_frame(call)))
        identify(reads, frame, load, call->weight);
    if (frame->flow) {
        frame->flow->bytes += frame->writer_weight * frame->uncounted_bytes;
        frame->uncounted_bytes = 0;
    }
}

static bool is_larger(const void *flow, const void *other)
{
    return ((const struct ct_flow *)flow)->bytes > ((const struct ct_flow *)other)->bytes;
}

void ct_reads_finish(struct ct_reads *reads)
{
    ct_list_sort(&reads->arena, &reads->flows, is_larger);
    for (size_t i = 0; i < reads->flows.count; i++) {
        const struct ct_flow *flow = reads->flows.items[i];
        struct ct_site_load *reader = ct_outermost_sum(flow->reader),
                            *writer = ct_outermost_sum(flow->writer);
        double bytes = flow->bytes * reader->scale;
        if (!writer) {
            reader->new_bytes += bytes;
            continue;
        }
        /* Weights can overshoot, but no site read more than all its bytes. */
        bytes = CT_MIN(bytes, reader->uncompressed - reader->own_bytes);
        reader->own_bytes += bytes;
        reader->writer = reader->writer ? reader->writer : writer;
        writer->read_bytes += bytes;
        writer->read_cpu_ns += reader->cpu_ns * bytes / reader->uncompressed;
    }
    ct_arena_free(&reads->arena);
}
