#include "call/stream_room.h"

/* Blocks vary, so their last eighth is timed. That also measures the rate for the next. */
static uint64_t surely_within(uint64_t block)
{
    return block - block / 8;
}

static void add_timed_call(struct ct_stream *stream, uint64_t input, uint64_t cpu_ns)
{
    uint64_t bytes = CT_LOAD(stream->fed_bytes) + input, ns = CT_LOAD(stream->fed_ns) + cpu_ns;
    if ((bytes | ns) <= UINT32_MAX) {
        CT_STORE(stream->fed_bytes, (uint32_t)bytes);
        CT_STORE(stream->fed_ns, (uint32_t)ns);
    }
}

/* Earlier blocks count half as much each. */
static void update_rate(struct ct_stream *stream)
{
    uint32_t bytes = CT_LOAD(stream->fed_bytes), ns = CT_LOAD(stream->fed_ns);
    uint64_t rate = bytes ? ((uint64_t)ns << CT_RATE_BITS) / bytes : 0;
    CT_STORE(stream->feeding_rate, (uint32_t)CT_MIN(rate, UINT32_MAX));
    CT_STORE(stream->fed_bytes, bytes / 2);
    CT_STORE(stream->fed_ns, ns / 2);
}

void ct_stream_use_room(struct ct_stream *stream, uint64_t input, uint64_t cpu_ns)
{
    uint64_t room = CT_LOAD(stream->room);
    if (cpu_ns && input)
        add_timed_call(stream, input, cpu_ns);
    CT_STORE(stream->room, (uint32_t)(room - CT_MIN(input, room)));
}

void ct_stream_guess_room(struct ct_stream *stream, uint64_t most)
{
    uint32_t position = (uint32_t)CT_LOAD(stream->uncompressed);
    uint32_t block = position - CT_LOAD(stream->block_start);
    update_rate(stream);
    CT_STORE(stream->block_start, position);
    CT_STORE(stream->room,
             CT_LOAD(stream->feeding_rate) ? (uint32_t)CT_MIN(surely_within(block), most) : 0);
}
