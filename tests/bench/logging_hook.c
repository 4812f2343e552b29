/* The usual home-made alternative: zstd's hooks log every frame to a file, under a mutex. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

struct trace {
    unsigned version, streaming, dictionary_id, dictionary_is_cold;
    size_t dictionary_size, uncompressed_size, compressed_size;
    const int *parameters;
};

typedef unsigned long long begin_hook(const void *context);
typedef void end_hook(unsigned long long start, const struct trace *trace);
begin_hook ZSTD_trace_compress_begin, ZSTD_trace_decompress_begin;
end_hook ZSTD_trace_compress_end, ZSTD_trace_decompress_end;

unsigned long long ZSTD_trace_compress_begin(const void *context)
{
    (void)context;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (unsigned long long)time.tv_sec * 1000000000 + (unsigned long long)time.tv_nsec;
}

void ZSTD_trace_compress_end(unsigned long long start, const struct trace *trace)
{
    enum { LEVEL = 11 };
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static FILE *log;
    unsigned long long time = ZSTD_trace_compress_begin(NULL) - start;
    pthread_mutex_lock(&lock);
    if (log || (log = tmpfile()))
        fprintf(log, "%d,%zu,%zu,%llu\n", trace->parameters ? trace->parameters[LEVEL] : 0,
                trace->uncompressed_size, trace->compressed_size, time);
    pthread_mutex_unlock(&lock);
}

begin_hook ZSTD_trace_decompress_begin __attribute__((alias("ZSTD_trace_compress_begin")));
end_hook ZSTD_trace_decompress_end __attribute__((alias("ZSTD_trace_compress_end")));
