/*
 * The wrappers that zlib, zlib-ng and miniz have in common. A file that uses these macros defines
 * CODEC and ask_version, and gives each the name that the function has in its codec.
 */
#ifndef CT_CODEC_ZLIB_LIKE_H
#define CT_CODEC_ZLIB_LIKE_H

#include "call/stream_room.h"
#include "catalog/abi/zlib.h"
#include "codec/wrap.h"

enum { CT_DEFLATE_WINDOW_LOG = 15, CT_DEFLATE_MEMORY = 8 };

/* As given to deflateInit2. */
struct ct_deflate_parameters {
    int level, bits, memory, strategy;
};

struct ct_settings ct_deflate_settings(enum ct_codec codec, int level, int bits);
uint8_t ct_deflate_detail(struct ct_deflate_parameters parameters);
/* What a call that has taken all its input asked for. */
enum ct_flush ct_deflate_flush(int flush);

/* Each of these ends a call, and returns its result. */
int ct_zlib_compressed(struct ct_call *call, int result, struct ct_bytes input, const void *dst,
                       const unsigned long *dst_size, int level);
int ct_zlib_decompressed(struct ct_call *call, int result, const void *src,
                         const unsigned long *size, const void *dst, const unsigned long *dst_size);
int ct_zlib_stepped(struct ct_call *call, int result, const z_stream *stream,
                    struct ct_cursors before, int flush);

/* For a small call of deflate's that had output after all. */
struct ct_figures ct_zlib_add_step(struct ct_stream *tracked, int result, const z_stream *stream,
                                   struct ct_cursors before);

static CT_INLINE bool ct_zlib_enter_deflate(struct ct_wrapper_entry *entry, enum ct_codec codec,
                                            enum ct_layer layer, const z_stream *stream, int flush)
{
    enum { LARGEST_FEED = 1024, CALL_NS = 30 }; /* beside more input, the clock costs little */
    uint64_t size = stream->avail_in;
    entry->stream =
        flush == Z_NO_FLUSH && size <= LARGEST_FEED ? ct_stream_find(codec, stream) : NULL;
    bool is_small = entry->stream && size < CT_LOAD(entry->stream->room);
    return ct_enter(
        entry,
        (struct ct_call_facts){
            codec, COMPTRACE_COMPRESS, stream, NULL, layer, .is_small = is_small,
            .expected_ns = is_small ? CALL_NS + ct_stream_feeding_ns(entry->stream, size) : 0 });
}

static CT_INLINE int ct_zlib_deflated(struct ct_wrapper_entry *entry, int result,
                                      const z_stream *stream, struct ct_cursors before, int flush)
{
    if (entry->call)
        return ct_zlib_stepped(entry->call, result, stream, before, flush);
    uint64_t taken = before.input_left - stream->avail_in;
    if (CT_LIKELY(result == Z_OK && stream->avail_out == before.output_left &&
                  ct_stream_buffer(entry->stream, taken))) {
        ct_leave_fast_path(entry, taken, 0, false);
    } else {
        struct ct_figures figures = ct_zlib_add_step(entry->stream, result, stream, before);
        ct_leave_fast_path(entry, figures.uncompressed, figures.compressed, figures.failed);
    }
    return result;
}

/* Each of these makes the call too. */
int ct_zlib_inflate(struct ct_call *call, z_stream *stream, int flush);
int ct_zlib_inflate_back(struct ct_call *call, z_stream *stream, in_func read, void *reader,
                         out_func write, void *writer);

void ct_zlib_initialised(enum ct_codec codec, const z_stream *stream, const struct ct_setup *setup,
                         struct ct_deflate_parameters parameters);
/* Whether a change of settings is to be counted: it first compresses the input that is waiting. */
bool ct_zlib_enter_change(struct ct_call *call, enum ct_codec codec, const z_stream *stream);
/* NULL leaves a setting as it is. */
void ct_zlib_changed(enum ct_codec codec, const z_stream *stream, const int *level,
                     const int *strategy);

#define CT_ZLIB_WRAPPER(...) CT_WRAPPER(ask_version, int, Z_STREAM_ERROR, __VA_ARGS__)
#define CT_ZLIB_TRACKER(...) CT_TRACKER(ask_version, int, Z_STREAM_ERROR, __VA_ARGS__)

/* ---- One frame in one call ---- */

