/* What stands around the deflate data of a frame. */
#ifndef CT_CLI_ENGINES_CODERS_DEFLATE_FRAMING_H
#define CT_CLI_ENGINES_CODERS_DEFLATE_FRAMING_H

#include "cli/engines/coders/coder.h"

enum ct_framing { CT_RAW_FRAMING, CT_ZLIB_FRAMING, CT_GZIP_FRAMING };

/* Only some compressing streams say how they were set up. The rest go by their first bytes. */
static inline enum ct_framing ct_framing_of(const struct ct_coder_settings *settings)
{
    enum { GZIP_MAGIC = 0x1f, METHOD_BITS = 0x8f, DEFLATED = 8, HEADER_DIVISOR = 31 };
    const struct ct_recorded_call *call = &settings->call;
    if (call->detail & CT_ZLIB_RAW)
        return CT_RAW_FRAMING;
    if (!call->head_size)
        return CT_ZLIB_FRAMING;
    if (call->head[0] == GZIP_MAGIC)
        return CT_GZIP_FRAMING;
    bool is_zlib =
        (call->head[0] & METHOD_BITS) == DEFLATED &&
        (call->head_size < 2 || (call->head[0] << 8 | call->head[1]) % HEADER_DIVISOR == 0);
    return is_zlib ? CT_ZLIB_FRAMING : CT_RAW_FRAMING;
}

#endif
