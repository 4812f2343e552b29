#include "codec/zlib_like.h"

enum { DEFAULT_LEVEL = 6, HIGHEST_MINIZ_LEVEL = 10, SMALLEST_WINDOW_LOG = 9 };

struct ct_settings ct_deflate_settings(enum ct_codec codec, int level, int bits)
{
    /* miniz accepts any level. */
    if (codec == CT_MINIZ)
        level = CT_MAX(CT_MIN(level, HIGHEST_MINIZ_LEVEL), Z_DEFAULT_COMPRESSION);
    /* The sign and the bit for 16 choose the framing. */
    int window_log = (bits < 0 ? -bits : bits) & CT_DEFLATE_WINDOW_LOG;
    return ct_level(level == Z_DEFAULT_COMPRESSION ? DEFAULT_LEVEL : level,
                    CT_MAX(window_log, SMALLEST_WINDOW_LOG));
}

uint8_t ct_deflate_detail(struct ct_deflate_parameters parameters)
{
    return (uint8_t)(parameters.memory |
                     (parameters.strategy & CT_ZLIB_STRATEGY_MASK) << CT_ZLIB_STRATEGY_SHIFT |
                     (parameters.bits < 0 ? CT_ZLIB_RAW : 0));
}

enum ct_flush ct_deflate_flush(int flush)
{
    static const uint8_t flushes[] = { [Z_PARTIAL_FLUSH] = CT_PARTIAL_FLUSH,
                                       [Z_SYNC_FLUSH] = CT_SYNC_FLUSH,
                                       [Z_FULL_FLUSH] = CT_FULL_FLUSH,
                                       [Z_FINISH] = CT_FINISH,
                                       [Z_BLOCK] = CT_BLOCK_FLUSH };
    return (unsigned)flush < sizeof flushes ? flushes[flush] : CT_NO_FLUSH;
}

/* ---- One frame in one call ---- */

int ct_zlib_compressed(struct ct_call *call, int result, struct ct_bytes input, const void *dst,
                       const unsigned long *dst_size, int level)
{
    call->evidence.new_context = call->evidence.sets_up = true;
    ct_finish_frame(call, (struct ct_outcome){ input, { dst, *dst_size }, result != Z_OK },
                    ct_deflate_settings(call->measurement.codec, level, CT_DEFLATE_WINDOW_LOG));
    return result;
}

int ct_zlib_decompressed(struct ct_call *call, int result, const void *src,
                         const unsigned long *size, const void *dst, const unsigned long *dst_size)
{
    ct_finish_frame(
        call, (struct ct_outcome){ { src, size ? *size : 0 }, { dst, *dst_size }, result != Z_OK },
        CT_UNKNOWN_SETTINGS);
    return result;
}

/* ---- Streams ---- */

static CT_INLINE struct ct_step step_of(int result, const z_stream *stream,
                                        struct ct_cursors before, int flush)
{
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    step.ended = result == Z_STREAM_END;
    step.failed = result < 0 && result != Z_BUF_ERROR; /* that one only asks for more */
    step.flushed = flush != Z_NO_FLUSH;
    step.flush = stream->avail_in ? CT_NO_FLUSH : (uint8_t)ct_deflate_flush(flush);
    return step;
}

CT_HOT int ct_zlib_stepped(struct ct_call *call, int result, const z_stream *stream,
                           struct ct_cursors before, int flush)
{
    ct_stopwatch_lap(&call->measurement.watch);
    struct ct_step step = step_of(result, stream, before, flush);
    step.works_as_fed = call->measurement.direction == COMPTRACE_COMPRESS;
    ct_stream_finish(call, stream, &step);
    return result;
}

struct ct_figures ct_zlib_add_step(struct ct_stream *tracked, int result, const z_stream *stream,
                                   struct ct_cursors before)
{
    struct ct_step step = step_of(result, stream, before, Z_NO_FLUSH);
    step.works_as_fed = true;
    return ct_stream_add(tracked, &step);
}

