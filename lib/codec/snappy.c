/* Wrappers for snappy's C functions and, by their mangled names, its C++ ones. */
#include <string.h>
#include <sys/uio.h>

#include "catalog/abi/snappy.h"
#include "codec/wrap.h"

/* snappy::Source, as the Itanium C++ ABI lays it out. */
struct source {
    const struct source_methods {
        void (*destructors[2])(struct source *);
        size_t (*available)(const struct source *);
        const char *(*peek)(struct source *, size_t *);
        void (*skip)(struct source *, size_t);
    } * methods;
};

struct sink;
struct string;

/* snappy::CompressionOptions, from 1.2. */
struct options {
    int level;
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): C++'s names */
#define RawCompress _ZN6snappy11RawCompressEPKcmPcPm
#define RawCompressWith _ZN6snappy11RawCompressEPKcmPcPmNS_18CompressionOptionsE
#define CompressToString                                                                           \
    _ZN6snappy8CompressEPKcmPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
#define CompressToStringWith                                                                       \
    _ZN6snappy8CompressEPKcmPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEENS_18CompressionOptionsE
#define CompressSource _ZN6snappy8CompressEPNS_6SourceEPNS_4SinkE
#define CompressSourceWith _ZN6snappy8CompressEPNS_6SourceEPNS_4SinkENS_18CompressionOptionsE
#define RawCompressFromIOVec _ZN6snappy20RawCompressFromIOVecEPK5iovecmPcPm
#define RawCompressFromIOVecWith                                                                   \
    _ZN6snappy20RawCompressFromIOVecEPK5iovecmPcPmNS_18CompressionOptionsE
#define CompressFromIOVec                                                                          \
    _ZN6snappy17CompressFromIOVecEPK5iovecmPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
#define CompressFromIOVecWith                                                                      \
    _ZN6snappy17CompressFromIOVecEPK5iovecmPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEENS_18CompressionOptionsE
#define RawUncompress _ZN6snappy13RawUncompressEPKcmPc
#define RawUncompressToIOVec _ZN6snappy20RawUncompressToIOVecEPKcmPK5iovecm
#define UncompressToString                                                                         \
    _ZN6snappy10UncompressEPKcmPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
#define RawUncompressSource _ZN6snappy13RawUncompressEPNS_6SourceEPc
#define RawUncompressSourceToIOVec _ZN6snappy20RawUncompressToIOVecEPNS_6SourceEPK5iovecm
#define UncompressSource _ZN6snappy10UncompressEPNS_6SourceEPNS_4SinkE
#define UncompressAsMuchAsPossible _ZN6snappy26UncompressAsMuchAsPossibleEPNS_6SourceEPNS_4SinkE
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define INPUT const char *src, size_t size
#define VECTOR const struct iovec *pieces, size_t count

/* These two expand a name before it is pasted. */
#define WRAPPER(...) CT_WRAPPER(NULL, __VA_ARGS__)
#define OPTIONAL(name) CT_OPTIONAL(name)

/* A compressed block starts with its uncompressed size, seven bits to a byte. */
static CT_INLINE uint64_t stated_size(INPUT)
{
    enum { LONGEST = 5, MORE = 0x80 };
    uint64_t stated = 0;
    for (size_t i = 0; i < CT_MIN(size, LONGEST); i++) {
        stated |= (uint64_t)((uint8_t)src[i] & ~MORE) << 7 * i;
        if (!((uint8_t)src[i] & MORE))
            break;
    }
    return stated;
}

/* ---- From a buffer ---- */

/* A small block cannot grow much: a copy of 64 bytes takes 3. */
static CT_INLINE bool entering(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                               enum ct_layer layer, const void *output, size_t size)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_SNAPPY, direction, NULL, output, layer,
                                                   .is_small = ct_is_small(size, 0),
                                                   .expected_ns = 100 + 2 * size });
}

static CT_INLINE void compressed(struct ct_wrapper_entry *entry, INPUT, const char *dst,
                                 size_t dst_size, int level)
{
    ct_finish(entry, (struct ct_outcome){ { src, size }, { dst, dst_size }, false },
              ct_level(level, 0));
}

/* libstdc++'s string starts with a pointer to its characters. */
static CT_INLINE const char *characters(const struct string *string)
{
    return *(const char *const *)string;
}

WRAPPER(snappy_status, SNAPPY_INVALID_INPUT, snappy_compress, (INPUT, char *dst, size_t *dst_size),
        (src, size, dst, dst_size), entering(entry, COMPTRACE_COMPRESS, CT_OUTERMOST, dst, size))
{
    snappy_status status = real(src, size, dst, dst_size);
    ct_finish(entry, (struct ct_outcome){ { src, size }, { dst, *dst_size }, status != SNAPPY_OK },
              CT_UNKNOWN_SETTINGS);
    return status;
}

WRAPPER(void, (void)(*dst_size = 0), RawCompress, (INPUT, char *dst, size_t *dst_size),
        (src, size, dst, dst_size), entering(entry, COMPTRACE_COMPRESS, CT_OUTER, dst, size))
{
    real(src, size, dst, dst_size);
    compressed(entry, src, size, dst, *dst_size, COMPTRACE_LEVEL_UNKNOWN);
}

