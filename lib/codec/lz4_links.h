/* What a recording keeps of lz4's streams of blocks, so that a replay can link them alike. */
#ifndef CT_CODEC_LZ4_LINKS_H
#define CT_CODEC_LZ4_LINKS_H

#include "call/supplements.h"

/* A version of 0 is taken for a new one. This is for before the call, and the next for after it. */
void ct_lz4_record_fast_link(struct ct_call *call, unsigned version, const void *stream,
                             struct ct_bytes block);
void ct_lz4_record_high_link(struct ct_call *call, const void *stream, const void *block);
void ct_lz4_record_decoder_link(struct ct_call *call, const void *stream);

/* The part of a dictionary that lz4 can refer to. */
struct ct_bytes ct_lz4_usable(const void *dictionary, uint64_t size);

#endif
