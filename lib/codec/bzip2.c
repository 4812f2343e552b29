/* Wrappers for libbz2. Its level is the block size, in units of 100 KB. */
#include <stdio.h>

#include "catalog/abi/bzip2.h"
#include "codec/wrap.h"

CT_DECLARE_HELPER(BZ2_bzlibVersion);

CT_VERSION_FROM_TEXT(ask_version, BZ2_bzlibVersion)

#define WRAPPER(...) CT_WRAPPER(ask_version, int, BZ_CONFIG_ERROR, __VA_ARGS__)
#define TRACKER(...) CT_TRACKER(ask_version, int, BZ_CONFIG_ERROR, __VA_ARGS__)

/* ---- One frame in one call ---- */

static CT_INLINE bool entering_whole(struct ct_wrapper_entry *entry,
                                     enum comptrace_direction direction, const void *dst,
                                     const unsigned *dst_size)
{
    return dst_size &&
           ct_enter(entry, (struct ct_call_facts){ CT_BZIP2, direction, NULL, dst, CT_OUTER });
}

#define BUFFERS char *dst, unsigned *dst_size, char *src, unsigned size
#define PASS_BUFFERS dst, dst_size, src, size

WRAPPER(BZ2_bzBuffToBuffCompress, (BUFFERS, int level, int verbosity, int work_factor),
        (PASS_BUFFERS, level, verbosity, work_factor),
        entering_whole(entry, COMPTRACE_COMPRESS, dst, dst_size))
{
    int result = real(PASS_BUFFERS, level, verbosity, work_factor);
    ct_finish(entry, (struct ct_outcome){ { src, size }, { dst, *dst_size }, result != BZ_OK },
              ct_level(level, 0));
    return result;
}

WRAPPER(BZ2_bzBuffToBuffDecompress, (BUFFERS, int small, int verbosity),
        (PASS_BUFFERS, small, verbosity),
        entering_whole(entry, COMPTRACE_DECOMPRESS, dst, dst_size))
{
    int result = real(PASS_BUFFERS, small, verbosity);
    ct_finish(entry, (struct ct_outcome){ { src, size }, { dst, *dst_size }, result != BZ_OK },
              CT_UNKNOWN_SETTINGS);
    return result;
}

/* ---- Streams ---- */

static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               const bz_stream *stream)
{
    return stream && ct_enter(entry, (struct ct_call_facts){ CT_BZIP2, direction, stream });
}

WRAPPER(BZ2_bzCompress, (bz_stream * stream, int action), (stream, action),
        entering(entry, COMPTRACE_COMPRESS, stream))
{
    struct ct_cursors before = CT_CURSORS(stream);
    int result = real(stream, action);
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    step.ended = result == BZ_STREAM_END;
    /* That is also its answer when it had nothing to do. */
    step.failed = result < 0 && !(result == BZ_PARAM_ERROR && action == BZ_RUN);
    step.flushed = action == BZ_FLUSH;
    if (action != BZ_RUN && !stream->avail_in)
        step.flush = step.flushed ? CT_SYNC_FLUSH : CT_FINISH;
    ct_stream_finish(call, stream, &step);
    return result;
}

WRAPPER(BZ2_bzDecompress, (bz_stream * stream), (stream),
        entering(entry, COMPTRACE_DECOMPRESS, stream))
{
    struct ct_cursors before = CT_CURSORS(stream);
    if (!stream->total_in_lo32 &&
        !stream->total_in_hi32) /* the last frame may have been abandoned */
        ct_stream_forget(CT_BZIP2, stream);
    int result = real(stream);
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    step.ended = result == BZ_STREAM_END;
    step.failed = result < 0;
    ct_stream_finish(call, stream, &step);
    return result;
}

TRACKER(BZ2_bzCompressInit, (bz_stream * stream, int level, int verbosity, int work_factor),
        (stream, level, verbosity, work_factor))
{
    int result = real(stream, level, verbosity, work_factor);
    if (result == BZ_OK)
        ct_stream_track(CT_BZIP2, stream, ct_level(level, 0));
    return result;
}

TRACKER(BZ2_bzCompressEnd, (bz_stream * stream), (stream))
{
    ct_stream_forget(CT_BZIP2, stream);
    return real(stream);
}

/* ---- Files ---- */

/*
 * They are counted at the stream calls under them, except with the archive: the linker cannot wrap
 * calls inside one object file, which is where libbz2 has both. There the time includes the I/O.
 */
#ifdef CT_ARCHIVE

enum { HIGHEST_LEVEL = 9 };

/* What a BZFILE has been since 1.0. */
struct file {
    FILE *handle;
    char buffer[BZ_MAX_UNUSED];
    int buffered;
    unsigned char writing;
    bz_stream stream;
    int last_error;
};

static CT_INLINE bool entering_file(struct ct_wrapper_entry *entry,
                                    enum comptrace_direction direction, const struct file *file)
{
    return file && !file->writing == (direction == COMPTRACE_DECOMPRESS) &&
           ct_enter(entry, (struct ct_call_facts){ CT_BZIP2, direction, &file->stream,
                                                   .may_repeat = true, .layer = CT_OUTER });
}

