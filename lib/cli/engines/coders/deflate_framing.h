/* What stands around the deflate data of a frame. */
#ifndef CT_CLI_ENGINES_CODERS_DEFLATE_FRAMING_H
#define CT_CLI_ENGINES_CODERS_DEFLATE_FRAMING_H

#include "cli/engines/coders/coder.h"

enum ct_framing { CT_RAW_FRAMING, CT_ZLIB_FRAMING, CT_GZIP_FRAMING };
enum { CT_GZIP_MAGIC = 0x1f };

/* libdeflate's functions and some compressing streams say it. The rest go by their first bytes. */
static inline enum ct_framing ct_framing_of(const struct ct_coder_settings *settings)
{
    enum { METHOD_BITS = 0x8f, DEFLATED = 8, HEADER_DIVISOR = 31 };
    const struct ct_recorded_call *call = &settings->call;
    if (call->codec == CT_LIBDEFLATE && call->function[0])
        return ct_function_contains(settings, "_gzip_")      ? CT_GZIP_FRAMING
               : ct_function_contains(settings, "_deflate_") ? CT_RAW_FRAMING
                                                             : CT_ZLIB_FRAMING;
    if (call->detail & CT_ZLIB_RAW)
        return CT_RAW_FRAMING;
    if (!call->head_size)
        return CT_ZLIB_FRAMING;
    if (call->head[0] == CT_GZIP_MAGIC)
        return CT_GZIP_FRAMING;
    bool is_zlib =
        (call->head[0] & METHOD_BITS) == DEFLATED &&
        (call->head_size < 2 || (call->head[0] << 8 | call->head[1]) % HEADER_DIVISOR == 0);
    return is_zlib ? CT_ZLIB_FRAMING : CT_RAW_FRAMING;
}

/* For settings that imitate no call. */
static inline void ct_set_framing(struct ct_coder_settings *settings, enum ct_framing framing)
{
    settings->call.detail = framing == CT_RAW_FRAMING ? CT_ZLIB_RAW : 0;
    settings->call.head[0] = CT_GZIP_MAGIC;
    settings->call.head_size = framing == CT_GZIP_FRAMING;
}

#endif