OPTIONAL(RawCompressWith);
WRAPPER(void, (void)(*dst_size = 0), RawCompressWith,
        (INPUT, char *dst, size_t *dst_size, struct options options),
        (src, size, dst, dst_size, options),
        entering(entry, COMPTRACE_COMPRESS, CT_OUTER, dst, size))
{
    real(src, size, dst, dst_size, options);
    compressed(entry, src, size, dst, *dst_size, options.level);
}

WRAPPER(size_t, 0, CompressToString, (INPUT, struct string *dst), (src, size, dst),
        entering(entry, COMPTRACE_COMPRESS, CT_OUTERMOST, dst, size))
{
    size_t written = real(src, size, dst);
    compressed(entry, src, size, characters(dst), written, COMPTRACE_LEVEL_UNKNOWN);
    return written;
}

OPTIONAL(CompressToStringWith);
WRAPPER(size_t, 0, CompressToStringWith, (INPUT, struct string *dst, struct options options),
        (src, size, dst, options), entering(entry, COMPTRACE_COMPRESS, CT_OUTERMOST, dst, size))
{
    size_t written = real(src, size, dst, options);
    compressed(entry, src, size, characters(dst), written, options.level);
    return written;
}

/* The size is read first, since the output may replace the input. */
#define DECOMPRESSOR(type, failure, success, name, parameters, arguments, layer, output, bytes)    \
    WRAPPER(type, failure, name, parameters, arguments,                                            \
            entering(entry, COMPTRACE_DECOMPRESS, layer, output, size))                            \
    {                                                                                              \
        uint64_t stated = stated_size(src, size);                                                  \
        type result = real arguments;                                                              \
        ct_finish(entry,                                                                           \
                  (struct ct_outcome){ { src, size }, { bytes, stated }, result != (success) },    \
                  CT_UNKNOWN_SETTINGS);                                                            \
        return result;                                                                             \
    }

DECOMPRESSOR(snappy_status, SNAPPY_INVALID_INPUT, SNAPPY_OK, snappy_uncompress,
             (INPUT, char *dst, size_t *dst_size), (src, size, dst, dst_size), CT_OUTERMOST, dst,
             dst)
DECOMPRESSOR(bool, false, true, UncompressToString, (INPUT, struct string *dst), (src, size, dst),
             CT_OUTERMOST, dst, characters(dst))
DECOMPRESSOR(bool, false, true, RawUncompress, (INPUT, char *dst), (src, size, dst), CT_OUTER, dst,
             dst)
DECOMPRESSOR(bool, false, true, RawUncompressToIOVec, (INPUT, VECTOR), (src, size, pieces, count),
             CT_OUTER, pieces, NULL)

/* ---- From pieces, since 1.1.10 ---- */

static size_t size_of_pieces(VECTOR)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].iov_len;
    return size;
}

static CT_INLINE bool gathering(struct ct_wrapper_entry *entry, enum ct_layer layer,
                                const void *output)
{
    return ct_enter(entry,
                    (struct ct_call_facts){ CT_SNAPPY, COMPTRACE_COMPRESS, NULL, output, layer });
}

/* The input is not in one place, so only its first piece is looked at. */
static void gathered(struct ct_call *call, const struct iovec *pieces, size_t size,
                     struct ct_bytes output, int level)
{
    if (!ct_leave_frame(call, (struct ct_outcome){ { NULL, size }, output, false }))
        return;
    call->evidence.is_part = true;
    call->evidence.signature =
        size ? ct_signature_of(pieces->iov_base, CT_MIN(pieces->iov_len, size)) : 0;
    call->settings = ct_level(level, 0);
    ct_sample(call);
}

#define RAW_GATHERER(name, more, pass_more, level)                                                 \
    OPTIONAL(name);                                                                                \
    WRAPPER(void, (void)(*dst_size = 0), name,                                                     \
            (const struct iovec *pieces, size_t size, char *dst, size_t *dst_size CT_LIST more),   \
            (pieces, size, dst, dst_size CT_LIST pass_more), gathering(entry, CT_OUTER, dst))      \
    {                                                                                              \
        real(pieces, size, dst, dst_size CT_LIST pass_more);                                       \
        gathered(call, pieces, size, (struct ct_bytes){ dst, *dst_size }, level);                  \
    }

#define STRING_GATHERER(name, more, pass_more, level)                                              \
    OPTIONAL(name);                                                                                \
    WRAPPER(size_t, 0, name, (VECTOR, struct string * dst CT_LIST more),                           \
            (pieces, count, dst CT_LIST pass_more), gathering(entry, CT_OUTERMOST, dst))           \
    {                                                                                              \
        size_t written = real(pieces, count, dst CT_LIST pass_more);                               \
        gathered(call, pieces, size_of_pieces(pieces, count),                                      \
                 (struct ct_bytes){ characters(dst), written }, level);                            \
        return written;                                                                            \
    }

