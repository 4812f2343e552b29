/*
 * A recording, read and replayed. No input would get past the checksums, so the bytes are read as
 * they are and then again with their checksums put right. The same bytes are also a buffer that
 * hosts wrote.
 */
#include "fuzz.h"

#include "cli/engines/replay/player.h"

static void read_all(char *bytes, size_t size)
{
    struct ct_recording recording;
    struct ct_player player = { 0 };
    struct ct_supplements supplements = { 0 };
    ct_recording_open(&recording, fmemopen(bytes, size, "r"));
    recording.supplements = &supplements;
    while (ct_recording_next_call(&recording)) {
        /* These would only take time and memory in the codecs. */
        recording.call.level = CT_MIN(recording.call.level, 1);
        recording.call.window_log = CT_MIN(recording.call.window_log, 18);
        recording.call.workers = 0;
        if (recording.call.codec != CT_LZ4)
            recording.call.parameters = recording.call.dictionary_parameters = 0;
        if (recording.call.direction == COMPTRACE_COMPRESS || recording.call.codec == CT_ZLIB ||
            recording.call.codec == CT_LZ4)
            ct_player_play(&player, &recording);
    }
    ct_player_finish(&player, !recording.has_end);
    ct_player_free(&player);
    ct_recording_close(&recording);
    ct_arena_free(&supplements.arena);
}

static void take_all(const uint8_t *data, size_t size)
{
    enum { CAPACITY = 4096 };
    static _Alignas(CT_ENTRY_ALIGNMENT) char ring[CAPACITY], payload[CAPACITY / 2];
    struct ct_call_buffer_header header = { 0 };
    struct ct_call_buffer call_buffer = { .header = &header, .ring = ring, .capacity = CAPACITY };
    memcpy(ring, data, CT_MIN(size, CAPACITY));
    CT_STORE(header.written, size & ~(size_t)(CT_ENTRY_ALIGNMENT - 1));
    struct ct_call_part part;
    for (struct ct_recorded_call call;
         ct_call_buffer_take(&call_buffer, &call, &part, payload, true);)
        REQUIRE(part.size <= sizeof payload && part.offset + part.size <= ct_payload_size(&call));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    char *bytes = memcpy(malloc(size), data, size);
    read_all(bytes, size);
    struct ct_record_header header;
    for (size_t at = sizeof(struct ct_recording_header); at + sizeof header <= size;
         at += sizeof header + header.size) {
        memcpy(&header, bytes + at, sizeof header);
        header = ct_record_header_for(header.type, bytes + at + sizeof header,
                                      (uint32_t)CT_MIN(header.size, size - at - sizeof header));
        memcpy(bytes + at, &header, sizeof header);
    }
    read_all(bytes, size);
    free(bytes);
    take_all(data, size);
    return 0;
}