int ct_zlib_inflate(struct ct_call *call, z_stream *stream, int flush)
{
    enum ct_codec codec = call->measurement.codec;
    struct ct_cursors before = CT_CURSORS(stream);
    if (!stream->total_in)
        ct_stream_expect_frame(codec, stream);
    int result = ((int (*)(z_stream *, int))call->origin.real)(stream, flush);
    if (result == Z_NEED_DICT)
        ct_stream_note_dictionary(ct_stream_open(codec, stream));
    return ct_zlib_stepped(call, result, stream, before, Z_NO_FLUSH);
}

void ct_zlib_initialised(enum ct_codec codec, const z_stream *stream, const struct ct_setup *setup,
                         struct ct_deflate_parameters parameters)
{
    ct_setup_end(setup, COMPTRACE_COMPRESS, stream);
    struct ct_stream *tracked = ct_stream_track(
        codec, stream, ct_deflate_settings(codec, parameters.level, parameters.bits));
    CT_STORE(tracked->detail, ct_deflate_detail(parameters));
}

bool ct_zlib_enter_change(struct ct_call *call, enum ct_codec codec, const z_stream *stream)
{
    return stream && stream->total_out + stream->total_in &&
           ct_enter_with_call(call, (struct ct_call_facts){ codec, COMPTRACE_COMPRESS, stream });
}

void ct_zlib_changed(enum ct_codec codec, const z_stream *stream, const int *level,
                     const int *strategy)
{
    enum { STRATEGY_BITS = CT_ZLIB_STRATEGY_MASK << CT_ZLIB_STRATEGY_SHIFT };
    struct ct_stream *tracked = ct_stream_find(codec, stream);
    if (tracked && level) {
        struct ct_settings settings = ct_stream_settings(tracked);
        settings.level = ct_deflate_settings(codec, *level, 0).level;
        ct_stream_set(tracked, settings);
    }
    if (tracked && strategy)
        CT_STORE(tracked->detail, (uint8_t)((CT_LOAD(tracked->detail) & ~STRATEGY_BITS) |
                                            *strategy << CT_ZLIB_STRATEGY_SHIFT));
}

/* ---- inflateBack, whose bytes pass through the host's callbacks ---- */

struct callback_proxy {
    struct ct_measurement *measurement;
    in_func read;
    out_func write;
    void *reader, *writer;
    uint64_t offered, written;
};

/* A callback's time is the host's, so the stopwatch stands still for it. */
static unsigned proxy_read(void *context, unsigned char **bytes)
{
    struct callback_proxy *proxy = context;
    ct_pause(proxy->measurement);
    unsigned size = proxy->read(proxy->reader, bytes);
    ct_resume(proxy->measurement);
    proxy->offered += size;
    return size;
}

static int proxy_write(void *context, unsigned char *bytes, unsigned size)
{
    struct callback_proxy *proxy = context;
    ct_pause(proxy->measurement);
    int refused = proxy->write(proxy->writer, bytes, size);
    ct_resume(proxy->measurement);
    proxy->written += size;
    return refused;
}

static uint64_t unread(const z_stream *stream)
{
    return stream->next_in ? stream->avail_in : 0;
}

int ct_zlib_inflate_back(struct ct_call *call, z_stream *stream, in_func read, void *reader,
                         out_func write, void *writer)
{
    typedef int inflate_back(z_stream *, in_func, void *, out_func, void *);
    struct callback_proxy proxy = { &call->measurement, read, write, reader, writer,
                                    unread(stream),     0 };
    int result =
        ((inflate_back *)call->origin.real)(stream, proxy_read, &proxy, proxy_write, &proxy);
    ct_stream_forget(call->measurement.codec, stream);
    ct_stream_finish(call, stream,
                     &(struct ct_step){
                         .input = (int64_t)(proxy.offered - CT_MIN(unread(stream), proxy.offered)),
                         .output = proxy.written,
                         .ended = result == Z_STREAM_END,
                         .failed = result != Z_STREAM_END });
    return result;
}
