/*
 * comptrace: a compression profiler that is cheap enough to leave on.
 *
 * The library wraps a program's compress and decompress calls. It keeps exact totals, samples
 * some of the calls with their stacks, and adds the samples up by site: one combination of stack,
 * program, labels, codec, direction and settings. A program needs this header only to control the
 * profiler or to read its results.
 *
 * Linking: put the output of `pkg-config --libs comptrace` after your own objects and before the
 * codecs. With a static codec, use `pkg-config --libs comptrace-static`. A linked library starts
 * switched off, unless COMPTRACE_ENABLED, COMPTRACE_OUTPUT or COMPTRACE_LIVE is set.
 *
 * Throughout:
 *   - Every function may be called from any thread, and leaves errno alone.
 *   - A function that returns int gives 0, or a negative errno value.
 *   - Structs may gain fields at their end. Those that the library hands out are reached by
 *     pointer only, and those that you allocate are passed with their size.
 */
#ifndef COMPTRACE_H
#define COMPTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COMPTRACE_VERSION "0.2.0"
#define COMPTRACE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Control ------------------------------------------------------------------------------ */

/*
 * Switch counting on or off. With a live file, this and every other change applies to all the
 * processes that share it. Enabling may load libunwind, so keep it out of signal handlers.
 *
 * What was counted so far is kept. A call that is under way at the switch-on is not counted.
 */
COMPTRACE_API void comptrace_enable(void);
COMPTRACE_API void comptrace_disable(void);

/*
 * Ask whether calls are being counted. With a live file, another process or `comptrace ctl` may
 * change that at any time.
 *
 * Returns true if they are.
 */
COMPTRACE_API bool comptrace_is_enabled(void);

/*
 * Empty the totals and the sites, and start the warm-up again. Options and the ring are kept. With
 * a live file, this is done for all the processes that share it. A call that is under way may be
 * counted on either side of the reset.
 */
COMPTRACE_API void comptrace_reset(void);

/*
 * Read or write an option, or read a statistic, in the manner of mallctl.
 *
 * To read, pass a buffer as `old_value` and its size in `*old_size`, which receives the size of
 * the value. To write, pass `new_value` and `new_size`. Pass NULL for the half that you do not
 * need. With both, the value from before the write is read. With `old_size` but no `old_value`,
 * only the size is read. Not for signal handlers.
 *
 * A number is a uint64_t; a uint32_t or a bool is accepted too, going by the size. Text is a char
 * array. It is read with its NUL, and written with or without one:
 *
 *     uint64_t period = 1, calls;
 *     size_t size = sizeof calls;
 *     comptrace_ctl("mode", NULL, NULL, "calls", strlen("calls"));
 *     comptrace_ctl("period", NULL, NULL, &period, sizeof period);
 *     comptrace_ctl("stats.zstd.compress.calls", &calls, &size, NULL, 0);
 *
 * Number options:  enabled, period, warmup, seed, depth, memory, patch, threads, processes
 * Text options:    mode, unwinder, codecs, overhead, clock, languages, output, live
 * Statistics:      stats.samples, stats.dropped, stats.sites, stats.site_capacity;
 *                  stats.TOTAL and stats.CODEC.DIRECTION.TOTAL, where TOTAL is calls, errors,
 *                  uncompressed_bytes or compressed_bytes, and DIRECTION is compress or decompress
 * Other text:      version
 *
 * -ENOENT  no such name
 * -EINVAL  a value that the option does not allow, a number of another size, a NULL name, or an
 *          `old_value` without an `old_size`
 * -ERANGE  the buffer is too small; `*old_size` says what is needed, and nothing was written
 * -EPERM   a write to something that can only be read
 * -EBUSY   `memory` and `live` are fixed once a call was counted or a live file is in use;
 *          `patch` is fixed from the start
 * -ENOMEM  the profile could not be mapped
 * -EPROTO  `live` names something that is not a live file of a known version
 * Setting `live` also passes on the error from opening or making the file: -ELOOP for a symbolic
 * link, and -EPERM for another user's file.
 */
COMPTRACE_API int comptrace_ctl(const char *name, void *old_value, size_t *old_size,
                                const void *new_value, size_t new_size);

