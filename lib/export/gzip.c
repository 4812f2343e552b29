#include "export/gzip.h"

_Static_assert(sizeof((struct ct_writer){ 0 }.buffer) <= UINT16_MAX, "a flush fits in one block");

static void put_little_endian(struct ct_writer *file, uint32_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        ct_put_bytes(file, (const char *)&(uint8_t){ (uint8_t)(number >> 8 * i) }, 1);
}

static void put_block_header(struct ct_writer *file, bool is_last, uint32_t size)
{
    put_little_endian(file, is_last, 1);
    put_little_endian(file, size, 2);
    put_little_endian(file, ~size, 2);
}

static int write_block(void *context, const char *bytes, size_t size)
{
    struct ct_gzip *gzip = context;
    ct_crc32_add(&gzip->crc, bytes, size);
    gzip->size += (uint32_t)size;
    put_block_header(gzip->file, false, (uint32_t)size);
    ct_put_bytes(gzip->file, bytes, size);
    return gzip->file->error;
}

void ct_gzip_start(struct ct_gzip *gzip, struct ct_writer *file)
{
    /* Deflate, no name, no time, Unix. */
    static const char header[] = "\x1f\x8b\x08\0\0\0\0\0\0\x03";
    ct_crc32_start(&gzip->crc);
    gzip->file = file;
    gzip->size = 0;
    ct_writer_start(&gzip->content, write_block, gzip);
    ct_put_bytes(file, header, sizeof header - 1);
}

void ct_gzip_finish(struct ct_gzip *gzip)
{
    ct_writer_finish(&gzip->content);
    put_block_header(gzip->file, true, 0);
    put_little_endian(gzip->file, gzip->crc.value, 4);
    put_little_endian(gzip->file, gzip->size, 4);
}
