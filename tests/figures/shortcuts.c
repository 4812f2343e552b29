/*
 * Work on which the default budget saves clock readings or hashing. Prints each part's name and its
 * CPU time.
 */
#include <lz4.h>
#include <time.h>
#include <zlib.h>

#include "../test.h"

enum { SIZE = 4 << 20, FEED = 200, FRAME = 1 << 20, FRAMES = 64 };

static char input[SIZE], output[2 * FRAME];

static void feed(int rounds)
{
    z_stream stream = { 0 };
    deflateInit(&stream, Z_DEFAULT_COMPRESSION);
    for (int round = 0; round < rounds; round++) {
        for (size_t offset = 0; offset + FEED <= SIZE; offset += FEED) {
            stream.next_in = (Bytef *)input + offset;
            stream.avail_in = FEED;
            stream.next_out = (Bytef *)output;
            stream.avail_out = sizeof output;
            if (deflate(&stream, Z_NO_FLUSH) != Z_OK)
                abort();
        }
    }
    deflateEnd(&stream);
}

static NOINLINE void feed_noise(void)
{
    feed(6);
    KEEP_FRAME();
}

static NOINLINE void same_frames(void)
{
    for (size_t call = 0; call < (size_t)8 * FRAMES; call++)
        LZ4_compress_default(input + call % FRAMES * 999, output, FRAME, sizeof output);
    KEEP_FRAME();
}

/* They differ in a counter, which is near the start but not at it, and leaves the size as it is. */
static NOINLINE void similar_frames(void)
{
    enum { COUNTER_AT = 3000, NOISE = 4000 };
    fill_with_noise(input, NOISE, 1);
    for (uint32_t call = 0; call < 1500; call++) {
        fill_with_noise(input + COUNTER_AT, sizeof call, call);
        LZ4_compress_default(input, output, FRAME / 2, sizeof output);
    }
    KEEP_FRAME();
}

static void run(const char *name, void (*part)(void))
{
    clock_t start = clock();
    part();
    printf("%s %.0f\n", name, (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "feed") == 0) {
        fill_with_noise(input, SIZE, 1);
        run("feed_noise", feed_noise);
    } else {
        fill_with_text(input, SIZE, 1);
        run("same_frames", same_frames);
        run("similar_frames", similar_frames);
    }
    return 0;
}
