/* Wrappers for miniz's decompressor. Its zip reader is counted at these calls. */
#include "codec/miniz_calls.h"

static void decompressed(struct ct_call *call, struct ct_outcome outcome)
{
    ct_finish_frame(call, outcome, CT_UNKNOWN_SETTINGS);
}

CT_OPTIONAL(tinfl_decompress_mem_to_heap);
CT_WRAPPER(ct_miniz_version, void *, NULL, tinfl_decompress_mem_to_heap,
           (const void *src, size_t size, size_t *dst_size, int flags),
           (src, size, dst_size, flags),
           ct_miniz_enter(entry, COMPTRACE_DECOMPRESS, NULL, CT_OUTER))
{
    void *dst = real(src, size, dst_size, flags);
    decompressed(call, (struct ct_outcome){ { src, size }, { dst, *dst_size }, !dst });
    return dst;
}

CT_OPTIONAL(tinfl_decompress_mem_to_mem);
CT_WRAPPER(ct_miniz_version, size_t, SIZE_MAX, tinfl_decompress_mem_to_mem,
           (void *dst, size_t capacity, const void *src, size_t size, int flags),
           (dst, capacity, src, size, flags),
           ct_miniz_enter(entry, COMPTRACE_DECOMPRESS, NULL, CT_OUTER))
{
    size_t written = real(dst, capacity, src, size, flags);
    decompressed(call, (struct ct_outcome){ { src, size }, { dst, written }, written == SIZE_MAX });
    return written;
}

CT_OPTIONAL(tinfl_decompress_mem_to_callback);
CT_WRAPPER(ct_miniz_version, int, false, tinfl_decompress_mem_to_callback,
           (const void *src, size_t *size, tinfl_put_buf_func_ptr put, void *user, int flags),
           (src, size, put, user, flags),
           ct_miniz_enter(entry, COMPTRACE_DECOMPRESS, NULL, CT_OUTER))
{
    struct ct_miniz_sink sink = { &call->measurement, put, user };
    int result = real(src, size, ct_miniz_put, &sink, flags);
    decompressed(call, (struct ct_outcome){ { src, *size }, { NULL, sink.written }, result <= 0 });
    return result;
}

CT_WRAPPER(ct_miniz_version, tinfl_status, TINFL_STATUS_FAILED, tinfl_decompress,
           (tinfl_decompressor * state, const uint8_t *src, size_t *size, uint8_t *window,
            uint8_t *dst, size_t *dst_size, uint32_t flags),
           (state, src, size, window, dst, dst_size, flags),
           state &&ct_miniz_enter(entry, COMPTRACE_DECOMPRESS, state, CT_PLAIN))
{
    if (!state->m_state) /* the last frame may have been abandoned */
        ct_stream_forget(CT_MINIZ, state);
    tinfl_status status = real(state, src, size, window, dst, dst_size, flags);
    ct_stream_finish(call, state,
                     &(struct ct_step){ src, dst, (int64_t)*size, *dst_size,
                                        .ended = status == TINFL_STATUS_DONE,
                                        .failed = status < 0 });
    return status;
}
