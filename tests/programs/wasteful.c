/* Wastes compression in the way that its argument names, or does the same work without waste. */
#include <libdeflate.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "../test.h"

enum { PHOTO = 5 << 20, PAGE = 64 << 10 };

static char input[PHOTO], output[2 * PHOTO];
static ZSTD_CCtx *context;
static bool healthy;
static uint64_t seed;

static const char *text(size_t size)
{
    fill_with_text(input, size, ++seed);
    return input;
}

static const char *noise(size_t size, const char *signature)
{
    fill_with_noise(input, size, ++seed);
    for (size_t i = 0; signature[i]; i++)
        input[i] = signature[i];
    return input;
}

static NOINLINE void pack(const char *bytes, size_t size, int level, size_t room)
{
    ZSTD_compressCCtx(context, output, room, bytes, size, level);
    KEEP_FRAME();
}

static NOINLINE void serve_pages(void)
{
    for (int i = 0; i < 100; i++)
        pack(text(PAGE), PAGE, 3, sizeof output);
}

static NOINLINE void store_photos(void)
{
    for (int i = 0; i < 4; i++)
        pack(healthy ? text(PHOTO) : noise(PHOTO, "\xff\xd8\xff\xe0"), PHOTO, 3, sizeof output);
}

static NOINLINE void store_secrets(void)
{
    for (int i = 0; i < 100; i++) {
        uLongf size = sizeof output;
        compress2((Bytef *)output, &size,
                  (const Bytef *)(healthy || i % 2 ? text(PAGE) : noise(PAGE, "")), PAGE, 1);
    }
}

/* Most calls only buffer, and the last gives much for nothing. Neither is waste. */
static NOINLINE void stream_archives(void)
{
    z_stream stream = { .next_out = (Bytef *)output, .avail_out = sizeof output };
    deflateInit(&stream, 1);
    for (int i = 0; i < 2000; i++) {
        stream.next_in = (Bytef *)(healthy ? text(1000) : noise(1000, i ? "" : "\x1f\x8b\x08"));
        stream.avail_in = 1000;
        deflate(&stream, Z_NO_FLUSH);
    }
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
}

static NOINLINE void guess_sizes(void)
{
    for (int i = 0; i < 100; i++)
        LZ4_compress_default(text(PAGE), output, PAGE,
                             healthy ? LZ4_compressBound(PAGE) : PAGE / 8);
}

static NOINLINE void send_events(void)
{
    for (size_t i = 0, size = healthy ? 4000 : 40; i < 3000; i++)
        pack(text(size), size, 3, sizeof output);
}

static NOINLINE void squeeze_logs(void)
{
    for (int i = 0; i < 10; i++)
        pack(text(PAGE), PAGE, healthy ? 3 : 19, sizeof output);
}

static NOINLINE void answer_requests(void)
{
    struct libdeflate_compressor *kept = libdeflate_alloc_compressor(6);
    for (int i = 0; i < 3000; i++) {
        if (healthy)
            libdeflate_gzip_compress(kept, text(2000), 2000, output, sizeof output);
        else
            ZSTD_compress(output, sizeof output, text(2000), 2000, 3);
    }
    libdeflate_free_compressor(kept);
}

/* The healthy inputs differ only in the middle. */
static NOINLINE void send_stylesheet(void)
{
    text(PAGE);
    for (int i = 0; i < 100; i++) {
        input[PAGE / 2] = (char)(healthy ? i : 0);
        pack(input, PAGE, 3, sizeof output);
    }
}

static NOINLINE void leave_streams_open(void)
{
    static z_stream streams[20000];
    for (size_t i = 0; i < COUNT(streams); i++) {
        streams[i] = (z_stream){ .next_in = (Bytef *)text(100),
                                 .avail_in = 100,
                                 .next_out = (Bytef *)output,
                                 .avail_out = 999 };
        deflateInit2(&streams[i], 2, Z_DEFLATED, 9, 1, Z_DEFAULT_STRATEGY);
        deflate(&streams[i], Z_SYNC_FLUSH);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        { "store_photos", store_photos },
        { "store_secrets", store_secrets },
        { "stream_archives", stream_archives },
        { "guess_sizes", guess_sizes },
        { "send_events", send_events },
        { "squeeze_logs", squeeze_logs },
        { "answer_requests", answer_requests },
        { "send_stylesheet", send_stylesheet },
        { "leave_streams_open", leave_streams_open },
    };
    healthy = argc > 2;
    context = ZSTD_createCCtx();
    serve_pages();
    for (size_t i = 0; argc > 1 && i < COUNT(workloads); i++)
        if (strcmp(argv[1], workloads[i].name) == 0)
            workloads[i].run();
    return 0;
}