static struct ct_step progress(const bz_stream *stream)
{
    return (struct ct_step){
        .input = (int64_t)((uint64_t)stream->total_in_hi32 << 32 | stream->total_in_lo32),
        .output = (uint64_t)stream->total_out_hi32 << 32 | stream->total_out_lo32
    };
}

static void moved(struct ct_call *call, const struct file *file, const void *src,
                  struct ct_step before)
{
    struct ct_step step = progress(&file->stream);
    step.input_start = src;
    step.input -= before.input;
    step.output -= before.output;
    step.ended = file->last_error == BZ_STREAM_END;
    step.failed = file->last_error < 0;
    ct_stream_finish(call, &file->stream, &step);
}

CT_TRACKER(ask_version, BZFILE *, NULL, BZ2_bzWriteOpen,
           (int *error, FILE *handle, int level, int verbosity, int work_factor),
           (error, handle, level, verbosity, work_factor))
{
    struct file *file = real(error, handle, level, verbosity, work_factor);
    if (file)
        ct_stream_track(CT_BZIP2, &file->stream, ct_level(level, 0));
    return file;
}

/* The last digit in the mode is the level. */
static BZFILE *opened(struct file *file, const char *mode)
{
    int level = HIGHEST_LEVEL;
    if (!file || !file->writing)
        return file;
    for (; *mode; mode++)
        if (*mode >= '0' && *mode <= '9')
            level = CT_MAX(*mode - '0', 1);
    ct_stream_track(CT_BZIP2, &file->stream, ct_level(level, 0));
    return file;
}

CT_TRACKER(ask_version, BZFILE *, NULL, BZ2_bzopen, (const char *path, const char *mode),
           (path, mode))
{
    return opened(real(path, mode), mode);
}

CT_TRACKER(ask_version, BZFILE *, NULL, BZ2_bzdopen, (int fd, const char *mode), (fd, mode))
{
    return opened(real(fd, mode), mode);
}

CT_WRAPPER(ask_version, void, (void)0, BZ2_bzWrite, (int *error, BZFILE *file, void *src, int size),
           (error, file, src, size), entering_file(entry, COMPTRACE_COMPRESS, file))
{
    struct ct_step before = progress(&((struct file *)file)->stream);
    real(error, file, src, size);
    moved(call, file, src, before);
}

#define READER_OR_WRITER(name, parameters, arguments, direction, src)                              \
    WRAPPER(name, parameters, arguments, entering_file(entry, direction, file))                    \
    {                                                                                              \
        struct ct_step before = progress(&((struct file *)file)->stream);                          \
        int result = real arguments;                                                               \
        moved(call, file, src, before);                                                            \
        return result;                                                                             \
    }

READER_OR_WRITER(BZ2_bzwrite, (BZFILE * file, void *src, int size), (file, src, size),
                 COMPTRACE_COMPRESS, src)
READER_OR_WRITER(BZ2_bzRead, (int *error, BZFILE *file, void *dst, int size),
                 (error, file, dst, size), COMPTRACE_DECOMPRESS, NULL)
READER_OR_WRITER(BZ2_bzread, (BZFILE * file, void *dst, int size), (file, dst, size),
                 COMPTRACE_DECOMPRESS, NULL)

/* Closing writes the last block and frees the file, so the totals are read in its free hook. */
struct closing {
    bz_stream *stream;
    void (*release)(void *opaque, void *memory);
    void *opaque;
    struct ct_step before, after;
    bool released;
};

static void on_release(void *context, void *memory)
{
    struct closing *closing = context;
    closing->after = progress(closing->stream);
    closing->released = true;
    closing->release(closing->opaque, memory);
}

static void begin_closing(struct closing *closing, struct file *file)
{
    bz_stream *stream = &file->stream;
    *closing = (struct closing){ stream, stream->bzfree, stream->opaque, progress(stream) };
    stream->bzfree = on_release;
    stream->opaque = closing;
}

static void end_closing(struct ct_call *call, struct closing *closing)
{
    if (!closing->released) { /* an error left the file open */
        closing->after = progress(closing->stream);
        closing->stream->bzfree = closing->release;
        closing->stream->opaque = closing->opaque;
    }
    ct_stream_finish(call, closing->stream,
                     &(struct ct_step){ .output = closing->after.output - closing->before.output,
                                        .ended = closing->released,
                                        .failed = !closing->released });
    if (closing->released)
        ct_stream_forget(CT_BZIP2, closing->stream);
}

#define CLOSER(name, parameters, arguments)                                                        \
    CT_WRAPPER(ask_version, void, (void)0, name, parameters, arguments,                            \
               entering_file(entry, COMPTRACE_COMPRESS, file))                                     \
    {                                                                                              \
        struct closing closing;                                                                    \
        begin_closing(&closing, file);                                                             \
        real arguments;                                                                            \
        end_closing(call, &closing);                                                               \
    }

CLOSER(BZ2_bzclose, (BZFILE * file), (file))
CLOSER(BZ2_bzWriteClose, (int *error, BZFILE *file, int abandon, unsigned *in, unsigned *out),
       (error, file, abandon, in, out))
CLOSER(BZ2_bzWriteClose64,
       (int *error, BZFILE *file, int abandon, unsigned *in_low, unsigned *in_high,
        unsigned *out_low, unsigned *out_high),
       (error, file, abandon, in_low, in_high, out_low, out_high))

#endif
