/* Wrappers for zlib. The gz* files are counted at the deflate and inflate calls under them. */
#include <zlib.h>

#include "codec/wrap.h"

enum { DEFAULT_LEVEL = 6, DEFAULT_MEMORY = 8, SMALLEST_WINDOW_LOG = 9, LARGEST_WINDOW_LOG = 15 };

#define WRAPPER(...) CT_WRAPPER(ask_version, int, Z_STREAM_ERROR, __VA_ARGS__)
#define TRACKER(name, parameters, arguments)                                                       \
    CT_TRACKER(ask_version, int, Z_STREAM_ERROR, name, parameters, arguments)

CT_DECLARE_HELPER(zlibVersion);

static unsigned ask_version(uintptr_t function)
{
    __typeof__(&zlibVersion) ask = CT_HELPER(zlibVersion, function);
    return ask ? ct_parse_version(ask()) : 0;
}

static CT_INLINE int level_of(int level)
{
    return level == Z_DEFAULT_COMPRESSION ? DEFAULT_LEVEL : level;
}

/* ---- One frame in one call ---- */

static CT_INLINE bool entering_whole(struct ct_wrapper_entry *entry,
                                     enum comptrace_direction direction, const void *output)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_ZLIB, direction, NULL, output, CT_OUTER });
}

static int compressed(struct ct_call *call, int result, struct ct_bytes input, const void *output,
                      const uLongf *size, int level)
{
    call->evidence.new_context = call->evidence.sets_up = true;
    ct_finish_frame(call, (struct ct_outcome){ input, { output, *size }, result != Z_OK },
                    ct_level(level_of(level), LARGEST_WINDOW_LOG));
    return result;
}

static int decompressed(struct ct_call *call, int result, const void *src, const uLong *input,
                        const void *dst, const uLongf *output)
{
    ct_finish_frame(call, (struct ct_outcome){ { src, *input }, { dst, *output }, result != Z_OK },
                    CT_UNKNOWN_SETTINGS);
    return result;
}

#define BUFFERS Bytef *dst, uLongf *dst_size, const Bytef *src

WRAPPER(compress, (BUFFERS, uLong size), (dst, dst_size, src, size),
        entering_whole(entry, COMPTRACE_COMPRESS, dst))
{
    return compressed(call, real(dst, dst_size, src, size), (struct ct_bytes){ src, size }, dst,
                      dst_size, Z_DEFAULT_COMPRESSION);
}

WRAPPER(compress2, (BUFFERS, uLong size, int level), (dst, dst_size, src, size, level),
        entering_whole(entry, COMPTRACE_COMPRESS, dst))
{
    return compressed(call, real(dst, dst_size, src, size, level), (struct ct_bytes){ src, size },
                      dst, dst_size, level);
}

WRAPPER(uncompress, (BUFFERS, uLong size), (dst, dst_size, src, size),
        entering_whole(entry, COMPTRACE_DECOMPRESS, dst_size))
{
    return decompressed(call, real(dst, dst_size, src, size), src, &size, dst, dst_size);
}

WRAPPER(uncompress2, (BUFFERS, uLong *size), (dst, dst_size, src, size),
        entering_whole(entry, COMPTRACE_DECOMPRESS, dst_size))
{
    return decompressed(call, real(dst, dst_size, src, size), src, size, dst, dst_size);
}

/* ---- Streams ---- */

static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               const z_stream *stream)
{
    return stream && ct_enter(entry, (struct ct_call_facts){ CT_ZLIB, direction, stream });
}

static int stepped(struct ct_call *call, int result, const z_stream *stream,
                   struct ct_cursors before, int flush)
{
    static const uint8_t flushes[] = { [Z_PARTIAL_FLUSH] = CT_PARTIAL_FLUSH,
                                       [Z_SYNC_FLUSH] = CT_SYNC_FLUSH,
                                       [Z_FULL_FLUSH] = CT_FULL_FLUSH,
                                       [Z_FINISH] = CT_FINISH,
                                       [Z_BLOCK] = CT_BLOCK_FLUSH };
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    step.ended = result == Z_STREAM_END;
    step.failed = result < 0 && result != Z_BUF_ERROR; /* that one only asks for more */
    step.flushed = flush != Z_NO_FLUSH;
    step.flush =
        !stream->avail_in && (unsigned)flush < sizeof flushes ? flushes[flush] : CT_NO_FLUSH;
    ct_stream_finish(call, stream, &step);
    return result;
}

WRAPPER(deflate, (z_streamp stream, int flush), (stream, flush),
        entering(entry, COMPTRACE_COMPRESS, stream))
{
    struct ct_cursors before = CT_CURSORS(stream);
    return stepped(call, real(stream, flush), stream, before, flush);
}

