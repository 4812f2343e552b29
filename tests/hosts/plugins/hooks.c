/* zstd's trace hooks, as a host might define them. Every third frame is declined. */
#include "../host.h"

unsigned long long ZSTD_trace_compress_begin(const void *context);
void ZSTD_trace_compress_end(unsigned long long token, const void *trace);
size_t check_hooks(void);

static atomic_ullong begun, ended;

unsigned long long ZSTD_trace_compress_begin(const void *context)
{
    (void)context;
    return ++begun % 3 ? begun : 0;
}

void ZSTD_trace_compress_end(unsigned long long token, const void *trace)
{
    CHECK(token == begun && trace);
    ended++;
}

size_t check_hooks(void)
{
    size_t bytes = 0;
    for (int call = 0; call < 30; call++)
        bytes += compress_once(NULL);
    CHECK(begun == 30 && ended == 20);
    return bytes;
}
