/*
 * A stream's room: the input that it can take before it has output. Calls within it are small, and
 * need no clock. zstd tells its room. deflate does not, and works as it is fed, so there both the
 * room and the calls' time are guessed from its last block. See doc/sampling.md.
 */
#ifndef CT_CALL_STREAM_ROOM_H
#define CT_CALL_STREAM_ROOM_H

#include "call/stream_table.h"

enum { CT_RATE_BITS = 8 };

/* 0 for a codec that only copies. */
static CT_INLINE uint64_t ct_stream_feeding_ns(const struct ct_stream *stream, uint64_t input)
{
    return input * CT_LOAD(stream->feeding_rate) >> CT_RATE_BITS;
}

/* Adds an untimed step that only took input to the stream. False if it is not as simple as that. */
static CT_INLINE bool ct_stream_buffer(struct ct_stream *stream, uint64_t input)
{
    uint32_t room = CT_LOAD(stream->room);
    if (input >= room)
        return false;
    CT_STORE(stream->room, room - (uint32_t)input);
    CT_STORE(stream->uncompressed, CT_LOAD(stream->uncompressed) + input);
    CT_STORE(stream->frame_ns, CT_LOAD(stream->frame_ns) + ct_stream_feeding_ns(stream, input));
    return true;
}

/* For deflate's other steps. This one had no output, and `cpu_ns` is 0 if it was not timed. */
void ct_stream_use_room(struct ct_stream *stream, uint64_t input, uint64_t cpu_ns);
/* This one wrote a block or flushed. The new room is at most `most`. */
void ct_stream_guess_room(struct ct_stream *stream, uint64_t most);

#endif
