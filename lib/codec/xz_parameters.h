/* liblzma's filters and presets, as a recording keeps them. */
#ifndef CT_CODEC_XZ_PARAMETERS_H
#define CT_CODEC_XZ_PARAMETERS_H

#include "call/supplements.h"
#include "catalog/abi/xz.h"

/* A function's arguments, which liblzma has accepted. Of those after the second, one at most is
 * set. */
struct ct_xz_choice {
    enum ct_xz_container container;
    bool decodes;
    const uint32_t *preset;
    const lzma_options_lzma *options;
    const lzma_filter *filters;
    const lzma_block *block;
    const lzma_mt *threaded;
};

void ct_xz_record(struct ct_call *call, struct ct_xz_choice choice);
void ct_xz_remember(const lzma_stream *stream, struct ct_xz_choice choice);
/* For new filters in a stream that goes on. */
void ct_xz_remember_update(const lzma_stream *stream, const lzma_filter *filters);

#endif
