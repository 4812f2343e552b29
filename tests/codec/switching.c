/*
 * Is switched on in the middle of its calls, for test_switching.py. Each use of a codec has a
 * function of its own here, which is where all its sites must start.
 */
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <bzlib.h>
#include <comptrace.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>
#include <lzma.h>
#include <pthread.h>
#include <signal.h>
#include <snappy-c.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <zlib.h>
#include <zstd.h>

#pragma weak comptrace_enable
#pragma weak comptrace_disable

#define CHECK(condition) ((condition) ? (void)0 : abort())
#define USE(name) static __attribute__((noinline)) void use_##name(void)

enum { SIZE = 1000, ROOM = 70000, SWITCHES = 60 };

static char text[SIZE], packed[ROOM], unpacked[ROOM];
#define BYTES(array) ((unsigned char *)(array))

USE(zlib)
{
    uLongf size = ROOM, room = ROOM;
    CHECK(compress(BYTES(packed), &size, BYTES(text), SIZE) == Z_OK);
    CHECK(uncompress(BYTES(unpacked), &room, BYTES(packed), size) == Z_OK);
}

USE(zstd)
{
    size_t size = ZSTD_compress(packed, ROOM, text, SIZE, 1);
    CHECK(ZSTD_decompress(unpacked, ROOM, packed, size) == SIZE);
}

USE(lz4)
{
    CHECK(LZ4_compress_default(text, packed, SIZE, ROOM) > 0);
    CHECK(LZ4_compress_HC(text, packed, SIZE, ROOM, 4) > 0);
    CHECK(!LZ4F_isError(LZ4F_compressFrame(packed, ROOM, text, SIZE, NULL)));
}

USE(brotli)
{
    size_t size = ROOM, room = ROOM;
    CHECK(
        BrotliEncoderCompress(1, 16, BROTLI_MODE_GENERIC, SIZE, BYTES(text), &size, BYTES(packed)));
    CHECK(BrotliDecoderDecompress(size, BYTES(packed), &room, BYTES(unpacked)));
}

USE(snappy)
{
    size_t size = ROOM, room = ROOM;
    CHECK(snappy_compress(text, SIZE, packed, &size) == SNAPPY_OK);
    CHECK(snappy_uncompress(packed, size, unpacked, &room) == SNAPPY_OK);
}

USE(xz)
{
    size_t size = 0;
    CHECK(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL, BYTES(text), SIZE, BYTES(packed), &size,
                                  ROOM) == LZMA_OK);
}

USE(bzip2)
{
    unsigned size = ROOM, room = ROOM;
    CHECK(BZ2_bzBuffToBuffCompress(packed, &size, text, SIZE, 1, 0, 0) == BZ_OK);
    CHECK(BZ2_bzBuffToBuffDecompress(unpacked, &room, packed, size, 0, 0) == BZ_OK);
}

static atomic_bool is_on;

static void switch_on(int signal)
{
    (void)signal;
    comptrace_enable();
    is_on = true;
}

struct attempt {
    void (*use)(void);
    long delay_us;
};

static void *use_until_on(void *argument)
{
    const struct attempt *attempt = argument;
    sigset_t alarm, before;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, &before);
    comptrace_disable();
    is_on = false;
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = attempt->delay_us }, NULL);
    while (!is_on)
        attempt->use();
    attempt->use();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return NULL;
}

/* A new thread has made no call that we saw, just like one of a codec's own. */
static void switch_on_during(void (*use)(void))
{
    for (long i = 0; i < SWITCHES; i++) {
        struct attempt attempt = { use, 50 + 7 * i };
        pthread_t thread;
        if (i % 3)
            use_until_on(&attempt);
        else
            CHECK(!pthread_create(&thread, NULL, use_until_on, &attempt) &&
                  !pthread_join(thread, NULL));
    }
}

static void use_all(void)
{
    void (*const uses[])(void) = { use_zlib,   use_zstd, use_lz4,  use_brotli,
                                   use_snappy, use_xz,   use_bzip2 };
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = switch_on }, NULL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        switch_on_during(uses[i]);
}

/* Its inner calls are the only ones that are seen, and so count from the first. */
static void write_file(void)
{
    static char much[100 * SIZE];
    gzFile file = gzopen("/dev/null", "w");
    comptrace_disable();
    CHECK(gzwrite(file, much, sizeof much) == sizeof much);
    comptrace_enable();
    CHECK(gzwrite(file, much, sizeof much) == sizeof much);
    CHECK(gzclose(file) == Z_OK);
}

int main(int count, char **words)
{
    for (size_t i = 0; i < SIZE; i++)
        text[i] = (char)('a' + i * i % 7);
    comptrace_enable();
    if (count > 1 && strcmp(words[1], "gzwrite") == 0)
        write_file();
    else
        use_all();
    return 0;
}
