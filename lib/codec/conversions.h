/* From the terms of the codecs' interfaces to ours. */
#ifndef CT_CODEC_CONVERSIONS_H
#define CT_CODEC_CONVERSIONS_H

#include "call/stream.h"

/* A pointer into a buffer that may be NULL. */
static CT_INLINE const void *ct_at(const void *buffer, size_t position)
{
    return (const void *)((uintptr_t)buffer + position);
}

static CT_INLINE struct ct_settings ct_level(int level, int window_log)
{
    return (struct ct_settings){ .level = level, .window_log = (uint8_t)window_log };
}

/* Where a stream in zlib's manner reads and writes next, and how much it may. */
struct ct_cursors {
    const void *input, *output;
    uint64_t input_left, output_left;
};

#define CT_CURSORS(stream)                                                                         \
    ((struct ct_cursors){ (stream)->next_in, (stream)->next_out, (stream)->avail_in,               \
                          (stream)->avail_out })

static inline struct ct_step ct_step_between(struct ct_cursors before, struct ct_cursors after)
{
    return (struct ct_step){ .input_start = before.input,
                             .output_start = before.output,
                             .input = (int64_t)(before.input_left - after.input_left),
                             .output = before.output_left - after.output_left,
                             .holds_output = !after.output_left };
}

#endif
