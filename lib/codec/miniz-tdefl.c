/* Wrappers for miniz's compressor. Its zip and PNG writers are counted at these calls. */
#include "codec/miniz_calls.h"
#include "codec/zlib_like.h"

/* tdefl has flags in place of a level. These are the ones that miniz derives from each. */
static struct ct_settings settings_for(unsigned flags)
{
    enum { LAST_GREEDY = 3 };
    static const uint16_t probes[] = { 0, 1, 6, 32, 16, 32, 128, 256, 512, 768, 1500 };
    int level = flags & TDEFL_FORCE_ALL_RAW_BLOCKS ? 0 : COMPTRACE_LEVEL_UNKNOWN;
    /* Levels 3 and 5 have the same number of probes, and 3 is the greedy one. */
    for (int each = 1; level && each < (int)CT_COUNT(probes); each++)
        if (probes[each] == (flags & TDEFL_MAX_PROBES_MASK) &&
            !(level == LAST_GREEDY && flags & TDEFL_GREEDY_PARSING_FLAG))
            level = each;
    return ct_level(level, CT_DEFLATE_WINDOW_LOG);
}

static uint8_t detail_for(unsigned flags)
{
    int strategy = flags & TDEFL_RLE_MATCHES               ? Z_RLE
                   : flags & TDEFL_FILTER_MATCHES          ? Z_FILTERED
                   : flags & TDEFL_FORCE_ALL_STATIC_BLOCKS ? Z_FIXED
                   : flags & TDEFL_MAX_PROBES_MASK         ? Z_DEFAULT_STRATEGY
                                                           : Z_HUFFMAN_ONLY;
    return ct_deflate_detail((struct ct_deflate_parameters){
        .bits = flags & TDEFL_WRITE_ZLIB_HEADER ? CT_DEFLATE_WINDOW_LOG : -CT_DEFLATE_WINDOW_LOG,
        .memory = CT_DEFLATE_MEMORY,
        .strategy = strategy });
}

/* ---- One frame in one call ---- */

#define INPUT const void *src, size_t size

static void compressed(struct ct_call *call, struct ct_outcome outcome, int flags)
{
    call->evidence.new_context = call->evidence.sets_up = true;
    ct_finish_frame(call, outcome, settings_for((unsigned)flags));
}

CT_OPTIONAL(tdefl_compress_mem_to_heap);
CT_WRAPPER(ct_miniz_version, void *, NULL, tdefl_compress_mem_to_heap,
           (INPUT, size_t *dst_size, int flags), (src, size, dst_size, flags),
           ct_miniz_enter(entry, COMPTRACE_COMPRESS, NULL, CT_OUTERMOST))
{
    void *dst = real(src, size, dst_size, flags);
    compressed(call, (struct ct_outcome){ { src, size }, { dst, dst ? *dst_size : 0 }, !dst },
               flags);
    return dst;
}

CT_OPTIONAL(tdefl_compress_mem_to_mem);
CT_WRAPPER(ct_miniz_version, size_t, 0, tdefl_compress_mem_to_mem,
           (void *dst, size_t capacity, INPUT, int flags), (dst, capacity, src, size, flags),
           ct_miniz_enter(entry, COMPTRACE_COMPRESS, NULL, CT_OUTERMOST))
{
    size_t written = real(dst, capacity, src, size, flags);
    compressed(call, (struct ct_outcome){ { src, size }, { dst, written }, !written }, flags);
    return written;
}

CT_OPTIONAL(tdefl_compress_mem_to_output);
CT_WRAPPER(ct_miniz_version, int, false, tdefl_compress_mem_to_output,
           (INPUT, tdefl_put_buf_func_ptr put, void *user, int flags),
           (src, size, put, user, flags),
           put &&ct_miniz_enter(entry, COMPTRACE_COMPRESS, NULL, CT_OUTER))
{
    struct ct_miniz_sink sink = { &call->measurement, put, user };
    int done = real(src, size, ct_miniz_put, &sink, flags);
    compressed(call, (struct ct_outcome){ { src, size }, { NULL, sink.written }, !done }, flags);
    return done;
}

/* ---- Streams ---- */

