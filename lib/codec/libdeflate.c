/* Wrappers for libdeflate, which has only one-shot calls and cannot be asked its version. */
#include "catalog/abi/libdeflate.h"
#include "codec/wrap.h"

enum { WINDOW_LOG = 15, DEFAULT_LEVEL = 6 };

static struct libdeflate_compressor *allocated(struct libdeflate_compressor *compressor,
                                               const struct ct_setup *setup, int level)
{
    if (compressor) {
        ct_setup_end(setup, COMPTRACE_COMPRESS, compressor);
        ct_stream_track(CT_LIBDEFLATE, compressor,
                        ct_level(level < 0 ? DEFAULT_LEVEL : level, WINDOW_LOG));
    }
    return compressor;
}

CT_TRACKER(NULL, struct libdeflate_compressor *, NULL, libdeflate_alloc_compressor, (int level),
           (level))
{
    struct ct_setup setup = ct_setup_begin(CT_LIBDEFLATE, call->origin.stack_pointer);
    return allocated(real(level), &setup, level);
}

CT_OPTIONAL(libdeflate_alloc_compressor_ex);
CT_TRACKER(NULL, struct libdeflate_compressor *, NULL, libdeflate_alloc_compressor_ex,
           (int level, const struct libdeflate_options *options), (level, options))
{
    struct ct_setup setup = ct_setup_begin(CT_LIBDEFLATE, call->origin.stack_pointer);
    return allocated(real(level, options), &setup, level);
}

CT_TRACKER(NULL, void, (void)0, libdeflate_free_compressor,
           (struct libdeflate_compressor * compressor), (compressor))
{
    ct_stream_forget(CT_LIBDEFLATE, compressor);
    struct ct_setup setup = ct_setup_begin(CT_LIBDEFLATE, call->origin.stack_pointer);
    real(compressor);
    ct_setup_end(&setup, COMPTRACE_COMPRESS, NULL);
}

#define BUFFERS const void *src, size_t size, void *dst, size_t capacity
#define PASS_BUFFERS src, size, dst, capacity

static size_t compressed(struct ct_call *call, size_t result, const void *compressor,
                         struct ct_bytes input, const void *dst)
{
    bool sampled = ct_leave_frame(call, (struct ct_outcome){ input, { dst, result }, !result });
    struct ct_stream *tracked = ct_stream_find(CT_LIBDEFLATE, compressor);
    ct_stream_touch(tracked);
    if (sampled) {
        call->settings = ct_stream_settings(tracked);
        ct_sample(call);
    }
    return result;
}

#define COMPRESSOR(name)                                                                           \
    CT_WRAPPER(NULL, size_t, 0, name, (struct libdeflate_compressor * compressor, BUFFERS),        \
               (compressor, PASS_BUFFERS),                                                         \
               ct_enter(entry, (struct ct_call_facts){ CT_LIBDEFLATE, COMPTRACE_COMPRESS,          \
                                                       compressor, dst }))                         \
    {                                                                                              \
        return compressed(call, real(compressor, PASS_BUFFERS), compressor,                        \
                          (struct ct_bytes){ src, size }, dst);                                    \
    }

/* A call that is not asked for a size has taken all that it was offered, or filled its output. */
#define DECOMPRESSOR(name, parameters, arguments, taken)                                           \
    CT_WRAPPER(                                                                                    \
        NULL, enum libdeflate_result, LIBDEFLATE_BAD_DATA, name,                                   \
        (struct libdeflate_decompressor * decompressor, BUFFERS, CT_LIST parameters),              \
        (decompressor, PASS_BUFFERS, CT_LIST arguments),                                           \
        ct_enter(entry, (struct ct_call_facts){ CT_LIBDEFLATE, COMPTRACE_DECOMPRESS, decompressor, \
                                                dst, .is_small = ct_is_small(size, capacity),      \
                                                .expected_ns = 1000 + 4 * size }))                 \
    {                                                                                              \
        enum libdeflate_result result = real(decompressor, PASS_BUFFERS, CT_LIST arguments);       \
        bool done = result == LIBDEFLATE_SUCCESS;                                                  \
        ct_finish(entry,                                                                           \
                  (struct ct_outcome){ { src, done ? (taken) : size },                             \
                                       { dst, done && written ? *written : capacity },             \
                                       !done },                                                    \
                  CT_UNKNOWN_SETTINGS);                                                            \
        return result;                                                                             \
    }

#define FORMAT(format)                                                                             \
    COMPRESSOR(libdeflate_##format##_compress)                                                     \
    DECOMPRESSOR(libdeflate_##format##_decompress, (size_t * written), (written), size)            \
    CT_OPTIONAL(libdeflate_##format##_decompress_ex);                                              \
    DECOMPRESSOR(libdeflate_##format##_decompress_ex, (size_t * read, size_t * written),           \
                 (read, written), read ? *read : size)

FORMAT(deflate)
FORMAT(zlib)
FORMAT(gzip)
