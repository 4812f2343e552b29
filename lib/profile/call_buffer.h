/*
 * The buffer through which hosts hand their calls, with the bytes, to `comptrace record`. It is a
 * ring in a file with no name, so that no payload outlasts those that use it. Many write and one
 * reads. As in a live file, a writer may die at any instruction or write anything, so each entry
 * proves itself by its stamp and its checksum.
 */
#ifndef CT_PROFILE_CALL_BUFFER_H
#define CT_PROFILE_CALL_BUFFER_H

#include "base/compiler.h"
#include "catalog/codecs.h"
#include "profile/call_parameters.h"

#define CT_CALL_BUFFER_VARIABLE "COMPTRACE_RECORD_BUFFER"
/* A socket that hands out the buffer's descriptor, to hosts that may not open its link in /proc. */
#define CT_CALL_SOCKET_VARIABLE "COMPTRACE_RECORD_SOCKET"
#define CT_CALL_BUFFER_MAGIC "\211CTHAND3"

enum {
    CT_HEAD_SIZE = 20,
    CT_FUNCTION_SIZE = 40,
    CT_CALL_BUFFER_START = 4096,
    CT_ENTRY_ALIGNMENT = 64,
    CT_LARGEST_PAYLOAD = 1 << 30
};

/* What a call on a stream asked for, once it had given all its input. */
enum ct_flush {
    CT_NO_FLUSH,
    CT_SYNC_FLUSH,
    CT_FULL_FLUSH,
    CT_PARTIAL_FLUSH,
    CT_BLOCK_FLUSH,
    CT_FINISH
};

/* These follow the bits of enum comptrace_flag. */
enum ct_call_flag {
    CT_CALL_IN_STREAM = 1 << 16, /* `stream` and `step` are set; otherwise it is a one-shot call */
    CT_CALL_ENDS_FRAME = 1 << 17,
    CT_CALL_NEW_CONTEXT = 1 << 18, /* the frame had a context of its own */
    CT_CALL_NO_BYTES = 1 << 19,    /* they could not be looked at */
    CT_CALL_AFTER_GAP = 1 << 20,   /* earlier calls of its frame are missing */
    /* Only in the buffer. It is no call: its bytes are a supplement, and `dictionary` their id. */
    CT_CALL_IS_SUPPLEMENT = 1 << 21
};

/* In `detail`, zlib has its memLevel, its strategy and whether it is raw. */
enum {
    CT_ZLIB_MEMORY_MASK = 15,
    CT_ZLIB_STRATEGY_SHIFT = 4,
    CT_ZLIB_STRATEGY_MASK = 7,
    CT_ZLIB_RAW = 128
};

/*
 * One call, here and in a recording (doc/formats.md). Its uncompressed bytes follow it, and for a
 * decompression then its compressed ones.
 */
struct ct_recorded_call {
    uint64_t unix_ns, time_ns, setup_ns, site_id, stream;
    uint64_t frame; /* this and the next two are the command's to fill in */
    float weight, sampling_size;
    uint64_t uncompressed_bytes, compressed_bytes;
    uint32_t pid, thread, step, flags;
    int32_t level;
    uint16_t workers;
    uint8_t codec, direction, window_log, flush, detail, head_size;
    uint8_t head[CT_HEAD_SIZE]; /* the first compressed bytes, which tell of the framing */
    char function[CT_FUNCTION_SIZE];
    /* Version 1 of the recording ends here. */
    uint64_t cpu_ns;
    /* The ids of supplements, or 0. All but the first hold a list of struct ct_parameter. */
    uint64_t dictionary, parameters;
    uint32_t dictionary_parameters;
    uint32_t gzip_extra; /* the size of a name and other such fields, in the header that it wrote */
};

_Static_assert(sizeof(struct ct_recorded_call) == 192, "the recording's format");

static inline uint64_t ct_payload_size(const struct ct_recorded_call *call)
{
    return call->flags & CT_CALL_NO_BYTES
               ? 0
               : call->uncompressed_bytes +
                     (call->direction == COMPTRACE_COMPRESS ? 0 : call->compressed_bytes);
}

/* What one entry holds of its call's payload. Only a payload too large for the ring has several. */
struct ct_call_part {
    uint64_t call_id; /* the position of its first entry */
    uint64_t offset, size;
};

struct ct_call_buffer_header {
    char magic[8];
    ct_word writers_wait, closed, heartbeat, threads_seen, too_large;
    uint64_t reserved[2];
    ct_word written; /* this and the next count bytes since the start */
    uint64_t rest_of_line[7];
    ct_word read;
};

/* One process's view. Starts zeroed. */
struct ct_call_buffer {
    struct ct_call_buffer_header *header;
    char *ring;
    uint64_t capacity;
    uint64_t position, stuck_since_ns, written_when_stuck; /* the reader's own */
};

/* These return 0 or -errno. The descriptor stays open. */
int ct_call_buffer_map(struct ct_call_buffer *buffer, int fd);
/* By the link in /proc that CT_CALL_BUFFER_VARIABLE names, or else through the socket. */
int ct_call_buffer_attach(struct ct_call_buffer *buffer, const char *link);

/*
 * Drops the call and returns false if there is no room, unless writers are to wait and the reader
 * lives. Only then is a payload of more than half the capacity put, in parts.
 */
bool ct_call_buffer_put(struct ct_call_buffer *buffer, const struct ct_recorded_call *call,
                        const void *uncompressed, const void *compressed);

/*
 * Takes the next entry, or returns false. `bytes` has room for half the capacity. An entry that
 * stays unfinished is passed over after a while, or at once if `writers_are_gone`.
 */
bool ct_call_buffer_take(struct ct_call_buffer *buffer, struct ct_recorded_call *call,
                         struct ct_call_part *part, char *bytes, bool writers_are_gone);

#endif
