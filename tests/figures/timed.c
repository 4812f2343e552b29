/*
 * timed [starved] WORK...: does each kind of work, and prints its name and the CPU time of its
 * codec calls in nanoseconds. "starved" shares one core with three spinning processes.
 */
#include "../test.h"

#include <lz4.h>
#include <lzma.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { SIZE = 8 << 20, BLOCK = 64 << 10, THREADS = 16 };

static char text[SIZE], noise[SIZE], output[2 * SIZE];
static uint64_t seed = 1, spent_ns;

/* Straight from the kernel, since libfaketime replaces libc's functions. */
static uint64_t cpu_ns(clockid_t clock)
{
    struct timespec now = { 0 };
#if defined(__x86_64__)
    long result = SYS_clock_gettime;
    __asm__ volatile("syscall" : "+a"(result) : "D"(clock), "S"(&now) : "rcx", "r11", "memory");
#else
    syscall(SYS_clock_gettime, clock, &now);
#endif
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void start(void)
{
    spent_ns -= cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void stop(void)
{
    spent_ns += cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static const char *some_text(void)
{
    return text + next_random(&seed) % (SIZE / 2);
}

/* The host's own work, which a careless measure would give to the codec. */
static void think(uint64_t ns)
{
    for (uint64_t end = cpu_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
         cpu_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        continue;
}

static NOINLINE void short_calls(void)
{
    start();
    for (int i = 0; i < 40000; i++)
        LZ4_compress_default(some_text(), output, 4000, SIZE);
    stop();
}

static void deflate_some(const char *input, size_t size, char *to)
{
    uLongf room = 2 * size;
    if (compress2((Bytef *)to, &room, (const Bytef *)input, size, 6) != Z_OK)
        abort();
}

static NOINLINE void long_calls(void)
{
    start();
    for (int i = 0; i < 20; i++)
        deflate_some(some_text(), 300000, output);
    stop();
}

static NOINLINE void calls_after_sleep(void)
{
    for (int i = 0; i < 200; i++) {
        think(next_random(&seed) % 500000);
        usleep((useconds_t)(next_random(&seed) % 2000));
        start();
        deflate_some(some_text(), (size_t)2000 << i % 6, output);
        stop();
    }
}

/* Most calls only buffer, and nothing tells beforehand which ones will not. */
static NOINLINE void uneven_stream(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 7);
    for (int burst = 0; burst < 250; burst++) {
        usleep(300);
        start();
        for (int i = 0; i < 100; i++)
            ZSTD_compressStream2(context, &(ZSTD_outBuffer){ output, SIZE, 0 },
                                 &(ZSTD_inBuffer){ some_text(), 1000, 0 }, ZSTD_e_continue);
        stop();
    }
    ZSTD_freeCCtx(context);
}

static void zstd_with_workers(int level, const char *input, bool in_one_call)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 3);
    ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, 1 << 20);
    start();
    for (int frame = 0; frame < 2; frame++) {
        ZSTD_outBuffer out = { output, sizeof output, 0 };
        for (size_t at = 0; at < SIZE && !in_one_call; at += BLOCK)
            for (ZSTD_inBuffer in = { input + at, BLOCK, 0 }; in.pos < in.size;)
                ZSTD_compressStream2(context, &out, &in, ZSTD_e_continue);
        if (in_one_call)
            ZSTD_compress2(context, output, sizeof output, input, SIZE);
        while (!in_one_call && ZSTD_endStream(context, &out))
            continue;
    }
    stop();
    ZSTD_freeCCtx(context);
}

static NOINLINE void zstd_workers_streamed(void)
{
    zstd_with_workers(7, text, false);
    KEEP_FRAME();
}

static NOINLINE void zstd_workers_in_one_call(void)
{
    zstd_with_workers(5, text, true);
    KEEP_FRAME();
}

static NOINLINE void xz_workers(void)
{
    lzma_stream stream = { .next_in = (const uint8_t *)text,
                           .avail_in = SIZE / 4,
                           .next_out = (uint8_t *)output,
                           .avail_out = sizeof output };
    if (lzma_stream_encoder_mt(&stream,
                               &(lzma_mt){ .threads = 3, .block_size = SIZE / 16, .preset = 1 }))
        abort();
    start();
    while (lzma_code(&stream, LZMA_FINISH) == LZMA_OK)
        continue;
    stop();
    lzma_end(&stream);
}

static NOINLINE void *compress_noise(void *number)
{
    /* Volatile, or the loop may be unrolled into as many sites. */
    for (volatile size_t i = 0; i < SIZE / THREADS / BLOCK; i++) {
        size_t at = (uintptr_t)number * (SIZE / THREADS) + i * BLOCK;
        deflate_some(noise + at, BLOCK, output + 2 * at);
    }
    return NULL;
}

static void many_threads(void)
{
    pthread_t threads[THREADS];
    fill_with_noise(noise, SIZE, 2);
    start();
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, compress_noise, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    stop();
}

/* Puts what follows past the warm-up. */
static NOINLINE void warm_up(void)
{
    start();
    for (int i = 0; i < 10000; i++)
        LZ4_compress_default(text, output, 16, 64);
    stop();
}

static void starved(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pid_t parent = getpid();
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            while (getppid() == parent)
                continue;
            _exit(0);
        }
    }
}

int main(int argc, char **argv)
{
#define WORK(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } works[] = { WORK(starved),
                  WORK(warm_up),
                  WORK(short_calls),
                  WORK(long_calls),
                  WORK(calls_after_sleep),
                  WORK(uneven_stream),
                  WORK(zstd_workers_streamed),
                  WORK(zstd_workers_in_one_call),
                  WORK(xz_workers),
                  WORK(many_threads) };
    fill_with_text(text, SIZE, 1);
    memset(output, 1, sizeof output);
    for (int i = 1; i < argc; i++) {
        for (size_t k = 0; k < COUNT(works); k++) {
            if (strcmp(argv[i], works[k].name) != 0)
                continue;
            spent_ns = 0;
            works[k].run();
            printf("%s %ju\n", argv[i], (uintmax_t)spent_ns);
        }
    }
    return 0;
}
