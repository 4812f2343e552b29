/*
 * What is known of a codec's contexts: their settings, and the running totals of their frames. The
 * table has a fixed size. An entry is found by its context, which one thread uses at a time. When
 * the table is crowded, as by streams that are never ended, the longest unused entry is taken over:
 * that can cost a site its level or a ratio its accuracy, never a total.
 */
#ifndef CT_CALL_STREAM_H
#define CT_CALL_STREAM_H

#include "call/call.h"

/* The fields are atomic because an entry may be taken over while it is in use. */
struct ct_stream {
    ct_word settings;  /* a struct ct_settings */
    ct_word last_used; /* the number of evictions by then */
    ct_word uncompressed, compressed;
    ct_word stretch_start_uncompressed,
        stretch_start_compressed; /* as of the end of the last stretch */
    ct_word frame_ns, stretch_start_ns;
    ct_word setup_ns;
    ct_word fingerprint;             /* a hash of some of the frame's bytes */
    _Atomic uint32_t returned_input; /* counted, then handed back to be taken again */
    _Atomic uint32_t room;           /* for more input, before the codec has to do any work */
    _Atomic uint32_t steps;          /* of this frame, not counting the fast ones */
    _Atomic ct_signatures signature;
    atomic_bool outlives_frames, new_context;
    _Atomic uint8_t detail; /* xz's role, or zlib's other settings */
};

/* What one call did to a stream. */
struct ct_step {
    const void *input_start, *output_start;
    int64_t input; /* negative if the codec handed input back */
    uint64_t output;
    bool ended, failed;
    bool flushed;      /* the call asked for all the output so far */
    uint8_t flush;     /* an enum ct_flush */
    bool holds_output; /* there may be more than it had room for */
    /* How much of the frame's input a compressor has turned into how much output, if it tells. */
    uint64_t consumed, produced;
};

/* NULL if there is none. */
__attribute__((pure)) struct ct_stream *ct_stream_find(enum ct_codec codec, const void *context);
/* Finds or starts one, with unknown settings. It is dropped when its frame ends. */
struct ct_stream *ct_stream_open(enum ct_codec codec, const void *context);
/* Starts one anew that stays until ct_stream_forget. */
struct ct_stream *ct_stream_track(enum ct_codec codec, const void *context,
                                  struct ct_settings settings);
void ct_stream_copy(enum ct_codec codec, const void *copy, const void *original);
void ct_stream_forget(enum ct_codec codec, const void *context);

/* The next five take NULL too. Restarting drops the frame so far, and its dictionary. */
void ct_stream_restart(struct ct_stream *stream);
struct ct_settings ct_stream_settings(const struct ct_stream *stream);
void ct_stream_set(struct ct_stream *stream, struct ct_settings settings);
void ct_stream_note_dictionary(struct ct_stream *stream);
/* Marks it as in use, which opening does too. */
void ct_stream_touch(struct ct_stream *stream);

/* Like ct_leave, for a call on a stream. The settings are the stream's, if it has any. */
bool ct_stream_leave(struct ct_call *call, struct ct_stream *stream, const struct ct_step *step,
                     uint64_t time_ns);
/* The whole end of such a call. */
void ct_stream_finish(struct ct_call *call, const void *context, const struct ct_step *step);
/* Adds a step that was not timed and is no sample to the stream, and returns its figures. */
struct ct_figures ct_stream_add(struct ct_stream *stream, const struct ct_step *step);

/* The same for one that only took input. False if it is not as simple as that. */
static CT_INLINE bool ct_stream_buffer(struct ct_stream *stream, uint64_t input)
{
    uint32_t room = CT_LOAD(stream->room);
    if (input >= room)
        return false;
    CT_STORE(stream->room, room - (uint32_t)input);
    CT_STORE(stream->uncompressed, CT_LOAD(stream->uncompressed) + input);
    return true;
}

#endif
