/*
 * repeatable KIND ROUNDS [worse]: makes the same calls in every run. With "worse", one site has a
 * worse ratio.
 */
#include <lz4.h>
#include <pthread.h>
#include <zlib.h>
#include <zstd.h>

#include "../test.h"

enum { TEXT_SIZE = 1 << 20, LARGEST_INPUT = 1 << 15, ROOM = 2 * LARGEST_INPUT, THREADS = 4 };

static char text[TEXT_SIZE];
static _Thread_local char output[ROOM];
static long rounds;
static bool is_worse;

/* Some parts of the text are noise, so that calls differ in their ratio. */
static const char *some_text(uint64_t *random)
{
    return text + next_random(random) % (TEXT_SIZE - LARGEST_INPUT);
}

/* Mostly small, and now and then up to `largest`. */
static int some_size(uint64_t *random, int largest)
{
    return (int)(64 * pow(largest / 64.0, pow(next_fraction(random), 2)));
}

static NOINLINE void store(uint64_t *random, int largest, int acceleration)
{
    const char *input = some_text(random);
    LZ4_compress_fast(input, output, some_size(random, largest), ROOM, acceleration);
    KEEP_FRAME();
}

static NOINLINE void store_row(uint64_t *random)
{
    store(random, 256, 1);
    KEEP_FRAME();
}

static NOINLINE void store_page(uint64_t *random)
{
    store(random, LARGEST_INPUT, is_worse ? 30 : 1);
    KEEP_FRAME();
}

static void *one_shot(void *unused)
{
    uint64_t random = 1;
    for (long i = 0; i < rounds; i++) {
        store_row(&random);
        if (i % 3 == 0)
            store_page(&random);
        if (i % 500 == 499)
            store(&random, 1024, 1);
    }
    return unused;
}

static void threads(void)
{
    pthread_t all[THREADS];
    rounds /= THREADS;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, one_shot, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void descend(uint64_t *random, unsigned path, int largest);

static NOINLINE void go_left(uint64_t *random, unsigned path, int largest)
{
    descend(random, path, largest);
    KEEP_FRAME();
}

static NOINLINE void go_right(uint64_t *random, unsigned path, int largest)
{
    descend(random, path, largest + 1);
    KEEP_FRAME();
}

/* The bits of `path` choose the stack. */
static void descend(uint64_t *random, unsigned path, int largest)
{
    if (path > 1)
        (path & 1 ? go_left : go_right)(random, path / 2, largest);
    else
        store(random, largest, 1);
}

/* Of 200 sites, some have a few large calls, and some many small ones. */
static void many_sites(void)
{
    uint64_t random = 1;
    for (long i = 0; i < rounds; i++) {
        unsigned site = (unsigned)pow(200, next_fraction(&random));
        descend(&random, site, site % 3 ? 128 : LARGEST_INPUT / 2);
        if (i % 8 == 0)
            store_page(&random);
    }
}

static NOINLINE void feed(z_stream *stream, uint64_t *random)
{
    stream->next_in = (Bytef *)some_text(random);
    stream->avail_in = (uInt)some_size(random, 1024);
    deflate(stream, Z_NO_FLUSH);
    KEEP_FRAME();
}

static NOINLINE void finish(z_stream *stream)
{
    deflate(stream, Z_FINISH);
    KEEP_FRAME();
}

static void split_streams(void)
{
    uint64_t random = 1;
    z_stream stream = { 0 };
    deflateInit2(&stream, 1, Z_DEFLATED, 12, 4, is_worse ? Z_HUFFMAN_ONLY : Z_DEFAULT_STRATEGY);
    for (long i = 0; i < rounds;) {
        stream.next_out = (Bytef *)output;
        stream.avail_out = ROOM;
        for (uint64_t parts = 1 + next_random(&random) % 24; parts > 0; parts--, i++)
            feed(&stream, &random);
        finish(&stream);
        deflateReset(&stream);
    }
    deflateEnd(&stream);
}

static NOINLINE void pack(ZSTD_CCtx *context, uint64_t *random)
{
    ZSTD_inBuffer in = { some_text(random), LARGEST_INPUT / 2, 0 };
    while (ZSTD_compressStream2(context, &(ZSTD_outBuffer){ output, 128, 0 }, &in, ZSTD_e_end))
        continue;
}

static NOINLINE void unpack(ZSTD_DCtx *context, ZSTD_inBuffer in)
{
    while (ZSTD_decompressStream(context, &(ZSTD_outBuffer){ output, 128, 0 }, &in))
        continue;
}

/* One call does a block's work, and many more only copy it out. */
static void drained_streams(void)
{
    static char frame[ROOM];
    uint64_t random = 1;
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    size_t size = ZSTD_compress(frame, ROOM, text, LARGEST_INPUT / 2, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, is_worse ? -9 : 1);
    for (long i = 0; i < rounds / 64; i++) {
        pack(compressor, &random);
        unpack(decompressor, (ZSTD_inBuffer){ frame, size, 0 });
    }
    ZSTD_freeCCtx(compressor);
    ZSTD_freeDCtx(decompressor);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    rounds = strtol(argv[2], NULL, 10);
    is_worse = argc > 3;
    fill_with_text(text, TEXT_SIZE, 1);
    for (size_t start = TEXT_SIZE / 8; start < TEXT_SIZE; start += TEXT_SIZE / 4)
        fill_with_noise(text + start, LARGEST_INPUT / 2, start);
    if (strcmp(argv[1], "one-shot") == 0)
        one_shot(NULL);
    else if (strcmp(argv[1], "threads") == 0)
        threads();
    else if (strcmp(argv[1], "many-sites") == 0)
        many_sites();
    else if (strcmp(argv[1], "split-streams") == 0)
        split_streams();
    else if (strcmp(argv[1], "drained-streams") == 0)
        drained_streams();
    else
        return 2;
    return 0;
}
