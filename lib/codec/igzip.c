/* Wrappers for ISA-L's igzip. A program sets its level, window and flush in the stream itself. */
#include "catalog/abi/igzip.h"
#include "codec/wrap.h"

/* It came with 2.31. */
#pragma weak isal_get_version_str
CT_DECLARE_HELPER(isal_get_version_str);

CT_VERSION_FROM_TEXT(ask_version, isal_get_version_str)

#define WRAPPER(type, name, parameters, arguments, direction)                                      \
    CT_WRAPPER(ask_version, type, (type)ISAL_INVALID_STATE, name, parameters, arguments,           \
               ct_enter(entry, (struct ct_call_facts){ CT_IGZIP, direction, stream }))

/* A call that fails counts what it was offered. */
static struct ct_outcome outcome_between(struct ct_cursors before, struct ct_cursors after,
                                         bool failed)
{
    return (
        struct ct_outcome){ { before.input, before.input_left - (failed ? 0 : after.input_left) },
                            { before.output, before.output_left - after.output_left },
                            failed };
}

/* ---- Compressing ---- */

static struct ct_settings settings_of(const struct isal_zstream *stream)
{
    return ct_level((int)CT_MIN(stream->level, ISAL_DEF_MAX_LEVEL),
                    stream->hist_bits ? CT_MIN(stream->hist_bits, ISAL_DEF_MAX_HIST_BITS)
                                      : ISAL_DEF_MAX_HIST_BITS);
}

static void sample_compression(struct ct_call *call, const struct isal_zstream *stream)
{
    if (ct_is_being_recorded())
        ct_record_parameters(call,
                             CT_PARAMETERS({ CT_KEY_IGZIP_LEVEL_BUFFER,
                                             stream->level_buf ? stream->level_buf_size : 0 }));
    ct_sample_with(call, stream);
}

static void deflated(struct ct_call *call, const struct isal_zstream *stream,
                     const struct ct_step *step)
{
    struct ct_duration time = ct_call_time(call);
    if (ct_stream_leave(call, ct_stream_open(CT_IGZIP, stream), step, time))
        sample_compression(call, stream);
}

WRAPPER(int, isal_deflate_stateless, (struct isal_zstream * stream), (stream), COMPTRACE_COMPRESS)
{
    struct ct_cursors before = CT_CURSORS(stream);
    int result = real(stream);
    if (ct_leave(entry, outcome_between(before, CT_CURSORS(stream), result != COMP_OK))) {
        call->settings = settings_of(stream);
        sample_compression(call, stream);
    }
    return result;
}

static bool is_new(const struct isal_zstream *stream)
{
    return !stream->total_in && !stream->total_out;
}

static struct ct_cursors begin_deflating(const struct isal_zstream *stream)
{
    if (is_new(stream))
        ct_stream_expect_frame(CT_IGZIP, stream);
    struct ct_stream *tracked = ct_stream_open(CT_IGZIP, stream);
    struct ct_settings settings = settings_of(stream);
    settings.flags = ct_stream_settings(tracked).flags;
    ct_stream_set(tracked, settings);
    return CT_CURSORS(stream);
}

WRAPPER(int, isal_deflate, (struct isal_zstream * stream), (stream), COMPTRACE_COMPRESS)
{
    struct ct_cursors before = begin_deflating(stream);
    int result = real(stream);
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    step.failed = result != COMP_OK;
    step.ended = !step.failed && stream->internal_state.state == ZSTATE_END;
    step.flushed = stream->end_of_stream || stream->flush != NO_FLUSH;
    if (step.flushed && !stream->avail_in)
        step.flush = stream->end_of_stream         ? CT_FINISH
                     : stream->flush == FULL_FLUSH ? CT_FULL_FLUSH
                                                   : CT_SYNC_FLUSH;
    deflated(call, stream, &step);
    return result;
}

/* A result other than 0 only asks for more room. */
#define HEADER_WRITER(name, type)                                                                  \
    CT_OPTIONAL(name);                                                                             \
    WRAPPER(uint32_t, name, (struct isal_zstream * stream, type * header), (stream, header),       \
            COMPTRACE_COMPRESS)                                                                    \
    {                                                                                              \
        struct ct_cursors before = begin_deflating(stream);                                        \
        uint32_t result = real(stream, header);                                                    \
        deflated(call, stream,                                                                     \
                 &(struct ct_step){ .output_start = before.output,                                 \
                                    .output = before.output_left - stream->avail_out });           \
        return result;                                                                             \
    }