RAW_GATHERER(RawCompressFromIOVec, (), (), COMPTRACE_LEVEL_UNKNOWN)
RAW_GATHERER(RawCompressFromIOVecWith, (, struct options options), (, options), options.level)
STRING_GATHERER(CompressFromIOVec, (), (), COMPTRACE_LEVEL_UNKNOWN)
STRING_GATHERER(CompressFromIOVecWith, (, struct options options), (, options), options.level)

/* ---- From a Source ---- */

/* Counts the bytes that are read, and passes each call on to the host's source unchanged. */
struct counting_source {
    struct source base, *source;
    uint64_t skipped;
    size_t head_size;
    char head[CT_SIGNATURE_SIZE];
};

static size_t counting_available(const struct source *base)
{
    const struct source *source = ((const struct counting_source *)base)->source;
    return source->methods->available(source);
}

static const char *counting_peek(struct source *base, size_t *size)
{
    struct counting_source *counter = (struct counting_source *)base;
    const char *bytes = counter->source->methods->peek(counter->source, size);
    for (;
         counter->head_size < sizeof counter->head && counter->head_size - counter->skipped < *size;
         counter->head_size++)
        counter->head[counter->head_size] = bytes[counter->head_size - counter->skipped];
    return bytes;
}

static void counting_skip(struct source *base, size_t size)
{
    struct counting_source *counter = (struct counting_source *)base;
    counter->skipped += size;
    counter->source->methods->skip(counter->source, size);
}

static struct counting_source count_reads_of(struct source *source)
{
    static const struct source_methods methods = {
        { NULL, NULL }, counting_available, counting_peek, counting_skip
    };
    return (struct counting_source){ .base = { &methods }, .source = source };
}

static CT_INLINE bool reading(struct ct_wrapper_entry *entry, enum comptrace_direction direction,
                              const struct source *source)
{
    return ct_enter(entry, (struct ct_call_facts){ CT_SNAPPY, direction, source });
}

/* The codec's inner calls get this source, and are known as nested by it. */
static struct source *as_active_context(struct counting_source *counter)
{
    ct_thread()->active.context = &counter->base;
    return &counter->base;
}

static size_t compressed_source(struct ct_call *call, size_t written,
                                const struct counting_source *counter, int level)
{
    if (ct_leave_frame(
            call, (struct ct_outcome){ { NULL, counter->skipped }, { NULL, written }, false })) {
        call->evidence.is_part = true;
        call->evidence.signature =
            ct_signature_of((const uint8_t *)counter->head, counter->head_size);
        call->settings = ct_level(level, 0);
        ct_sample(call);
    }
    return written;
}

WRAPPER(size_t, 0, CompressSource, (struct source * source, struct sink *sink), (source, sink),
        reading(entry, COMPTRACE_COMPRESS, source))
{
    struct counting_source counter = count_reads_of(source);
    return compressed_source(call, real(as_active_context(&counter), sink), &counter,
                             COMPTRACE_LEVEL_UNKNOWN);
}

OPTIONAL(CompressSourceWith);
WRAPPER(size_t, 0, CompressSourceWith,
        (struct source * source, struct sink *sink, struct options options),
        (source, sink, options), reading(entry, COMPTRACE_COMPRESS, source))
{
    struct counting_source counter = count_reads_of(source);
    return compressed_source(call, real(as_active_context(&counter), sink, options), &counter,
                             options.level);
}

static bool decompressed_source(struct ct_call *call, bool done,
                                const struct counting_source *counter)
{
    ct_finish_frame(call,
                    (struct ct_outcome){ { NULL, counter->skipped },
                                         { NULL, stated_size(counter->head, counter->head_size) },
                                         !done },
                    CT_UNKNOWN_SETTINGS);
    return done;
}

WRAPPER(bool, false, RawUncompressSource, (struct source * source, char *dst), (source, dst),
        reading(entry, COMPTRACE_DECOMPRESS, source))
{
    struct counting_source counter = count_reads_of(source);
    return decompressed_source(call, real(&counter.base, dst), &counter);
}

WRAPPER(bool, false, RawUncompressSourceToIOVec, (struct source * source, VECTOR),
        (source, pieces, count), reading(entry, COMPTRACE_DECOMPRESS, source))
{
    struct counting_source counter = count_reads_of(source);
    return decompressed_source(call, real(&counter.base, pieces, count), &counter);
}

WRAPPER(bool, false, UncompressSource, (struct source * source, struct sink *sink), (source, sink),
        reading(entry, COMPTRACE_DECOMPRESS, source))
{
    struct counting_source counter = count_reads_of(source);
    return decompressed_source(call, real(&counter.base, sink), &counter);
}

WRAPPER(size_t, 0, UncompressAsMuchAsPossible, (struct source * source, struct sink *sink),
        (source, sink), reading(entry, COMPTRACE_DECOMPRESS, source))
{
    struct counting_source counter = count_reads_of(source);
    size_t written = real(&counter.base, sink);
    ct_finish(entry, (struct ct_outcome){ { NULL, counter.skipped }, { NULL, written }, false },
              CT_UNKNOWN_SETTINGS);
    return written;
}
