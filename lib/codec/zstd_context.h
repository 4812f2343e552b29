/*
 * What zstd keeps to itself: the record that it passes to its hooks, and the settings that a
 * context really applied. No public call tells the level of a prepared dictionary, or the window
 * that was fitted to the input. The layouts are those of 1.4.9 to 1.5.7, and are only ever read.
 */
#ifndef CT_CODEC_ZSTD_CONTEXT_H
#define CT_CODEC_ZSTD_CONTEXT_H

#include "call/call.h"

/* ZSTD_Trace, from zstd's lib/common/zstd_trace.h. */
struct ct_zstd_trace {
    unsigned version, streaming, dictionary_id, dictionary_is_cold;
    size_t dictionary_size, uncompressed_size, compressed_size;
    const void *parameters, *compress_context, *decompress_context;
};

bool ct_zstd_trace_is_known(unsigned version);
struct ct_settings ct_zstd_trace_settings(const struct ct_zstd_trace *trace);

/*
 * False if the version's layout is not known, or the context has not begun a frame. The version is
 * 0 for a copy that cannot be asked.
 */
bool ct_zstd_applied_settings(const void *context, unsigned version, struct ct_settings *settings);
bool ct_zstd_wants_workers(const void *context);

/* Who made the frame that a compress hook reports, as far as its context tells. */
enum ct_zstd_producer {
    CT_ZSTD_ONE_CALL,
    CT_ZSTD_STREAM,
    CT_ZSTD_JOB,       /* a worker: this is only a part of a frame */
    CT_ZSTD_JOB_OR_RAW /* a frame's only job looks just like a bufferless or dictionary call */
};
enum ct_zstd_producer ct_zstd_producer(const struct ct_zstd_trace *trace);

/* If these bytes start a frame, adds its window log and whether it names a dictionary. */
bool ct_zstd_read_frame_header(const uint8_t *frame, size_t size, struct ct_settings *settings);

#endif