HEADER_WRITER(isal_write_gzip_header, struct isal_gzip_header)
HEADER_WRITER(isal_write_zlib_header, struct isal_zlib_header)

static void remember(const void *stream, int result, const uint8_t *dictionary, uint32_t size)
{
    if (ct_is_being_recorded() && result == COMP_OK)
        ct_remember_dictionary(CT_IGZIP, stream, (struct ct_bytes){ dictionary, size },
                               CT_NO_PARAMETERS);
}

CT_OPTIONAL(isal_deflate_set_dict);
CT_TRACKER(NULL, int, ISAL_INVALID_STATE, isal_deflate_set_dict,
           (struct isal_zstream * stream, uint8_t *dictionary, uint32_t size),
           (stream, dictionary, size))
{
    struct ct_setup setup = ct_setup_begin_dictionary(CT_IGZIP, call->origin.stack_pointer,
                                                      (struct ct_bytes){ dictionary, size });
    int result = real(stream, dictionary, size);
    ct_setup_end_dictionary(&setup, COMPTRACE_COMPRESS, CT_DIGESTED_IN_CALL);
    if (result == COMP_OK && size)
        ct_stream_give_dictionary(CT_IGZIP, stream, is_new(stream));
    remember(stream, result, dictionary, size);
    return result;
}

CT_OPTIONAL(isal_deflate_reset_dict);
CT_TRACKER(NULL, int, ISAL_INVALID_STATE, isal_deflate_reset_dict,
           (struct isal_zstream * stream, struct isal_dict *dictionary), (stream, dictionary))
{
    int result = real(stream, dictionary);
    if (result == COMP_OK)
        ct_stream_give_dictionary(CT_IGZIP, stream, is_new(stream));
    remember(stream, result, dictionary->history,
             CT_MIN(dictionary->hist_size, sizeof dictionary->history));
    return result;
}

/* ---- Decompressing ---- */

CT_OPTIONAL(isal_inflate_set_dict);
CT_REMEMBERING(int, ISAL_INVALID_STATE, isal_inflate_set_dict,
               (struct inflate_state * stream, uint8_t *dictionary, uint32_t size),
               (stream, dictionary, size), remember(stream, result, dictionary, size))

WRAPPER(int, isal_inflate_stateless, (struct inflate_state * stream), (stream),
        COMPTRACE_DECOMPRESS)
{
    struct ct_cursors before = CT_CURSORS(stream);
    int result = real(stream);
    ct_finish(entry, outcome_between(before, CT_CURSORS(stream), result != ISAL_DECOMP_OK),
              CT_UNKNOWN_SETTINGS);
    return result;
}

static struct ct_cursors begin_inflating(const struct inflate_state *stream)
{
    if (!stream->total_out && stream->block_state == ISAL_BLOCK_NEW_HDR && !stream->wrapper_flag &&
        !stream->read_in_length) /* the last frame may have been abandoned */
        ct_stream_forget(CT_IGZIP, stream);
    if (stream->dict_length)
        ct_stream_note_dictionary(ct_stream_open(CT_IGZIP, stream));
    return CT_CURSORS(stream);
}

static int inflated(struct ct_call *call, int result, const struct inflate_state *stream,
                    struct ct_cursors before)
{
    struct ct_step step = ct_step_between(before, CT_CURSORS(stream));
    step.failed = result < 0;
    step.ended = !step.failed && stream->block_state == ISAL_BLOCK_FINISH;
    ct_stream_finish(call, stream, &step);
    return result;
}

#define INFLATER(name, parameters, arguments)                                                      \
    WRAPPER(int, name, parameters, arguments, COMPTRACE_DECOMPRESS)                                \
    {                                                                                              \
        struct ct_cursors before = begin_inflating(stream);                                        \
        return inflated(call, real arguments, stream, before);                                     \
    }

INFLATER(isal_inflate, (struct inflate_state * stream), (stream))
CT_OPTIONAL(isal_read_gzip_header);
INFLATER(isal_read_gzip_header, (struct inflate_state * stream, struct isal_gzip_header *header),
         (stream, header))
CT_OPTIONAL(isal_read_zlib_header);
INFLATER(isal_read_zlib_header, (struct inflate_state * stream, struct isal_zlib_header *header),
         (stream, header))
