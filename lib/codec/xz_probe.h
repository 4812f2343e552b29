/* Telling what a lzma_stream is for, when it was set up before we came. Not in the archive. */
#ifndef CT_CODEC_XZ_PROBE_H
#define CT_CODEC_XZ_PROBE_H

#include <string.h>

#include "codec/xz_streams.h"

/* The function that made the coder. Its address has been the third word of the state since 5.0. */
static inline uintptr_t ct_xz_initialiser(const void *state)
{
    uintptr_t initialiser;
    memcpy(&initialiser, (const char *)state + 2 * sizeof initialiser, sizeof initialiser);
    return initialiser;
}

/* `sibling` is a function of the stream's copy of the codec. */
enum ct_xz_role ct_xz_probe(uintptr_t initialiser, uintptr_t sibling, bool *has_workers);

#endif
