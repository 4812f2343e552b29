/*
 * A host is an awkward program that checks that it was not disturbed. It exits 0, prints the same
 * with and without the profiler, and ends with "bytes N": what it gave zstd to compress.
 */
#ifndef HOST_H
#define HOST_H

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#define CHECK(condition) ((condition) ? (void)0 : host_fail(__FILE__, __LINE__, #condition))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NOINLINE __attribute__((noinline))

enum { HANG_SECONDS = 100, INPUT_SIZE = 16384, OUTPUT_SIZE = 256, NOBODY = 65534 };

static const char input[INPUT_SIZE] = "a few words, and then zeros, which are quick to compress";
static _Atomic uint64_t *host_total; /* shared with forked children */

static inline _Noreturn void host_fail(const char *file, int line, const char *condition)
{
    dprintf(STDERR_FILENO, "%s:%d: not so: %s\n", file, line, condition);
    _exit(1);
}

static inline size_t check_frame(const void *frame, size_t result)
{
    CHECK(!ZSTD_isError(result) && ZSTD_getFrameContentSize(frame, result) == INPUT_SIZE);
    return INPUT_SIZE;
}

/* One call, which is not yet counted. The context may be NULL. */
static inline size_t compress_once(ZSTD_CCtx *context)
{
    char out[OUTPUT_SIZE];
    return check_frame(out, context
                                ? ZSTD_compressCCtx(context, out, sizeof out, input, INPUT_SIZE, 1)
                                : ZSTD_compress(out, sizeof out, input, INPUT_SIZE, 1));
}

static inline void host_count(uint64_t bytes)
{
    *host_total += bytes;
}

static inline void host_compress(ZSTD_CCtx *context, int calls)
{
    while (calls-- > 0)
        host_count(compress_once(context));
}

/* A context that never calls malloc, for signal handlers and such. */
static inline ZSTD_CCtx *static_context(void)
{
    enum { SIZE = 1 << 20 };
    ZSTD_CCtx *context = ZSTD_initStaticCCtx(
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), SIZE);
    CHECK(context);
    return context;
}

static inline void host_start(void)
{
    alarm(HANG_SECONDS);
    host_total =
        mmap(NULL, sizeof *host_total, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(host_total != MAP_FAILED);
}

static inline int host_finish(void)
{
    char line[32]; /* dprintf would make other system calls too */
    int length = snprintf(line, sizeof line, "bytes %ju\n", (uintmax_t)*host_total);
    CHECK(write(STDOUT_FILENO, line, (size_t)length) == length);
    return 0;
}

/* The child cannot outlive a parent that failed. */
static inline pid_t host_fork(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(HANG_SECONDS);
    }
    return child;
}

static inline int host_wait(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static inline pthread_t start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline long resident_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(line + strcspn(line, " "), NULL, 10) * getpagesize();
}

static inline void *open_plugin(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/lib%s.so", PLUGIN_DIRECTORY, name);
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        host_fail(__FILE__, __LINE__, dlerror());
    return plugin;
}

/* Calls a plugin's function, which returns the bytes that it compressed. */
static inline void call_plugin(void *plugin, const char *function, int calls)
{
    size_t (*entry)(void) = (size_t(*)(void))dlsym(plugin, function);
    CHECK(entry);
    while (calls-- > 0)
        host_count(entry());
}

#endif