/* ---- Labels ------------------------------------------------------------------------------- */

#define COMPTRACE_LABEL_BYTES 256

struct comptrace_label {
    const char *key;
    const char *value;
};

/*
 * Label the calling thread's calls, as in tenant=a. Calls with different labels are different
 * sites, so use values from a small set. Both strings are copied; a NULL value removes the key.
 *
 * -EINVAL  the key is NULL or empty
 * -ENOSPC  the thread's keys and values, each with its NUL, would exceed COMPTRACE_LABEL_BYTES
 * -ENOMEM  this is the thread's first label, and memory or pthread keys have run out
 */
COMPTRACE_API int comptrace_label_set(const char *key, const char *value);

/* Remove all of the calling thread's labels. */
COMPTRACE_API void comptrace_labels_clear(void);

/* ---- Samples ------------------------------------------------------------------------------ */

enum comptrace_direction { COMPTRACE_COMPRESS, COMPTRACE_DECOMPRESS };

#define COMPTRACE_LEVEL_UNKNOWN INT32_MIN

/* Bits of `flags`, in samples and in sites. */
enum comptrace_flag {
    COMPTRACE_DICTIONARY = 1 << 0,   /* a dictionary or prefix was in use */
    COMPTRACE_STREAMED = 1 << 1,     /* through a streaming or bufferless interface */
    COMPTRACE_TIME_UNKNOWN = 1 << 2, /* time_ns and cpu_ns mean nothing */
    COMPTRACE_WORKER = 1 << 3,       /* time in the codec's own threads; not a call, no bytes */
    COMPTRACE_STACK_CUT = 1 << 4,    /* the stack's outer frames are missing */
    COMPTRACE_OVERFLOW = 1 << 5,     /* sites only: holds those that a full table gave up */
    COMPTRACE_FAILED = 1 << 6,       /* samples only: the call returned an error */
    COMPTRACE_WHOLE_FRAME = 1 << 7,  /* seen by zstd's hooks alone: a "call" is a whole frame */
    COMPTRACE_CPU_UNKNOWN = 1 << 8,  /* the CPU clock was not read: cpu_ns is elapsed time */
    COMPTRACE_INCOMPLETE = 1 << 9,   /* sites only: its earlier samples are in the overflow site */
    COMPTRACE_SCANNED = 1 << 10 /* saved sites only: from `comptrace scan`; it has only cpu_ns */
};

/*
 * Called for each sample, on the thread that made the call, just after the call. `algorithm` is
 * the codec with its level and window log as far as they are known, such as "zstd:3,15", and is
 * valid until the callback returns.
 *
 * The callback gets no weight, and large calls are sampled more often than small ones: DO NOT SUM
 * what it receives. Read the totals for that, or set mode=calls and period=1 to get every call.
 *
 * A codec call made inside the callback is neither counted nor reported. If the program
 * compresses in a signal handler, the callback runs there too.
 */
typedef void (*comptrace_callback)(const char *algorithm, size_t uncompressed, size_t compressed);

/*
 * Set the process's one callback. NULL removes it.
 *
 * Returns the previous callback, or NULL. Other threads may still be running it.
 */
COMPTRACE_API comptrace_callback comptrace_set_callback(comptrace_callback callback);

/* One sample. Its pointers are valid until comptrace_hook_sample returns. */
struct comptrace_sample {
    size_t size; /* of this struct in the library: check it before reading newer fields */
    const char *codec;
    const char *algorithm;
    enum comptrace_direction direction;
    int32_t level;       /* or COMPTRACE_LEVEL_UNKNOWN */
    uint32_t window_log; /* or 0 */
    uint32_t workers;    /* threads that the codec was asked to use */
    uint32_t flags;
    uint64_t uncompressed_bytes;
    uint64_t compressed_bytes;
    uint64_t time_ns;
    double weight;      /* how many calls it stands for: multiply by this before you sum */
    void *const *stack; /* return addresses, leaf first */
    size_t depth;
    const char *labels; /* key, NUL, value, NUL, and so on, sorted by key */
    size_t labels_size;
    uint64_t cpu_ns; /* with that of the codec's threads since the last call; time_ns is elapsed */
};

