/*
 * Running totals of the frames that are being streamed, in a table of fixed size. An entry is
 * found by its context, which one thread uses at a time. When the table is crowded, as by streams
 * that are never ended, an entry is taken over: that can cost a ratio its accuracy, never a total.
 */
#ifndef CT_CORE_STREAM_H
#define CT_CORE_STREAM_H

#include "core/call.h"

struct ct_stream {
    const void *_Atomic context;
    ct_word uncompressed, compressed;
    ct_word consumed, produced;               /* the progress as of the last output */
    ct_word latest_consumed, latest_produced; /* and its last increase */
    _Atomic uint32_t returned_input;          /* counted, then handed back to be taken again */
    _Atomic uint8_t flags;                    /* of struct ct_settings */
};

/* What one call did to a stream. */
struct ct_step {
    int64_t input; /* negative if the codec handed input back */
    uint64_t output;
    bool ended, failed;
    /*
     * How much of the frame's input a compressor has turned into how much output, flushed or not.
     * Where these are 0, the stream's totals stand in for them.
     */
    uint64_t consumed, produced;
};

/* NULL if there is none. */
struct ct_stream *ct_stream_find(const void *context);
/* Finds or starts one. */
struct ct_stream *ct_stream_open(const void *context);
void ct_stream_forget(const void *context);

/* Fills in the call's figures. A frame that ended or failed is forgotten. */
void ct_stream_step(struct ct_stream *stream, struct ct_call *call, struct ct_step step);

#endif
