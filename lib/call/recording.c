#include "call/recording.h"

#include <string.h>

#include "base/os.h"

static bool can_copy(struct ct_bytes bytes)
{
    return !bytes.size || bytes.start;
}

/* A decompressor stops at its frame's end, so the size that it was offered may be too large. */
static bool has_bytes(const struct ct_call *call, struct ct_bytes uncompressed,
                      struct ct_bytes compressed)
{
    if (call->figures.failed || uncompressed.size != call->figures.uncompressed ||
        !can_copy(uncompressed))
        return false;
    return call->measurement.direction == COMPTRACE_COMPRESS ||
           (compressed.size == call->figures.compressed && can_copy(compressed) &&
            (!compressed.size || ct_readable((uintptr_t)compressed.start + compressed.size - 1)));
}

/* The size of the optional fields, if these bytes start with a whole gzip header. */
static uint32_t gzip_extra_in(struct ct_bytes output)
{
    enum {
        FLAGS = 3,
        FIXED_SIZE = 10,
        HAS_CHECK = 2,
        HAS_EXTRA = 4,
        HAS_NAME = 8,
        HAS_COMMENT = 16
    };
    const uint8_t *bytes = output.start;
    if (output.size < FIXED_SIZE + 2 || memcmp(bytes, "\x1f\x8b\x08", FLAGS) != 0)
        return 0;
    uint64_t size = FIXED_SIZE;
    if (bytes[FLAGS] & HAS_EXTRA)
        size += 2U + bytes[FIXED_SIZE] + 256U * bytes[FIXED_SIZE + 1];
    for (unsigned text = HAS_NAME; text <= HAS_COMMENT; text *= 2)
        if (bytes[FLAGS] & text && size <= output.size)
            size += strnlen((const char *)bytes + size, output.size - size) + 1;
    size += bytes[FLAGS] & HAS_CHECK ? 2 : 0;
    return size <= output.size ? (uint32_t)(size - FIXED_SIZE) : 0;
}

static void name_supplements(struct ct_recorded_call *recorded, const struct ct_supplement_ids *ids)
{
    recorded->parameters = ids->parameters;
    /* Otherwise it may be left from an earlier frame, or an earlier context at that address. */
    if (recorded->flags & COMPTRACE_DICTIONARY) {
        recorded->dictionary = ids->dictionary;
        recorded->dictionary_parameters = ids->dictionary_parameters;
    }
}

CT_NOINLINE void ct_recording_add(const struct ct_call *call, const struct comptrace_record *sample)
{
    struct ct_call_buffer *call_buffer = &ct_process->call_buffer;
    struct ct_thread *thread = ct_thread();
    const struct ct_evidence *evidence = &call->evidence;
    bool compresses = call->measurement.direction == COMPTRACE_COMPRESS;
    struct ct_bytes uncompressed = compresses ? evidence->input : evidence->output;
    struct ct_bytes compressed = compresses ? evidence->output : evidence->input;
    if (!thread->number)
        thread->number = (uint32_t)CT_ADD(call_buffer->header->threads_seen, 1) + 1;
    struct ct_recorded_call recorded = {
        .unix_ns = sample->unix_ns - sample->time_ns,
        .time_ns = sample->time_ns,
        .cpu_ns = sample->cpu_ns,
        .setup_ns = evidence->setup_ns,
        .site_id = sample->site_id,
        .uncompressed_bytes = sample->uncompressed_bytes,
        .compressed_bytes = sample->compressed_bytes,
        .pid = sample->pid,
        .thread = thread->number,
        .flags = sample->flags |
                 (has_bytes(call, uncompressed, compressed) ? 0U : CT_CALL_NO_BYTES) |
                 (call->figures.frame_ended ? CT_CALL_ENDS_FRAME : 0U) |
                 (evidence->new_context ? CT_CALL_NEW_CONTEXT : 0U),
        .level = sample->level,
        .workers = call->settings.workers,
        .codec = call->measurement.codec,
        .direction = call->measurement.direction,
        .window_log = call->settings.window_log,
        .flush = CT_FINISH,
    };
    if (evidence->position.stream) {
        recorded.flags |=
            CT_CALL_IN_STREAM | (evidence->position.new_context ? CT_CALL_NEW_CONTEXT : 0U);
        recorded.stream = evidence->position.stream;
        recorded.step = evidence->position.step;
        recorded.flush = evidence->position.flush;
        recorded.detail = evidence->position.detail;
    }
    if (compressed.start && !call->figures.failed) {
        recorded.head_size = (uint8_t)CT_MIN(compressed.size, CT_HEAD_SIZE);
        memcpy(recorded.head, compressed.start, recorded.head_size);
        if (compresses && !recorded.step &&
            (recorded.codec == CT_ZLIB || recorded.codec == CT_ZLIB_NG ||
             recorded.codec == CT_IGZIP))
            recorded.gzip_extra = gzip_extra_in(compressed);
    }
    if (call->has_supplements)
        name_supplements(&recorded, &call->supplements);
    if (call->origin.name)
        memcpy(recorded.function, call->origin.name,
               strnlen(call->origin.name, CT_FUNCTION_SIZE - 1));
    ct_call_buffer_put(call_buffer, &recorded, uncompressed.start, compressed.start);
}
