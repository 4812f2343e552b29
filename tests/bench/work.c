#include "work.h"

#include <alloca.h>
#include <comptrace.h>
#include <dlfcn.h>
#include <lz4.h>
#include <signal.h>
#include <snappy-c.h>
#include <time.h>
#include <zlib.h>
#include <zstd.h>

#include "payload.h"

#pragma weak comptrace_label_set

enum codec { ZSTD, LZ4, SNAPPY, DEFLATE_STREAM, ZSTD_STREAM };
enum { VARIANTS = 16, LARGE_CLASS = 1 << 18, DRAWS = 4096, OTHER_FRAMES = 6 };

static struct functions {
    __typeof__(ZSTD_compressCCtx) *zstd_pack;
    __typeof__(ZSTD_decompressDCtx) *zstd_unpack;
    __typeof__(ZSTD_compressStream2) *zstd_feed;
    __typeof__(LZ4_compress_default) *lz4_pack;
    __typeof__(LZ4_decompress_safe) *lz4_unpack;
    __typeof__(snappy_compress) *snappy_pack;
    __typeof__(snappy_uncompress) *snappy_unpack;
    __typeof__(deflate) *deflate;
} direct;
static _Thread_local bool bypassed;
static bool realigns;

struct job {
    const char *plain, *packed;
    size_t size, packed_size;
    bool unpacks;
};

static enum codec codec;
static char *corpus;
static size_t corpus_size, room, stacks, job_count;
static struct job jobs[DRAWS];
static void (*substitute)(void);
static uint64_t *site_ns;

static _Thread_local struct {
    char *out;
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    z_stream deflater;
} own;

/* By name, so that the call goes through the PLT, where the tracers look. */
#define CALL(member, name, ...) (bypassed ? direct.member(__VA_ARGS__) : name(__VA_ARGS__))

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* A stream never gets the same bytes within its window. */
static size_t feed(const struct job *job)
{
    static size_t position;
    position = position + 2 * job->size < corpus_size ? position + job->size : 0;
    if (codec == ZSTD_STREAM)
        return CALL(zstd_feed, ZSTD_compressStream2, own.packer,
                    &(ZSTD_outBuffer){ own.out, room, 0 },
                    &(ZSTD_inBuffer){ corpus + position, job->size, 0 }, ZSTD_e_continue);
    own.deflater.next_in = (Bytef *)corpus + position;
    own.deflater.avail_in = (uInt)job->size;
    own.deflater.next_out = (Bytef *)own.out;
    own.deflater.avail_out = (uInt)room;
    return (size_t)CALL(deflate, deflate, &own.deflater, Z_NO_FLUSH);
}

static inline __attribute__((always_inline)) size_t perform(const struct job *job)
{
    size_t size = job->unpacks ? job->size : 2 * job->size + 99;
    if (codec == LZ4)
        return (size_t)(job->unpacks ? CALL(lz4_unpack, LZ4_decompress_safe, job->packed, own.out,
                                            (int)job->packed_size, (int)size)
                                     : CALL(lz4_pack, LZ4_compress_default, job->plain, own.out,
                                            (int)job->size, (int)size));
    if (codec == ZSTD) /* the suite's two usual levels */
        return job->unpacks ? CALL(zstd_unpack, ZSTD_decompressDCtx, own.unpacker, own.out, size,
                                   job->packed, job->packed_size)
                            : CALL(zstd_pack, ZSTD_compressCCtx, own.packer, own.out, size,
                                   job->plain, job->size, (uintptr_t)job->plain & 1 ? 1 : 3);
    if (codec != SNAPPY)
        return feed(job);
    if (job->unpacks
            ? CALL(snappy_unpack, snappy_uncompress, job->packed, job->packed_size, own.out, &size)
            : CALL(snappy_pack, snappy_compress, job->plain, job->size, own.out, &size))
        abort();
    return size;
}

static NOINLINE void call_codec(const struct job *job)
{
    if (substitute)
        substitute();
    else
        perform(job);
    KEEP_FRAME();
}

static NOINLINE void call_codec_realigned(const struct job *job)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *varying = alloca(job->size % 64 + 1);
    aligned[0] = varying[0] = 1;
    perform(job);
    varying[0] = aligned[0];
}

/* Each bit of `path` chooses one of two return addresses. */
static NOINLINE void descend(size_t path, int levels, const struct job *job)
{
    if (!levels) {
        (realigns ? call_codec_realigned : call_codec)(job);
    } else if (path & 1) {
        descend(path >> 1, levels - 1, job);
        __asm__ volatile("nop");
    } else {
        descend(path >> 1, levels - 1, job);
    }
    KEEP_FRAME();
}