WRAPPER(inflate, (z_streamp stream, int flush), (stream, flush),
        entering(entry, COMPTRACE_DECOMPRESS, stream))
{
    struct ct_cursors before = CT_CURSORS(stream);
    if (!stream->total_in) /* it is new or was reset, maybe in the middle of a frame */
        ct_stream_forget(CT_ZLIB, stream);
    int result = real(stream, flush);
    if (result == Z_NEED_DICT)
        ct_stream_note_dictionary(ct_stream_open(CT_ZLIB, stream));
    return stepped(call, result, stream, before, Z_NO_FLUSH);
}

static int initialised(int result, struct ct_stopwatch watch, const z_stream *stream, int level,
                       int bits, int memory, int strategy)
{
    /* The sign and the bit for 16 choose the framing. */
    int window_log = (bits < 0 ? -bits : bits) & LARGEST_WINDOW_LOG;
    if (result == Z_OK) {
        ct_setup_end(watch, CT_ZLIB, COMPTRACE_COMPRESS, stream);
        struct ct_stream *tracked = ct_stream_track(
            CT_ZLIB, stream, ct_level(level_of(level), CT_MAX(window_log, SMALLEST_WINDOW_LOG)));
        CT_STORE(tracked->detail, (uint8_t)(memory | strategy << CT_ZLIB_STRATEGY_SHIFT |
                                            (bits < 0 ? CT_ZLIB_RAW : 0)));
    }
    return result;
}

TRACKER(deflateInit_, (z_streamp stream, int level, const char *version, int size),
        (stream, level, version, size))
{
    struct ct_stopwatch watch = ct_setup_begin(CT_ZLIB, call->origin.stack_pointer);
    return initialised(real(stream, level, version, size), watch, stream, level, LARGEST_WINDOW_LOG,
                       DEFAULT_MEMORY, Z_DEFAULT_STRATEGY);
}

TRACKER(deflateInit2_,
        (z_streamp stream, int level, int method, int bits, int memory, int strategy,
         const char *version, int size),
        (stream, level, method, bits, memory, strategy, version, size))
{
    struct ct_stopwatch watch = ct_setup_begin(CT_ZLIB, call->origin.stack_pointer);
    return initialised(real(stream, level, method, bits, memory, strategy, version, size), watch,
                       stream, level, bits, memory, strategy);
}

/* In the middle of a frame it first compresses the input that is waiting, at the old level. */
TRACKER(deflateParams, (z_streamp stream, int level, int strategy), (stream, level, strategy))
{
    int result;
    if (stream && stream->total_out + stream->total_in &&
        entering(entry, COMPTRACE_COMPRESS, stream)) {
        struct ct_cursors before = CT_CURSORS(stream);
        result = stepped(call, real(stream, level, strategy), stream, before, Z_BLOCK);
    } else {
        result = real(stream, level, strategy);
    }
    struct ct_stream *tracked = result == Z_OK ? ct_stream_find(CT_ZLIB, stream) : NULL;
    struct ct_settings settings = ct_stream_settings(tracked);
    settings.level = level_of(level);
    ct_stream_set(tracked, settings);
    return result;
}

TRACKER(deflateSetDictionary, (z_streamp stream, const Bytef *dictionary, uInt size),
        (stream, dictionary, size))
{
    int result = real(stream, dictionary, size);
    if (result == Z_OK && size)
        ct_stream_note_dictionary(ct_stream_find(CT_ZLIB, stream));
    return result;
}

TRACKER(deflateCopy, (z_streamp copy, z_streamp original), (copy, original))
{
    int result = real(copy, original);
    if (result == Z_OK)
        ct_stream_copy(CT_ZLIB, copy, original);
    return result;
}

TRACKER(deflateReset, (z_streamp stream), (stream))
{
    ct_stream_restart(ct_stream_find(CT_ZLIB, stream));
    return real(stream);
}

TRACKER(deflateEnd, (z_streamp stream), (stream))
{
    ct_stream_forget(CT_ZLIB, stream);
    return real(stream);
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

WRAPPER(inflateBack, (z_streamp stream, in_func read, void *reader, out_func write, void *writer),
        (stream, read, reader, write, writer), entering(entry, COMPTRACE_DECOMPRESS, stream))
{
    struct callback_proxy proxy = { &call->measurement, read, write, reader, writer,
                                    unread(stream),     0 };
    int result = real(stream, proxy_read, &proxy, proxy_write, &proxy);
    ct_stream_forget(CT_ZLIB, stream);
    ct_stream_finish(call, stream,
                     &(struct ct_step){
                         .input = (int64_t)(proxy.offered - CT_MIN(unread(stream), proxy.offered)),
                         .output = proxy.written,
                         .ended = result == Z_STREAM_END,
                         .failed = result != Z_STREAM_END });
    return result;
}
