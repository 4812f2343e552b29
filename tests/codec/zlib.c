#include <zlib.h>

#include "zlib_scenarios.h"

const char codec_name[] = "zlib";

#if ZLIB_VERNUM >= 0x1320
COMPRESSES(compress_z, 6, 15, PLAIN)
{
    size_t written = ROOM;
    int result = compress_z((Bytef *)out, &written, (Bytef *)text, length);
    tally(result, length, written);
}

COMPRESSES(compress2_z, 2, 15, PLAIN)
{
    size_t written = ROOM;
    int result = compress2_z((Bytef *)out, &written, (Bytef *)text, length, 2);
    tally(result, length, written);
}

DECOMPRESSES(uncompress_z, PLAIN)
{
    size_t written = ROOM;
    int result = uncompress_z((Bytef *)out, &written, (Bytef *)packed->bytes, packed->size);
    tally(result, packed->size, written);
}

DECOMPRESSES(uncompress2_z, PLAIN)
{
    size_t written = ROOM, read = packed->size + 9;
    int result = uncompress2_z((Bytef *)out, &written, (Bytef *)packed->bytes, &read);
    tally(result, read, written);
}
#endif
