/* Wrapping the functions that set up a lzma_stream. The rest is in xz.c. */
#ifndef CT_CODEC_XZ_STREAMS_H
#define CT_CODEC_XZ_STREAMS_H

#include "catalog/abi/xz.h"
#include "codec/wrap.h"
#include "codec/xz_parameters.h"

enum ct_xz_role { CT_XZ_UNSEEN, CT_XZ_ENCODER, CT_XZ_DECODER, CT_XZ_INDEXER, CT_XZ_UNKNOWN };

struct ct_settings ct_xz_from_options(const struct ct_call *call, const lzma_options_lzma *options);
void ct_xz_track(const lzma_stream *stream, enum ct_xz_role role, struct ct_settings settings);

/* Setting up a stream that has been used before reuses its memory. The rest is its ct_xz_choice. */
#define CT_XZ_INIT(role, name, parameters, arguments, settings, ...)                               \
    CT_TRACKER(NULL, lzma_ret, LZMA_PROG_ERROR, name, (lzma_stream * stream, CT_LIST parameters),  \
               (stream, CT_LIST arguments))                                                        \
    {                                                                                              \
        bool is_new = (role) == CT_XZ_ENCODER && stream && !stream->internal;                      \
        struct ct_setup setup =                                                                    \
            is_new ? ct_setup_begin(CT_XZ, call->origin.stack_pointer) : (struct ct_setup){ 0 };   \
        lzma_ret result = real(stream, CT_LIST arguments);                                         \
        if (result == LZMA_OK && stream) {                                                         \
            ct_setup_end(&setup, COMPTRACE_COMPRESS, stream->internal);                            \
            if (ct_is_being_recorded())                                                            \
                ct_xz_remember(stream, (struct ct_xz_choice){ __VA_ARGS__ });                      \
            ct_xz_track(stream, role, settings);                                                   \
        }                                                                                          \
        return result;                                                                             \
    }
#define CT_XZ_DECODER_INIT(name, parameters, arguments)                                            \
    CT_XZ_INIT(CT_XZ_DECODER, name, parameters, arguments, CT_UNKNOWN_SETTINGS, CT_XZ_STREAM)

#endif