/* Those of one layer call each other with the same `dst_size`. `dst` may be NULL. */
#define CT_ZLIB_WHOLE(name, direction, layer, parameters, arguments)                               \
    CT_ZLIB_WRAPPER(name,                                                                          \
                    (unsigned char *dst, unsigned long *dst_size, const unsigned char *src,        \
                     CT_LIST parameters),                                                          \
                    (dst, dst_size, src, CT_LIST arguments),                                       \
                    dst_size &&ct_enter(                                                           \
                        entry, (struct ct_call_facts){ CODEC, direction, NULL, dst_size, layer }))

#define CT_ZLIB_COMPRESS_AT(name, layer, parameters, arguments, level)                             \
    CT_ZLIB_WHOLE(name, COMPTRACE_COMPRESS, layer, parameters, arguments)                          \
    {                                                                                              \
        return ct_zlib_compressed(call, real(dst, dst_size, src, CT_LIST arguments),               \
                                  (struct ct_bytes){ src, size }, dst, dst_size, level);           \
    }
#define CT_ZLIB_COMPRESS(name, layer)                                                              \
    CT_ZLIB_COMPRESS_AT(name, layer, (unsigned long size), (size), Z_DEFAULT_COMPRESSION)
#define CT_ZLIB_COMPRESS2(name, layer)                                                             \
    CT_ZLIB_COMPRESS_AT(name, layer, (unsigned long size, int level), (size, level), level)

#define CT_ZLIB_UNCOMPRESS_FROM(name, layer, type, taken)                                          \
    CT_ZLIB_WHOLE(name, COMPTRACE_DECOMPRESS, layer, (type size), (size))                          \
    {                                                                                              \
        return ct_zlib_decompressed(call, real(dst, dst_size, src, size), src, taken, dst,         \
                                    dst_size);                                                     \
    }
#define CT_ZLIB_UNCOMPRESS(name, layer) CT_ZLIB_UNCOMPRESS_FROM(name, layer, unsigned long, &size)
#define CT_ZLIB_UNCOMPRESS2(name, layer) CT_ZLIB_UNCOMPRESS_FROM(name, layer, unsigned long *, size)

/* ---- Streams ---- */

#define CT_ZLIB_ENTER_INFLATE(layer)                                                               \
    (stream &&                                                                                     \
     ct_enter(entry, (struct ct_call_facts){ CODEC, COMPTRACE_DECOMPRESS, stream, NULL, layer }))

#define CT_ZLIB_DEFLATE(name, layer)                                                               \
    CT_ZLIB_WRAPPER(name, (z_stream * stream, int flush), (stream, flush),                         \
                    stream &&ct_zlib_enter_deflate(entry, CODEC, layer, stream, flush))            \
    {                                                                                              \
        struct ct_cursors before = CT_CURSORS(stream);                                             \
        return ct_zlib_deflated(entry, real(stream, flush), stream, before, flush);                \
    }

#define CT_ZLIB_INFLATE(name, layer)                                                               \
    CT_ZLIB_WRAPPER(name, (z_stream * stream, int flush), (stream, flush),                         \
                    CT_ZLIB_ENTER_INFLATE(layer))                                                  \
    {                                                                                              \
        (void)real;                                                                                \
        return ct_zlib_inflate(call, stream, flush);                                               \
    }

#define CT_ZLIB_INFLATE_BACK(name)                                                                 \
    CT_ZLIB_WRAPPER(name,                                                                          \
                    (z_stream * stream, in_func read, void *reader, out_func write, void *writer), \
                    (stream, read, reader, write, writer), CT_ZLIB_ENTER_INFLATE(CT_PLAIN))        \
    {                                                                                              \
        (void)real;                                                                                \
        return ct_zlib_inflate_back(call, stream, read, reader, write, writer);                    \
    }

/* ---- Setting up. zlib's own functions also take a version and a size, as their `more` ---- */

#define CT_ZLIB_INITIALISER(name, parameters, arguments, ...)                                      \
    CT_ZLIB_TRACKER(name, (z_stream * stream, CT_LIST parameters), (stream, CT_LIST arguments))    \
    {                                                                                              \
        struct ct_setup setup = ct_setup_begin(CODEC, call->origin.stack_pointer);                 \
        int result = real(stream, CT_LIST arguments);                                              \
        if (result == Z_OK)                                                                        \
            ct_zlib_initialised(CODEC, stream, &setup,                                             \
                                (struct ct_deflate_parameters){ __VA_ARGS__ });                    \
        return result;                                                                             \
    }
