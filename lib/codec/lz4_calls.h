/* What the wrappers of lz4's blocks and of its frames share. Levels are numbered as for frames. */
#ifndef CT_CODEC_LZ4_CALLS_H
#define CT_CODEC_LZ4_CALLS_H

#include "catalog/abi/lz4.h"
#include "codec/lz4_links.h"
#include "codec/wrap.h"

enum { CT_LZ4_WINDOW_LOG = 16, CT_LZ4_FAST = 1 };

/* It is in lz4.c, which is so taken from the archive too: doctor knows the wrappers by that one. */
unsigned ct_lz4_version(uintptr_t function);

#endif
