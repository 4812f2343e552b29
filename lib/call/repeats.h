/* Knowing work that the process has done before. Only hashes are kept. See doc/findings.md. */
#ifndef CT_CALL_REPEATS_H
#define CT_CALL_REPEATS_H

#include "call/call.h"
#include "call/stream_table.h"

/* Pieces of `size` bytes, or fewer, spread evenly from the first byte to the last. */
static inline struct ct_bytes ct_piece_of(struct ct_bytes bytes, size_t number, size_t count,
                                          size_t size)
{
    size = CT_MIN(size, (bytes.size + count - 1) / count);
    return (struct ct_bytes){
        (const uint8_t *)bytes.start + (bytes.size - size) * number / (count - 1), size
    };
}

/* A hash of the first and last few of these bytes. */
uint64_t ct_hash_ends(struct ct_bytes bytes, uint64_t seed);

/* Looks up the frame or stretch that the call ends, and remembers it. Once for each call. */
enum ct_repetition ct_look_for_repeat(const struct ct_call *call);

/* For a sample that was only likely to be one, so that no second sample rests on the same guess. */
void ct_check_next_repeat(const struct ct_call *call);

/* For a decompression that takes many calls: whether another stream has come this far before. */
enum ct_repetition ct_follow_input(struct ct_stream *stream, const struct ct_call *call);

bool ct_is_repeated_dictionary(struct ct_bytes dictionary);

#endif
