/*
 * A service that compresses, decompresses and does other work, and knows the CPU time of each. For
 * each line of input it prints the nanoseconds so far: compressing, decompressing, and in all.
 *
 *     mixed REST_US [IDLE_THREADS]
 *
 * After the line "thread" the work moves to a new thread, and after "fork" to a child.
 */
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum { SIZE = 48 << 10, ROUNDS = 1500000 };

static unsigned char text[SIZE], packed[2 * SIZE], unpacked[SIZE];
static uLongf packed_size;
static uint64_t spent_ns[2];
static int rest_us;

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static __attribute__((noinline)) void pack(void)
{
    packed_size = sizeof packed;
    if (compress2(packed, &packed_size, text, SIZE, 6) != Z_OK)
        abort();
}

static __attribute__((noinline)) void unpack(void)
{
    for (int i = 0; i < 6; i++)
        if (uncompress(unpacked, &(uLongf){ SIZE }, packed, packed_size) != Z_OK)
            abort();
}

/* A checksum from the codec's library is not compression. */
static __attribute__((noinline)) void other_work(void)
{
    volatile uint64_t state = 1;
    for (int i = 0; i < ROUNDS; i++)
        state = state * 6364136223846793005U + 1;
    for (int i = 0; i < 60; i++)
        state = crc32(state, text, SIZE);
}

static void measure(void (*step)(void), uint64_t *sum)
{
    uint64_t start = now_ns(CLOCK_THREAD_CPUTIME_ID);
    step();
    *sum += now_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

static void *serve(void *unused)
{
    for (char line[32] = "\n";;) {
        pthread_t thread;
        if (strcmp(line, "thread\n") == 0 && pthread_create(&thread, NULL, serve, NULL) == 0)
            pthread_exit(unused);
        if (strcmp(line, "fork\n") == 0 && fork() > 0)
            exit(wait(NULL) < 0);
        printf("%ju %ju %ju\n", (uintmax_t)spent_ns[0], (uintmax_t)spent_ns[1],
               (uintmax_t)now_ns(CLOCK_PROCESS_CPUTIME_ID));
        fflush(stdout);
        do {
            measure(pack, &spent_ns[0]);
            measure(unpack, &spent_ns[1]);
            other_work();
            usleep((useconds_t)rest_us);
        } while (poll(&(struct pollfd){ .events = POLLIN }, 1, 0) == 0);
        if (!fgets(line, sizeof line, stdin))
            exit(0);
    }
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    rest_us = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    pthread_t thread;
    for (long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0; count > 0; count--)
        pthread_create(&thread, NULL, idle, NULL);
    for (uint32_t i = 0, state = 1; i < SIZE; i++)
        text[i] =
            (unsigned char)"etaoin shrdlu"[((state = state * 1664525 + 1013904223) >> 16) % 13];
    serve(NULL);
}
