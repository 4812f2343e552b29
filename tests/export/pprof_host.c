/* Compresses from two places, then writes one snapshot as own.json and own.pprof. */
#include <comptrace.h>
#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

static char input[50000], output[ZSTD_COMPRESSBOUND(sizeof input)];

static inline __attribute__((always_inline)) void pack(size_t size, int level)
{
    if (ZSTD_isError(ZSTD_compress(output, sizeof output, input, size, level)))
        abort();
}

__attribute__((noinline)) static void send_replies(void)
{
    for (int i = 0; i < 3000; i++)
        pack(400, 1);
}

__attribute__((noinline)) static void store_pages(void)
{
    for (int i = 0; i < 70; i++)
        pack(sizeof input, 5);
}

static int refuse(void *calls, const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    ++*(int *)calls;
    return -ENOSPC;
}

static bool save(const comptrace_snapshot *snapshot, enum comptrace_format format, const char *path)
{
    FILE *file = fopen(path, "wb");
    bool written = comptrace_snapshot_print(snapshot, format, file) == 0;
    return file && fclose(file) == 0 && written;
}

int main(void)
{
    comptrace_enable();
    comptrace_label_set("tenant", "a");
    send_replies();
    comptrace_label_set("tenant", "b");
    store_pages();

    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    int refusals = 0;
    bool done = save(snapshot, COMPTRACE_JSON, "own.json") &&
                save(snapshot, COMPTRACE_PPROF, "own.pprof") &&
                comptrace_snapshot_write(snapshot, COMPTRACE_PPROF, refuse, &refusals) == -ENOSPC;
    comptrace_snapshot_free(snapshot);
    return done && refusals == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