/*
 * Hooks: define one to replace the library's weak default. The definition must be in an object
 * file of the program, not in an archive. Under LD_PRELOAD, link the program with
 * -Wl,--export-dynamic-symbol='comptrace_hook_*'.
 */

/* Called like a comptrace_callback, with the whole sample. It also gets COMPTRACE_WORKER ones. */
COMPTRACE_API void comptrace_hook_sample(const struct comptrace_sample *sample);

/*
 * Store up to `capacity` return addresses of the calling thread, leaf first, as backtrace() does.
 * The library calls the hook for each sample, and takes its own frames off. The default goes by the
 * `unwinder` option, and is also exported under the second name for a replacement to call.
 *
 * Returns the number of addresses that were stored.
 */
COMPTRACE_API size_t comptrace_hook_capture_stack(void **frames, size_t capacity);
COMPTRACE_API size_t comptrace_capture_stack(void **frames, size_t capacity);

/* ---- The ring of recent samples ----------------------------------------------------------- */

/* A sample without pointers, for languages that cannot take a callback. */
struct comptrace_record {
    uint64_t sequence;
    uint64_t unix_ns;
    uint64_t site_id; /* the `id` of its site in a snapshot */
    uint64_t uncompressed_bytes;
    uint64_t compressed_bytes;
    uint64_t time_ns;
    double weight;
    uint32_t pid;
    uint32_t direction;
    uint32_t flags;
    int32_t level;
    uint32_t window_log;
    uint32_t workers;
    char codec[24];
    uint64_t cpu_ns;
};

/*
 * Copy up to `capacity` recent samples, oldest first. `*cursor` is the reader's place: start it at
 * 0 and keep it between calls. Each reader has its own, and writers wait for none. `*missed`,
 * unless NULL, receives the number of samples that were overwritten before this call could read
 * them. `record_size` is sizeof(struct comptrace_record).
 *
 * Returns the number of records that were stored, which is 0 if there is nothing new.
 */
COMPTRACE_API size_t comptrace_ring_read(uint64_t *cursor, struct comptrace_record *records,
                                         size_t record_size, size_t capacity, uint64_t *missed);

/* ---- Snapshots ---------------------------------------------------------------------------- */

/* Exact figures for one codec and direction. */
struct comptrace_total {
    const char *codec;
    enum comptrace_direction direction;
    uint64_t calls;
    uint64_t errors;
    uint64_t uncompressed_bytes;
    uint64_t compressed_bytes;
};

struct comptrace_module {
    const char *path;
    const char *build_id; /* in hex, or NULL */
};

struct comptrace_frame {
    const struct comptrace_module *module; /* for a JIT's code, its perf map or NULL */
    uint64_t offset; /* return address less the load bias; look up offset - 1 for the line */
    /* "python" or "java", or NULL for native code. Such a frame has names, and no module. */
    const char *language;
    const char *function;
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
};

struct comptrace_estimate {
    double value;
    double standard_error;
};

#define COMPTRACE_SIZE_BUCKETS 32

struct comptrace_site {
    uint64_t id;
    const char *codec;
    const char *algorithm;
    const char *program;
    enum comptrace_direction direction;
    int32_t level;       /* or COMPTRACE_LEVEL_UNKNOWN */
    uint32_t window_log; /* or 0 */
    uint32_t workers;
    uint32_t flags;
    const struct comptrace_label *labels;
    size_t label_count;
    const struct comptrace_frame *const *stack; /* leaf first */
    size_t depth;
    uint64_t samples;
    struct comptrace_estimate calls;
    struct comptrace_estimate uncompressed_bytes;
    struct comptrace_estimate compressed_bytes;
    struct comptrace_estimate time_ns;
    double errors;
    double ratio;        /* of the frames that it produced, or 0 if it only moved their bytes */
    double typical_size; /* geometric mean of those frames' uncompressed sizes, or 0 */
    /* Calls by uncompressed size: [0] is empty calls, [n] is from 2^(n-1) bytes up to 2^n. */
    double call_sizes[COMPTRACE_SIZE_BUCKETS];
    struct comptrace_estimate cpu_ns; /* what sites are ranked by; time_ns is elapsed time */
    /* If not 0, the sites with this number work on the same streams, and share their `ratio`. */
    uint64_t stream_group;
};