static void prepare_thread(void)
{
    if (own.out)
        return;
    own.out = memset(malloc(room), 1, room);
    own.packer = ZSTD_createCCtx();
    own.unpacker = ZSTD_createDCtx();
    if (codec == DEFLATE_STREAM)
        deflateInit(&own.deflater, Z_DEFAULT_COMPRESSION);
}

static struct job make_job(size_t size, bool unpacks, uint64_t *seed)
{
    struct job job = { .plain = corpus + next_random(seed) % (corpus_size - size), .size = size };
    if (unpacks) {
        job.packed_size = perform(&job);
        job.packed = memcpy(malloc(job.packed_size), own.out, job.packed_size);
        job.unpacks = true;
    }
    return job;
}

/* The jobs are in the histogram's proportions. Those that decompress share a few inputs of each
 * size. */
static void make_mix(const uint16_t calls[2][SIZE_CLASSES], uint64_t *seed)
{
    size_t all = 0, below = 0;
    for (size_t cell = 0; cell < 2 * (size_t)SIZE_CLASSES; cell++)
        all += calls[cell % 2][cell / 2];
    for (size_t cell = 0; cell < 2 * (size_t)SIZE_CLASSES; cell++) {
        size_t size = (size_t)SMALLEST_CLASS << cell / 2, first = job_count,
               variants = size > LARGE_CLASS ? 1 : VARIANTS;
        below += calls[cell % 2][cell / 2];
        for (; job_count < (below * DRAWS + all / 2) / all; job_count++)
            jobs[job_count] = cell % 2 && job_count >= first + variants
                                  ? jobs[job_count - variants]
                                  : make_job(size, cell % 2, seed);
    }
    stacks = MIX_SITES;
}

static void *real(const char *library, const char *name)
{
    return dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), name);
}

void work_prepare(const char *name, size_t size)
{
    static const char *const codecs[] = { "zstd", "lz4", "snappy", "deflate_stream",
                                          "zstd_stream" };
    size_t length = strcspn(name, "-");
    for (codec = ZSTD; strlen(codecs[codec]) != length || strncmp(name, codecs[codec], length) != 0;
         codec++)
        if (codec == ZSTD_STREAM)
            exit(2);
    direct = (struct functions){
        real("libzstd.so.1", "ZSTD_compressCCtx"),    real("libzstd.so.1", "ZSTD_decompressDCtx"),
        real("libzstd.so.1", "ZSTD_compressStream2"), real("liblz4.so.1", "LZ4_compress_default"),
        real("liblz4.so.1", "LZ4_decompress_safe"),   real("libsnappy.so.1", "snappy_compress"),
        real("libsnappy.so.1", "snappy_uncompress"),  real("libz.so.1", "deflate")
    };
    corpus_size = !size ? 48 << 20 : codec >= DEFLATE_STREAM ? 4 << 20 : 4 * size + (1 << 16);
    room = size ? 2 * size + (1 << 18) : corpus_size;
    fill_with_records(corpus = malloc(corpus_size), corpus_size);
    prepare_thread();
    uint64_t seed = 1;
    if (!size)
        make_mix(codec == ZSTD ? zstd_calls : snappy_calls, &seed);
    for (; size && job_count < VARIANTS; job_count++)
        jobs[job_count] = make_job(size, strcmp(name + length, "-decompress") == 0, &seed);
}

void work_bypass(bool bypass)
{
    bypassed = bypass;
}

void work_spread(size_t count)
{
    stacks = count;
}

void work_realign(void)
{
    realigns = true;
}

void work_substitute(void (*function)(void))
{
    substitute = function;
}

void work_clock_each(uint64_t nanoseconds[MIX_SITES])
{
    site_ns = nanoseconds;
}

void work_run_marked(void)
{
    raise(SIGUSR1);
    call_codec(jobs);
    raise(SIGUSR1);
}

NOINLINE uint64_t work_run(uint64_t seed, size_t calls)
{
    prepare_thread();
    int levels = STACK_FRAMES - OTHER_FRAMES - 2;
    while ((size_t)1 << levels < stacks)
        levels++;
    uint64_t start = now();
    for (size_t i = 0; i < calls && !stacks; i++)
        call_codec(&jobs[(seed + i) & (job_count - 1)]);
    for (size_t i = 0; i < calls && stacks; i++) {
        size_t site = (seed + i) % stacks;
        const struct job *job =
            &jobs[(stacks == MIX_SITES ? next_random(&(uint64_t){ seed + i }) : seed + i) &
                  (job_count - 1)];
        if (site_ns)
            comptrace_label_set("site", (char[]){ (char)('a' + site), '\0' });
        uint64_t before = site_ns ? now() : 0;
        descend(site, levels, job);
        if (site_ns)
            site_ns[site] += now() - before;
    }
    return now() - start;
}
