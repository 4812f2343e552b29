/* What the wrappers of lz4's blocks and of its frames share. Levels are numbered as for frames. */
#ifndef CT_CODEC_LZ4_CALLS_H
#define CT_CODEC_LZ4_CALLS_H

#include "catalog/abi/lz4.h"
#include "codec/wrap.h"

enum { CT_LZ4_WINDOW_LOG = 16, CT_LZ4_FAST = 1 };

CT_DECLARE_HELPER(LZ4_versionNumber);

static inline unsigned ct_lz4_version(uintptr_t function)
{
    __typeof__(&LZ4_versionNumber) ask = CT_HELPER(LZ4_versionNumber, function);
    return ask ? (unsigned)ask() : 0;
}

#endif
