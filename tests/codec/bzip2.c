#include <bzlib.h>
#include <fcntl.h>

#include "scenarios.h"

const char codec_name[] = "bzip2";

/* Sorting blocks is slow, so less of the text is used. */
void pack_inputs(void)
{
    unsigned written = ROOM;
    length = length == LARGE ? 110000 : length;
    BZ2_bzBuffToBuffCompress(packed->bytes, &written, text, (unsigned)length, 1, 0, 0);
    packed->size = written;
}

COMPRESSES(BZ2_bzBuffToBuffCompress, 2, 0, PLAIN)
{
    unsigned written = ROOM;
    int result = BZ2_bzBuffToBuffCompress(out, &written, text, (unsigned)length, 2, 0, 0);
    tally(result, length, written);
}

COMPRESSES(no_room, 1, 0, FAILS)
{
    tally_failure(BZ2_bzBuffToBuffCompress(out, &(unsigned){ 10 }, text, 200, 1, 0, 0), 200);
}

COMPRESSES(BZ2_bzCompress, 1, 0, STREAMED)
{
    bz_stream stream = { .next_in = text, .next_out = out };
    BZ2_bzCompressInit(&stream, 1, 0, 0);
    for (int result = BZ_OK; result != BZ_STREAM_END;) {
        size_t left = length - stream.total_in_lo32;
        stream.avail_in = (unsigned)piece_of(left);
        stream.avail_out = PIECE;
        result = BZ2_bzCompress(&stream, left ? BZ_RUN : BZ_FINISH);
        tally(result, piece_of(left) - stream.avail_in, PIECE - stream.avail_out);
    }
    BZ2_bzCompressEnd(&stream);
}

static void write_file(bool counts_in_halves)
{
    FILE *handle = fopen(scratch_file(), "wb");
    int error;
    unsigned counts[4] = { 0 };
    BZFILE *file = BZ2_bzWriteOpen(&error, handle, 1, 0, 0);
    BZ2_bzWrite(&error, file, text, (int)length);
    if (counts_in_halves)
        BZ2_bzWriteClose64(&error, file, 0, &counts[0], &counts[1], &counts[2], &counts[3]);
    else
        BZ2_bzWriteClose(&error, file, 0, &counts[0], &counts[2]);
    fclose(handle);
    tally(error + (long long)counts[0] + counts[2], length, read_scratch_file(out));
}

COMPRESSES(BZ2_bzWriteClose, 1, 0, STREAMED | FILE_LAYER)
{
    write_file(false);
}

COMPRESSES(BZ2_bzWriteClose64, 1, 0, STREAMED | FILE_LAYER)
{
    write_file(true);
}

static void write_opened(BZFILE *file)
{
    int result = BZ2_bzwrite(file, text, (int)length);
    BZ2_bzclose(file);
    tally(result, length, read_scratch_file(out));
}

COMPRESSES(BZ2_bzopen, 3, 0, STREAMED | FILE_LAYER)
{
    write_opened(BZ2_bzopen(scratch_file(), "wb3"));
}

COMPRESSES(BZ2_bzdopen, 9, 0, STREAMED | FILE_LAYER)
{
    write_opened(BZ2_bzdopen(open(scratch_file(), O_WRONLY | O_TRUNC), "w"));
}

DECOMPRESSES(BZ2_bzBuffToBuffDecompress, PLAIN)
{
    tally(BZ2_bzBuffToBuffDecompress(out, &(unsigned){ ROOM }, packed->bytes,
                                     (unsigned)packed->size, 0, 0),
          packed->size, length);
}

DECOMPRESSES(not_bzip2, FAILS)
{
    tally_failure(BZ2_bzBuffToBuffDecompress(out, &(unsigned){ ROOM }, text, 99, 0, 0), 99);
}

DECOMPRESSES(BZ2_bzDecompress, STREAMED)
{
    bz_stream stream = { .next_in = packed->bytes, .next_out = out };
    BZ2_bzDecompressInit(&stream, 0, 0);
    for (int result = BZ_OK; result == BZ_OK;) {
        size_t offered = piece_of(packed->size - stream.total_in_lo32);
        stream.avail_in = (unsigned)offered;
        stream.avail_out = PIECE;
        result = BZ2_bzDecompress(&stream);
        tally(result, offered - stream.avail_in, PIECE - stream.avail_out);
    }
    BZ2_bzDecompressEnd(&stream);
}

DECOMPRESSES(BZ2_bzRead, STREAMED | FILE_LAYER)
{
    write_scratch_file(packed);
    FILE *handle = fopen(scratch_file(), "rb");
    int error;
    BZFILE *file = BZ2_bzReadOpen(&error, handle, 0, 0, NULL, 0);
    int count = BZ2_bzRead(&error, file, out, ROOM);
    tally(error, packed->size, (size_t)count);
    BZ2_bzReadClose(&error, file);
    fclose(handle);
}

DECOMPRESSES(BZ2_bzread, STREAMED | FILE_LAYER)
{
    write_scratch_file(packed);
    BZFILE *file = BZ2_bzopen(scratch_file(), "rb");
    tally(BZ2_bzread(file, out, ROOM), packed->size, length);
    BZ2_bzclose(file);
}
