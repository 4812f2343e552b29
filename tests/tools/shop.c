/* A web shop in miniature. It uses four codecs, some of them badly; doc/report.png shows it. */
#include <brotli/encode.h>
#include <lz4.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { TEXT_SIZE = 8 << 20, PHOTO_SIZE = 1 << 20, REQUESTS = 2000 };

static uint8_t text[TEXT_SIZE], photo[PHOTO_SIZE], packed[2 * PHOTO_SIZE], unpacked[PHOTO_SIZE];
static ZSTD_CCtx *context;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static unsigned random_below(unsigned limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

static const uint8_t *some_text(void)
{
    return text + random_below(TEXT_SIZE / 2);
}

static size_t size_near(unsigned size)
{
    return (size / 4 + random_below(size / 4)) << random_below(3);
}

static void make_data(void)
{
    static const char *const states[] = { "paid", "packed", "shipped", "returned" };
    for (int used = 0, order = 0; used + 99 < TEXT_SIZE; order++) {
        unsigned cents = random_below(9999);
        used += sprintf((char *)text + used, "{\"order\": %d, \"cents\": %u, \"state\": \"%s\"}\n",
                        order, cents, states[random_below(4)]);
    }
}

static void gzip_reply(size_t size)
{
    require(compress2(packed, &(uLongf){ sizeof packed }, some_text(), size, 6) == Z_OK);
}

static void cache_session(size_t size)
{
    int stored =
        LZ4_compress_default((const char *)some_text(), (char *)packed, (int)size, sizeof packed);
    require(LZ4_decompress_safe((char *)packed, (char *)unpacked, stored, sizeof unpacked) > 0);
}

static void list_orders(void)
{
    cache_session(size_near(60000));
    gzip_reply(size_near(8000));
}

/* Waste: the highest quality, for a page that is sent once. */
static void render_invoice(void)
{
    require(BrotliEncoderCompress(BROTLI_MAX_QUALITY, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_TEXT,
                                  size_near(9000), some_text(), &(size_t){ sizeof packed },
                                  packed));
}

static void store_blob(const uint8_t *blob, size_t size)
{
    require(compress2(packed, &(uLongf){ sizeof packed }, blob, size, 6) == Z_OK);
}

/* Waste: a JPEG is compressed already. */
static void upload_photo(void)
{
    size_t size = size_near(PHOTO_SIZE / 2);
    for (size_t i = 0; i < size; i++)
        photo[i] = (uint8_t)random_below(256);
    memcpy(photo, (const uint8_t[]){ 0xff, 0xd8, 0xff, 0xe0 }, 4);
    store_blob(photo, size);
}

/* Waste: each event is too small to shrink. */
static void publish_events(void)
{
    for (int event = 0; event < 25; event++)
        require(!ZSTD_isError(
            ZSTD_compressCCtx(context, packed, sizeof packed, some_text(), size_near(70), 3)));
}

static void handle_request(unsigned number)
{
    if (number % 50 == 0)
        upload_photo();
    else if (number % 50 == 1)
        render_invoice();
    else
        list_orders();
    publish_events();
}

static void back_up_orders(void)
{
    for (size_t done = 0; done < TEXT_SIZE; done += PHOTO_SIZE / 4)
        require(!ZSTD_isError(
            ZSTD_compressCCtx(context, packed, sizeof packed, text + done, PHOTO_SIZE / 4, 7)));
}

int main(void)
{
    context = ZSTD_createCCtx();
    require(context);
    make_data();
    for (unsigned number = 0; number < REQUESTS; number++)
        handle_request(number);
    back_up_orders();
    ZSTD_freeCCtx(context);
    return EXIT_SUCCESS;
}
