/*
 * host HOW WORK SIZE COUNT [STACKS [realigned]]: the program that tests/bench/run measures. WORK is
 * a codec, with "-decompress" after it or not, and SIZE is 0 for the fleet mix.
 */
#include <comptrace.h>
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

#include "../test.h"
#include "work.h"

#pragma weak comptrace_ctl
#pragma weak comptrace_reset

/* So many calls of 200 bytes fill 25 of zstd's blocks. */
enum { BATCH_NS = 2000000, WHOLE_BLOCKS = 16384, MANY_THREADS = 64 };

static int (*backtrace_by_libunwind)(void **, int);

static void set_number(const char *name, uint64_t value)
{
    if (comptrace_ctl(name, NULL, NULL, &value, sizeof value) != 0)
        abort();
}

static void unwind(void)
{
    void *frames[64];
    if (backtrace_by_libunwind(frames, 64) != STACK_FRAMES + 1)
        abort();
}

static void do_nothing(void)
{
}

/* Each sets up the baseline, or what is compared with it. */
static void on_or_absent(bool is_on)
{
    set_number("enabled", is_on);
    work_bypass(!is_on);
}

static void off_or_absent(bool is_wrapped)
{
    set_number("enabled", false);
    work_bypass(!is_wrapped);
}

static void unwinding_or_not(bool unwinds)
{
    work_substitute(unwinds ? unwind : do_nothing);
}

/* Prints the mean time of a call without and with, for each of many rounds in the order ABBA or
 * BAAB. */
static void compare(void (*choose)(bool), size_t rounds, size_t calls)
{
    choose(true);
    while (work_run(0, calls) < BATCH_NS || work_run(calls, calls) < BATCH_NS)
        calls *= 2;
    for (size_t round = 0; round < rounds; round++) {
        uint64_t sums[2] = { 0 };
        work_run(round * calls, calls);
        for (size_t turn = 0; turn < 4; turn++) {
            bool is_with = (round + (turn + 1) / 2) % 2;
            choose(is_with);
            work_run(0, 1); /* a thread takes up new options in its next call */
            sums[is_with] += work_run(round * calls, calls);
        }
        printf("%f %f\n", (double)sums[0] / 2 / (double)calls, (double)sums[1] / 2 / (double)calls);
    }
}

static double cpu_ns_of_a_call(bool is_wrapped)
{
    enum { CALLS = 20000 };
    struct timespec start, end;
    work_bypass(!is_wrapped);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    work_run(0, CALLS);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           CALLS;
}

static void *compare_on_thread(void *rounds)
{
    work_run(0, 1);
    for (size_t round = 0; round < (size_t)rounds; round++) {
        double sums[2] = { 0 };
        for (size_t turn = 0; turn < 4; turn++) {
            bool is_with = (round + (turn + 1) / 2) % 2;
            sums[is_with] += cpu_ns_of_a_call(is_with);
        }
        printf("%f %f\n", sums[0] / 2, sums[1] / 2);
    }
    return NULL;
}

/* As compare, on many threads at once. They wait for a CPU, so it goes by CPU time. */
static void compare_on_threads(size_t rounds)
{
    pthread_t threads[MANY_THREADS];
    for (size_t i = 0; i < MANY_THREADS; i++)
        pthread_create(&threads[i], NULL, compare_on_thread, (void *)rounds);
    for (size_t i = 0; i < MANY_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void print_resident_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "RssShmem:", 9) == 0)
            printf("%ld ", strtol(strchr(line, ':') + 1, NULL, 10));
    fclose(status);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    const char *how = argv[1];
    size_t count = strtoul(argv[4], NULL, 10);
    work_prepare(argv[2], strtoul(argv[3], NULL, 10));
    if (argc > 5)
        work_spread(strtoul(argv[5], NULL, 10));
    if (argc > 6)
        work_realign();
    if (strcmp(how, "marked") == 0) {
        work_run(0, count);
        work_run_marked();
    } else if (strcmp(how, "loop") == 0) {
        work_run(0, 1);
        printf("%f\n", (double)work_run(1, count) / (double)count);
    } else if (strcmp(how, "on") == 0 || strcmp(how, "off") == 0) {
        compare(strcmp(how, "on") == 0 ? on_or_absent : off_or_absent, count,
                strcmp(argv[2], "zstd_stream") == 0 ? WHOLE_BLOCKS : 1);
    } else if (strcmp(how, "unwind") == 0) {
        backtrace_by_libunwind = dlsym(dlopen("libunwind.so.8", RTLD_NOW), "unw_backtrace");
        compare(unwinding_or_not, count, 1);
    } else if (strcmp(how, "threads") == 0) {
        compare_on_threads(count);
    } else if (strcmp(how, "memory") == 0) {
        work_run(0, count);
        print_resident_kib();
    } else if (strcmp(how, "clock") == 0) {
        static uint64_t nanoseconds[MIX_SITES];
        comptrace_reset();
        work_clock_each(nanoseconds);
        work_run(0, count);
        for (size_t site = 0; site < MIX_SITES; site++)
            printf("%ju ", (uintmax_t)nanoseconds[site]);
    } else {
        return 2;
    }
    return 0;
}
