#include "cli/engines/advice/chunks.h"

#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

enum { SAMPLE_SIZE = 48 << 20, MAX_CHUNKS = 20000, MEMORY_LIMIT = 80 << 20 };

struct sample {
    struct ct_arena *arena;
    struct ct_list chunks;
    void *streams;
    size_t chunk_size, memory;
    double probability;
    uint64_t draws;
};

struct stream {
    struct ct_stream_key key;
    struct ct_chunk *chunk; /* NULL if the current one was not chosen */
    size_t filled;          /* the bytes of the current chunk so far, chosen or not */
};

static void add_bytes(struct sample *sample, struct stream *stream,
                      const struct ct_recording *recording)
{
    const struct ct_recorded_call *call = &recording->call;
    const char *bytes = recording->uncompressed;
    size_t size = call->uncompressed_bytes;
    for (size_t part; size > 0; bytes += part, size -= part) {
        if (!stream->filled) {
            bool is_chosen =
                (double)(ct_mix(++sample->draws) >> 11) * 0x1p-53 < sample->probability ||
                sample->draws == 1;
            stream->chunk = is_chosen && sample->memory < MEMORY_LIMIT
                                ? ct_alloc(sample->arena, sizeof *stream->chunk)
                                : NULL;
            if (stream->chunk) {
                stream->chunk->weight = call->weight;
                stream->chunk->dictionary =
                    ct_supplements_find(recording->supplements, call->dictionary);
                ct_append(sample->arena, &sample->chunks, stream->chunk);
            }
        }
        part = CT_MIN(size, sample->chunk_size - stream->filled);
        stream->filled = (stream->filled + part) % sample->chunk_size;
        if (stream->chunk && sample->memory < MEMORY_LIMIT) {
            ct_buffer_add(&stream->chunk->bytes, bytes, part);
            stream->chunk->recorded_size +=
                (double)call->compressed_bytes * (double)part / (double)call->uncompressed_bytes;
            sample->memory += part;
        }
    }
}

static bool add_call(void *context, struct ct_recording *recording)
{
    struct sample *sample = context;
    const struct ct_recorded_call *call = &recording->call;
    struct stream *stream = ct_streams_find(&sample->streams, call);
    stream = stream ? stream : ct_streams_add(&sample->streams, call, sizeof *stream);
    stream->filled = ct_begins_frame(call) ? 0 : stream->filled;
    if (ct_can_be_tried(call))
        add_bytes(sample, stream, recording);
    if (stream->chunk && stream->filled && call->direction == COMPTRACE_COMPRESS && call->flush &&
        call->flush != CT_FINISH && sample->memory < MEMORY_LIMIT) {
        ct_buffer_add(&stream->chunk->flushes, &stream->chunk->bytes.size, sizeof(size_t));
        sample->memory += sizeof(size_t);
    }
    if (ct_closes_frame(call))
        ct_streams_remove(&sample->streams, stream);
    return true;
}

struct ct_list ct_sample_chunks(struct ct_workload *workload, const struct ct_site_load *load,
                                size_t chunk_size)
{
    struct sample sample = { .arena = &workload->arena,
                             .chunk_size = chunk_size,
                             .probability = CT_MIN(SAMPLE_SIZE / load->recorded_bytes,
                                                   MAX_CHUNKS / load->recorded_frames) };
    ct_visit_calls(workload, load, add_call, &sample);
    ct_streams_clear(&sample.streams);
    void **chunks = sample.chunks.items;
    for (size_t i = sample.chunks.count; i > 1; i--) {
        size_t other = ct_mix(i) % i;
        void *last = chunks[i - 1];
        chunks[i - 1] = chunks[other];
        chunks[other] = last;
    }
    return sample.chunks;
}

void ct_free_chunks(const struct ct_list *chunks)
{
    for (size_t i = 0; i < chunks->count; i++) {
        struct ct_chunk *chunk = chunks->items[i];
        free(chunk->bytes.bytes);
        free(chunk->flushes.bytes);
    }
}