#define CT_ZLIB_INIT(name, more, pass_more)                                                        \
    CT_ZLIB_INITIALISER(name, (int level CT_LIST more), (level CT_LIST pass_more), level,          \
                        CT_DEFLATE_WINDOW_LOG, CT_DEFLATE_MEMORY, Z_DEFAULT_STRATEGY)
#define CT_ZLIB_INIT2(name, more, pass_more)                                                       \
    CT_ZLIB_INITIALISER(                                                                           \
        name, (int level, int method, int bits, int memory, int strategy CT_LIST more),            \
        (level, method, bits, memory, strategy CT_LIST pass_more), level, bits, memory, strategy)

#define CT_ZLIB_PARAMS(name)                                                                       \
    CT_ZLIB_TRACKER(name, (z_stream * stream, int level, int strategy), (stream, level, strategy)) \
    {                                                                                              \
        bool counts = ct_zlib_enter_change(call, CODEC, stream);                                   \
        struct ct_cursors before = counts ? CT_CURSORS(stream) : (struct ct_cursors){ 0 };         \
        int result = real(stream, level, strategy);                                                \
        if (counts)                                                                                \
            ct_zlib_stepped(call, result, stream, before, Z_BLOCK);                                \
        if (result == Z_OK)                                                                        \
            ct_zlib_changed(CODEC, stream, &level, &strategy);                                     \
        return result;                                                                             \
    }

#define CT_ZLIB_DICTIONARY_SETTER(name)                                                            \
    CT_ZLIB_TRACKER(name, (z_stream * stream, const unsigned char *dictionary, unsigned size),     \
                    (stream, dictionary, size))

#define CT_ZLIB_DEFLATE_DICTIONARY(name)                                                           \
    CT_ZLIB_DICTIONARY_SETTER(name)                                                                \
    {                                                                                              \
        struct ct_setup setup = ct_setup_begin_dictionary(CODEC, call->origin.stack_pointer,       \
                                                          (struct ct_bytes){ dictionary, size });  \
        int result = real(stream, dictionary, size);                                               \
        ct_setup_end_dictionary(&setup, COMPTRACE_COMPRESS, CT_DIGESTED_AT_ONCE);                  \
        if (result == Z_OK && size)                                                                \
            ct_stream_note_dictionary(ct_stream_open(CODEC, stream));                              \
        if (result == Z_OK && ct_is_being_recorded())                                              \
            ct_remember_dictionary(CODEC, stream, (struct ct_bytes){ dictionary, size },           \
                                   CT_NO_PARAMETERS);                                              \
        return result;                                                                             \
    }

/* It only copies, so there is nothing to prepare. */
#define CT_ZLIB_INFLATE_DICTIONARY(name)                                                           \
    CT_ZLIB_DICTIONARY_SETTER(name)                                                                \
    {                                                                                              \
        int result = real(stream, dictionary, size);                                               \
        if (result == Z_OK && size)                                                                \
            ct_stream_give_dictionary(CODEC, stream, !stream->total_in);                           \
        if (result == Z_OK && ct_is_being_recorded())                                              \
            ct_remember_dictionary(CODEC, stream, (struct ct_bytes){ dictionary, size },           \
                                   CT_NO_PARAMETERS);                                              \
        return result;                                                                             \
    }

#define CT_ZLIB_COPY(name)                                                                         \
    CT_ZLIB_TRACKER(name, (z_stream * copy, z_stream * original), (copy, original))                \
    {                                                                                              \
        int result = real(copy, original);                                                         \
        if (result == Z_OK)                                                                        \
            ct_stream_copy(CODEC, copy, original);                                                 \
        return result;                                                                             \
    }

#define CT_ZLIB_RESET(name)                                                                        \
    CT_ZLIB_TRACKER(name, (z_stream * stream), (stream))                                           \
    {                                                                                              \
        ct_stream_restart(ct_stream_find(CODEC, stream));                                          \
        return real(stream);                                                                       \
    }

#define CT_ZLIB_END(name)                                                                          \
    CT_ZLIB_TRACKER(name, (z_stream * stream), (stream))                                           \
    {                                                                                              \
        ct_stream_forget(CODEC, stream);                                                           \
        struct ct_setup setup = ct_setup_begin(CODEC, call->origin.stack_pointer);                 \
        int result = real(stream);                                                                 \
        ct_setup_end(&setup, COMPTRACE_COMPRESS, NULL);                                            \
        return result;                                                                             \
    }

#endif
