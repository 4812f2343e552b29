/* A random sample of a site's payloads, small enough to keep in memory. */
#ifndef CT_CLI_ENGINES_ADVICE_CHUNKS_H
#define CT_CLI_ENGINES_ADVICE_CHUNKS_H

#include "cli/engines/advice/workload.h"

/* A codec frame's uncompressed bytes, or a part of a long one. */
struct ct_chunk {
    const struct ct_supplement *dictionary; /* of its frame, or NULL */
    struct ct_buffer bytes;
    struct ct_buffer flushes; /* a size_t for each offset at which the frame was flushed */
    double weight;
    double recorded_size; /* about what it was compressed to */
};

/* Returns struct ct_chunk, in random order. They are in the workload's arena, but for the bytes. */
struct ct_list ct_sample_chunks(struct ct_workload *workload, const struct ct_site_load *load,
                                size_t chunk_size);
void ct_free_chunks(const struct ct_list *chunks);

#endif