typedef struct comptrace_snapshot comptrace_snapshot;

/*
 * Copy the profile, while other threads go on compressing. A call that ends meanwhile may be in
 * the totals and not yet in its site.
 *
 * Returns the copy, or NULL when out of memory.
 */
COMPTRACE_API comptrace_snapshot *comptrace_snapshot_take(void);

/* Free a snapshot, with all the totals, sites and strings that came from it. NULL is allowed. */
COMPTRACE_API void comptrace_snapshot_free(comptrace_snapshot *snapshot);

/*
 * Read one of a snapshot's totals. Count `index` up from 0.
 *
 * Returns the total, which the snapshot owns, or NULL past the last one or for a NULL snapshot.
 */
COMPTRACE_API const struct comptrace_total *
comptrace_snapshot_total(const comptrace_snapshot *snapshot, size_t index);

/*
 * Read one of a snapshot's sites, which come costliest first. Count `index` up from 0. A site's
 * figures are estimates from its samples.
 *
 * Returns the site, which the snapshot owns, or NULL past the last one or for a NULL snapshot.
 */
COMPTRACE_API const struct comptrace_site *
comptrace_snapshot_site(const comptrace_snapshot *snapshot, size_t index);

/*
 * Each format shows a native frame as module and offset. `comptrace report` reads the JSON and adds
 * names, and pprof finds them in the binaries. COMPTRACE_PPROF is gzipped, so it is not a string.
 */
enum comptrace_format { COMPTRACE_TEXT, COMPTRACE_JSON, COMPTRACE_PPROF };

/* Takes all `size` bytes and returns 0, or returns a negative errno value to end the writing. */
typedef int (*comptrace_write_fn)(void *context, const char *bytes, size_t size);

/*
 * Write a snapshot, in pieces, through `write`, which is given `context`. Writing calls neither
 * malloc nor a codec.
 *
 * -EINVAL  `snapshot` or `write` is NULL, or the format is unknown
 * An error of `write` is passed on.
 */
COMPTRACE_API int comptrace_snapshot_write(const comptrace_snapshot *snapshot,
                                           enum comptrace_format format, comptrace_write_fn write,
                                           void *context);

/*
 * Write a snapshot to a stdio stream, and flush it.
 *
 * -EINVAL  `snapshot` or `file` is NULL, or the format is unknown
 * An error of fwrite or fflush is passed on, such as -ENOSPC, or as -EIO if it has no errno.
 */
COMPTRACE_API int comptrace_snapshot_print(const comptrace_snapshot *snapshot,
                                           enum comptrace_format format, FILE *file);

/* ---- A codec of your own ------------------------------------------------------------------ */

struct comptrace_call {
    uint64_t opaque[16];
};

/*
 * Report one call of a codec that the library does not wrap:
 *
 *     struct comptrace_call call;
 *     comptrace_begin(&call, "rle", COMPTRACE_COMPRESS, COMPTRACE_LEVEL_UNKNOWN);
 *     size_t packed = rle_compress(out, in, size);
 *     comptrace_end(&call, size, packed, packed == 0);
 *
 * The stack is that of comptrace_end, which may be on another thread. A call that is never ended
 * is not counted and leaks nothing. Wrapped calls between the two are counted on their own. But
 * once a program has reported zlib-ng, igzip, lzo or miniz, the library leaves that codec to it.
 *
 * -EINVAL  the name is not 1 to 23 letters, digits, '.', '_' or '-', or the direction is wrong
 * -ENOSPC  counting is on, and the profile already has 24 other codecs of your own
 * After an error, comptrace_end does nothing.
 */
COMPTRACE_API int comptrace_begin(struct comptrace_call *call, const char *codec,
                                  enum comptrace_direction direction, int32_t level);
COMPTRACE_API void comptrace_end(struct comptrace_call *call, size_t uncompressed,
                                 size_t compressed, bool failed);

#ifdef __cplusplus
}
#endif

#endif
