#include <isa-l/igzip_lib.h>
#include <string.h>
#include <sys/mman.h>

#include "scenarios.h"

enum { RAW, GZIP, ZLIB, WITH_DICTIONARY };

const char codec_name[] = "igzip";

static struct isal_zstream *writer;
static struct inflate_state reader;

/* igzip's output depends on the address of its stream, so every process asks for the same one. */
__attribute__((constructor)) static void place_writer(void)
{
    writer = mmap((void *)(UINT64_C(1) << 45), sizeof *writer, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(writer != MAP_FAILED);
}

static struct isal_zstream *set_up(uint32_t level, uint16_t framing, uint16_t window_log)
{
    static uint8_t memory[ISAL_DEF_LVL3_DEFAULT];
    const uint32_t sizes[] = { 0, ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT, sizeof memory };
    memset(memory, 0, sizes[level]);
    isal_deflate_init(writer);
    writer->level = level;
    writer->level_buf = memory;
    writer->level_buf_size = sizes[level];
    writer->gzip_flag = framing;
    writer->hist_bits = window_log;
    writer->next_in = (uint8_t *)text;
    writer->avail_in = (uint32_t)length;
    writer->next_out = (uint8_t *)out;
    writer->avail_out = ROOM;
    return writer;
}

static void deflate_all(void)
{
    while (writer->internal_state.state != ZSTATE_END) {
        size_t left = (size_t)(text + length - (char *)writer->next_in), offered = piece_of(left);
        writer->avail_in = (uint32_t)offered;
        writer->avail_out = 2 * PIECE;
        writer->end_of_stream = left <= PIECE;
        CHECK(isal_deflate(writer) == COMP_OK);
        tally(0, offered - writer->avail_in, 2 * PIECE - writer->avail_out);
    }
}

void pack_inputs(void)
{
    static const uint16_t framings[] = { IGZIP_DEFLATE, IGZIP_GZIP, IGZIP_ZLIB, IGZIP_DEFLATE };
    for (int kind = RAW; kind <= WITH_DICTIONARY; kind++) {
        set_up(1, framings[kind], 0);
        if (kind == WITH_DICTIONARY)
            isal_deflate_set_dict(writer, (uint8_t *)dictionary, DICTIONARY_SIZE);
        deflate_all();
        memcpy(packed[kind].bytes, out, packed[kind].size = writer->total_out);
    }
}

COMPRESSES(isal_deflate_stateless, 2, 15, PLAIN)
{
    CHECK(isal_deflate_stateless(set_up(2, IGZIP_GZIP, 0)) == COMP_OK);
    tally(0, length, writer->total_out);
}

COMPRESSES(no_room, 0, 15, FAILS)
{
    set_up(0, IGZIP_DEFLATE, 0)->avail_out = 10;
    tally_failure(isal_deflate_stateless(writer), length);
}

COMPRESSES(isal_deflate, 0, 12, STREAMED | UNIFORM)
{
    set_up(0, IGZIP_DEFLATE, 12);
    deflate_all();
}

COMPRESSES(isal_write_gzip_header, 1, 15, STREAMED)
{
    struct isal_gzip_header header;
    isal_gzip_header_init(&header);
    CHECK(isal_write_gzip_header(set_up(1, IGZIP_GZIP_NO_HDR, 0), &header) == 0);
    tally(0, 0, writer->total_out);
    deflate_all();
}

COMPRESSES(isal_write_zlib_header, 1, 15, STREAMED | ONLY_SMALL)
{
    CHECK(isal_write_zlib_header(set_up(1, IGZIP_ZLIB_NO_HDR, 0),
                                 &(struct isal_zlib_header){ .info = 7 }) == 0);
    tally(0, 0, writer->total_out);
    deflate_all();
}

COMPRESSES(isal_deflate_set_dict, 1, 15, STREAMED | DICTIONARY | UNIFORM)
{
    isal_deflate_set_dict(set_up(1, IGZIP_DEFLATE, 0), (uint8_t *)dictionary, DICTIONARY_SIZE);
    deflate_all();
}

COMPRESSES(isal_deflate_reset_dict, 3, 15, STREAMED | DICTIONARY | UNIFORM | ONLY_SMALL)
{
    static struct isal_dict prepared;
    isal_deflate_process_dict(set_up(3, IGZIP_DEFLATE, 0), &prepared, (uint8_t *)dictionary,
                              DICTIONARY_SIZE);
    CHECK(isal_deflate_reset_dict(writer, &prepared) == COMP_OK);
    deflate_all();
}

static struct inflate_state *open_frame(int kind, uint32_t framing)
{
    isal_inflate_init(&reader);
    reader.crc_flag = framing;
    reader.next_in = (uint8_t *)packed[kind].bytes;
    reader.avail_in = (uint32_t)packed[kind].size;
    reader.next_out = (uint8_t *)out;
    reader.avail_out = ROOM;
    return &reader;
}

static void inflate_all(int kind)
{
    while (reader.block_state != ISAL_BLOCK_FINISH) {
        size_t offered =
            piece_of((size_t)(packed[kind].bytes + packed[kind].size - (char *)reader.next_in));
        reader.avail_in = (uint32_t)offered;
        reader.avail_out = PIECE;
        CHECK(isal_inflate(&reader) == ISAL_DECOMP_OK);
        tally(0, offered - reader.avail_in, PIECE - reader.avail_out);
    }
}

DECOMPRESSES(isal_inflate_stateless, PLAIN)
{
    open_frame(GZIP, ISAL_GZIP)->avail_in += 9;
    tally(isal_inflate_stateless(&reader), packed[GZIP].size, length);
}

DECOMPRESSES(not_gzip, STREAMED | FAILS)
{
    int result = isal_inflate(open_frame(ZLIB, ISAL_GZIP));
    CHECK(result < 0);
    tally_failure(result, packed[ZLIB].size - reader.avail_in);
}

DECOMPRESSES(isal_inflate, STREAMED | UNIFORM)
{
    open_frame(ZLIB, ISAL_ZLIB);
    inflate_all(ZLIB);
}

DECOMPRESSES(isal_inflate_set_dict, STREAMED | DICTIONARY | UNIFORM)
{
    isal_inflate_set_dict(open_frame(WITH_DICTIONARY, ISAL_DEFLATE), (uint8_t *)dictionary,
                          DICTIONARY_SIZE);
    inflate_all(WITH_DICTIONARY);
}

DECOMPRESSES(isal_read_gzip_header, STREAMED)
{
    struct isal_gzip_header header;
    isal_gzip_header_init(&header);
    tally(isal_read_gzip_header(open_frame(GZIP, ISAL_GZIP_NO_HDR_VER), &header), 10, 0);
    inflate_all(GZIP);
}

DECOMPRESSES(isal_read_zlib_header, STREAMED | ONLY_SMALL)
{
    tally(isal_read_zlib_header(open_frame(ZLIB, ISAL_ZLIB_NO_HDR_VER),
                                &(struct isal_zlib_header){ 0 }),
          2, 0);
    inflate_all(ZLIB);
}
