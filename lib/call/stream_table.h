/*
 * The open streams, found by their context, which one thread uses at a time. Past the table's
 * limit, as with streams that are never ended, the longest unused entry is taken over: that can
 * cost a site its level or a ratio its accuracy, never a total.
 */
#ifndef CT_CALL_STREAM_TABLE_H
#define CT_CALL_STREAM_TABLE_H

#include "base/compiler.h"
#include "catalog/codecs.h"
#include "catalog/signatures.h"

/* The fields are atomic because an entry may be taken over while it is in use. */
struct ct_stream {
    ct_word settings; /* a struct ct_settings */
    ct_word uncompressed, compressed;
    ct_word stretch_start_uncompressed,
        stretch_start_compressed; /* as of the end of the last stretch */
    ct_word frame_ns, stretch_start_ns;
    ct_word setup_ns;
    ct_word fingerprint; /* a hash of some of the frame's bytes */
    ct_word input_sum;
    ct_word last_site;               /* of this frame's last sample */
    _Atomic uint32_t last_used;      /* the number of evictions by then */
    _Atomic uint32_t returned_input; /* counted, then handed back to be taken again */
    _Atomic uint32_t steps;          /* of this frame, not counting the fast ones */
    _Atomic uint32_t opening_ns;
    _Atomic uint32_t room, feeding_rate, block_start, fed_bytes, fed_ns; /* see stream_room.h */
    _Atomic ct_signatures signature;
    _Atomic uint8_t dictionary_log;
    atomic_bool outlives_frames, new_context, sets_up;
    _Atomic uint8_t reading, repetition; /* see ct_follow_input, also for `input_sum` */
    atomic_bool is_followed; /* the next call that flushes or ends it is linked to `last_site` */
    _Atomic uint8_t detail;  /* xz's role, lz4's autoFlush, or zlib's other settings */
};

/* NULL if there is none. */
__attribute__((pure)) struct ct_stream *ct_stream_find(enum ct_codec codec, const void *context);
/* Takes an entry for a context that has none. Its fields are left from another stream. */
struct ct_stream *ct_stream_claim(enum ct_codec codec, const void *context);
void ct_stream_release(struct ct_stream *stream);
/* Marks it as in use. Takes NULL too. */
void ct_stream_touch(struct ct_stream *stream);
/* From 1, and different for all open streams. */
uint32_t ct_stream_number(const struct ct_stream *stream);

#endif
