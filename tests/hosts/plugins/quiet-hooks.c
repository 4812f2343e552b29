/* Hooks that take zstd's calls away from ours, so that only the wrappers see its workers. */
unsigned long long ZSTD_trace_compress_begin(const void *context);

unsigned long long ZSTD_trace_compress_begin(const void *context)
{
    (void)context;
    return 0;
}
