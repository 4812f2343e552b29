/* What is known of a codec's contexts: their settings, and the running totals of their frames. */
#ifndef CT_CALL_STREAM_H
#define CT_CALL_STREAM_H

#include "call/call.h"
#include "call/stream_table.h"

/* What one call did to a stream. */
struct ct_step {
    const void *input_start, *output_start;
    int64_t input; /* negative if the codec handed input back */
    uint64_t output;
    bool ended, failed;
    bool flushed;      /* the call asked for all the output so far */
    uint8_t flush;     /* an enum ct_flush */
    bool holds_output; /* there may be more than it had room for */
    bool works_as_fed; /* see stream_room.h */
    /* How much of the frame's input a compressor has turned into how much output, if it tells. */
    uint64_t consumed, produced;
};

/* Finds or starts one, with unknown settings. It is dropped when its frame ends. */
struct ct_stream *ct_stream_open(enum ct_codec codec, const void *context);
/* Starts one anew that stays until ct_stream_forget. */
struct ct_stream *ct_stream_track(enum ct_codec codec, const void *context,
                                  struct ct_settings settings);
void ct_stream_copy(enum ct_codec codec, const void *copy, const void *original);
void ct_stream_forget(enum ct_codec codec, const void *context);
/*
 * For a context that is new or was reset, maybe in the middle of a frame. It is forgotten, unless
 * it has been given a dictionary and has yet to use it.
 */
void ct_stream_expect_frame(enum ct_codec codec, const void *context);
/* For a context that is not tracked. `is_new` is the condition of ct_stream_expect_frame. */
void ct_stream_give_dictionary(enum ct_codec codec, const void *context, bool is_new);

/* The next four take NULL too. Restarting drops the frame so far, and its dictionary. */
void ct_stream_restart(struct ct_stream *stream);
struct ct_settings ct_stream_settings(const struct ct_stream *stream);
void ct_stream_set(struct ct_stream *stream, struct ct_settings settings);
void ct_stream_note_dictionary(struct ct_stream *stream);

/* Like ct_leave, for a call on a stream. The settings are the stream's, if it has any. */
bool ct_stream_leave(struct ct_call *call, struct ct_stream *stream, const struct ct_step *step,
                     struct ct_duration time);
/* The whole end of such a call. */
void ct_stream_finish(struct ct_call *call, const void *context, const struct ct_step *step);
/* Adds a step that was not timed and is no sample to the stream, and returns its figures. */
struct ct_figures ct_stream_add(struct ct_stream *stream, const struct ct_step *step);

#endif