/* A compressor holds its output function, so ours takes that place for the length of a call. */
struct diversion {
    struct ct_miniz_sink sink;
    tdefl_compressor *compressor;
};

static void restore(const struct diversion *diversion)
{
    diversion->compressor->m_pPut_buf_func = diversion->sink.put;
    diversion->compressor->m_pPut_buf_user = diversion->sink.user;
}

/* The host's function finds the compressor as it left it, and may never return. */
static int put_diverted(const void *bytes, int size, void *context)
{
    struct diversion *diversion = context;
    restore(diversion);
    int taken = ct_miniz_put(bytes, size, &diversion->sink);
    diversion->compressor->m_pPut_buf_func = put_diverted;
    diversion->compressor->m_pPut_buf_user = diversion;
    return taken;
}

static void divert(struct diversion *diversion, struct ct_call *call, tdefl_compressor *compressor)
{
    *diversion = (struct diversion){
        { &call->measurement, compressor->m_pPut_buf_func, compressor->m_pPut_buf_user }, compressor
    };
    if (diversion->sink.put) {
        compressor->m_pPut_buf_func = put_diverted;
        compressor->m_pPut_buf_user = diversion;
    }
}

static tdefl_status stepped(struct ct_call *call, tdefl_status status,
                            const struct diversion *diversion, struct ct_step step, int flush)
{
    struct ct_duration time = ct_call_time(call);
    const tdefl_compressor *compressor = diversion->compressor;
    struct ct_stream *stream = ct_stream_open(CT_MINIZ, compressor);
    if (diversion->sink.put) {
        restore(diversion);
        step.output = diversion->sink.written;
    }
    ct_stream_set(stream, settings_for(compressor->m_flags));
    CT_STORE(stream->detail, detail_for(compressor->m_flags));
    step.ended = status == TDEFL_STATUS_DONE;
    step.failed = status < 0;
    step.flushed = flush != Z_NO_FLUSH;
    step.flush = (uint8_t)ct_deflate_flush(flush);
    if (ct_stream_leave(call, stream, &step, time))
        ct_sample(call);
    return status;
}

CT_WRAPPER(ct_miniz_version, tdefl_status, TDEFL_STATUS_BAD_PARAM, tdefl_compress,
           (tdefl_compressor * compressor, const void *src, size_t *size, void *dst,
            size_t *dst_size, tdefl_flush flush),
           (compressor, src, size, dst, dst_size, flush),
           compressor &&ct_miniz_enter(entry, COMPTRACE_COMPRESS, compressor, CT_PLAIN))
{
    size_t offered = size ? *size : 0, room = dst_size ? *dst_size : 0;
    struct diversion diversion;
    divert(&diversion, call, compressor);
    tdefl_status status = real(compressor, src, size, dst, dst_size, flush);
    size_t taken = size ? *size : 0, written = dst_size ? *dst_size : 0;
    return stepped(call, status, &diversion,
                   (struct ct_step){ src, dst, (int64_t)taken, written,
                                     .holds_output = dst_size && written == room },
                   taken == offered ? (int)flush : Z_NO_FLUSH);
}

CT_OPTIONAL(tdefl_compress_buffer);
CT_WRAPPER(ct_miniz_version, tdefl_status, TDEFL_STATUS_BAD_PARAM, tdefl_compress_buffer,
           (tdefl_compressor * compressor, INPUT, tdefl_flush flush),
           (compressor, src, size, flush),
           compressor &&ct_miniz_enter(entry, COMPTRACE_COMPRESS, compressor, CT_PLAIN))
{
    struct diversion diversion;
    divert(&diversion, call, compressor);
    return stepped(call, real(compressor, src, size, flush), &diversion,
                   (struct ct_step){ src, NULL, (int64_t)size }, (int)flush);
}

CT_TRACKER(NULL, tdefl_status, TDEFL_STATUS_BAD_PARAM, tdefl_init,
           (tdefl_compressor * compressor, tdefl_put_buf_func_ptr put, void *user, int flags),
           (compressor, put, user, flags))
{
    ct_stream_forget(CT_MINIZ, compressor); /* the last frame may have been abandoned */
    return real(compressor, put, user, flags);
}
