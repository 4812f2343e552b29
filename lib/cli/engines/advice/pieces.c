#include "cli/engines/advice/pieces.h"

#include "cli/formats/recording/streams.h"
#include "cli/support/memory.h"

enum { SAMPLE_SIZE = 48 << 20, MOST_PIECES = 20000, MEMORY_LIMIT = 80 << 20 };

struct gathering {
    struct ct_arena *arena;
    struct ct_list pieces;
    void *streams;
    size_t piece_size, memory;
    double chance;
    uint64_t draws;
};

struct cutter {
    struct ct_stream_key key;
    struct ct_piece *piece; /* NULL if the current one was not chosen */
    size_t filled;
};

static void cut(struct gathering *gathering, struct cutter *cutter, const char *bytes, size_t size,
                double weight)
{
    for (size_t part; size > 0; bytes += part, size -= part) {
        if (!cutter->filled) {
            bool is_chosen =
                (double)(ct_mix(++gathering->draws) >> 11) * 0x1p-53 < gathering->chance ||
                gathering->draws == 1;
            cutter->piece = is_chosen && gathering->memory < MEMORY_LIMIT
                                ? ct_alloc(gathering->arena, sizeof *cutter->piece)
                                : NULL;
            if (cutter->piece) {
                cutter->piece->weight = weight;
                ct_append(gathering->arena, &gathering->pieces, cutter->piece);
            }
        }
        part = CT_MIN(size, gathering->piece_size - cutter->filled);
        cutter->filled = (cutter->filled + part) % gathering->piece_size;
        if (cutter->piece && gathering->memory < MEMORY_LIMIT) {
            ct_buffer_add(&cutter->piece->bytes, bytes, part);
            gathering->memory += part;
        }
    }
}

static bool gather(void *context, struct ct_recording *recording)
{
    struct gathering *gathering = context;
    const struct ct_recorded_call *call = &recording->call;
    struct cutter *cutter = ct_streams_find(&gathering->streams, call);
    cutter = cutter ? cutter : ct_streams_add(&gathering->streams, call, sizeof *cutter);
    cutter->filled = ct_begins_frame(call) ? 0 : cutter->filled;
    if (ct_can_be_tried(call))
        cut(gathering, cutter, recording->uncompressed, call->uncompressed_bytes, call->weight);
    if (cutter->piece && cutter->filled && call->flush && call->flush != CT_FINISH &&
        gathering->memory < MEMORY_LIMIT) {
        ct_buffer_add(&cutter->piece->flushes, &cutter->piece->bytes.size, sizeof(size_t));
        gathering->memory += sizeof(size_t);
    }
    if (ct_closes_frame(call))
        ct_streams_remove(&gathering->streams, cutter);
    return true;
}

struct ct_list ct_gather_pieces(struct ct_survey *survey, const struct ct_source *source,
                                size_t piece_size)
{
    struct gathering gathering = { .arena = &survey->arena,
                                   .piece_size = piece_size,
                                   .chance = CT_MIN(SAMPLE_SIZE / source->kept_bytes,
                                                    MOST_PIECES / source->kept_frames) };
    ct_visit_source(survey, source, gather, &gathering);
    ct_streams_clear(&gathering.streams);
    void **pieces = gathering.pieces.items;
    for (size_t i = gathering.pieces.count; i > 1; i--) {
        size_t other = ct_mix(i) % i;
        void *last = pieces[i - 1];
        pieces[i - 1] = pieces[other];
        pieces[other] = last;
    }
    return gathering.pieces;
}
