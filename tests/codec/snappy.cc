#include <algorithm>
#include <cstring>
#include <snappy-c.h>
#include <snappy-sinksource.h>
#include <snappy.h>
#include <sys/uio.h>

#include "scenarios.h"

const char codec_name[] = "snappy";

void pack_inputs(void)
{
    snappy::RawCompress(text, length, packed->bytes, &packed->size);
}

namespace
{

/* Gives its bytes a few at first, so that a block's header is split. */
class Trickle : public snappy::Source
{
  public:
    Trickle(const char *bytes, size_t count) : start(bytes), next(bytes), end(bytes + count)
    {
    }
    size_t Available() const override
    {
        return static_cast<size_t>(end - next);
    }
    const char *Peek(size_t *count) override
    {
        *count = std::min(Available(), next - start < 4 ? size_t{ 1 } : size_t{ PIECE });
        return next;
    }
    void Skip(size_t count) override
    {
        next += count;
    }

  private:
    const char *start, *next, *end;
};

void packed_into(size_t written)
{
    tally(static_cast<long long>(written), length, written);
}

void unpacked(long long result)
{
    tally(result, packed->size, length);
}

} // namespace

COMPRESSES(snappy_compress, NO_LEVEL, 0, PLAIN)
{
    size_t written = ROOM;
    CHECK(snappy_compress(text, length, out, &written) == SNAPPY_OK);
    packed_into(written);
}

COMPRESSES(no_room, NO_LEVEL, 0, FAILS)
{
    size_t room = 10;
    tally_failure(snappy_compress(text, length, out, &room), length);
}

COMPRESSES(RawCompress, NO_LEVEL, 0, PLAIN)
{
    size_t written;
    snappy::RawCompress(text, length, out, &written);
    packed_into(written);
}

COMPRESSES(CompressToString, NO_LEVEL, 0, PLAIN)
{
    std::string result;
    packed_into(snappy::Compress(text, length, &result));
    result.copy(out, ROOM);
}

COMPRESSES(CompressSource, NO_LEVEL, 0, PLAIN)
{
    Trickle source(text, length);
    snappy::UncheckedByteArraySink sink(out);
    packed_into(snappy::Compress(&source, &sink));
}

#if SNAPPY_VERSION >= 0x10200
#define GATHERS(name, level, ...)                                                                  \
    COMPRESSES(name, level, 0, PLAIN)                                                              \
    {                                                                                              \
        const iovec input[] = { { text, 99 }, { text + 99, length - 99 } };                        \
        std::string result;                                                                        \
        size_t written = 0;                                                                        \
        __VA_ARGS__;                                                                               \
        packed_into(written + result.copy(out, ROOM));                                             \
    }

GATHERS(RawCompressFromIOVec, NO_LEVEL, snappy::RawCompressFromIOVec(input, length, out, &written))
GATHERS(RawCompressFromIOVecWith, 2, snappy::RawCompressFromIOVec(input, length, out, &written, 2))
GATHERS(CompressFromIOVec, NO_LEVEL, snappy::CompressFromIOVec(input, 2, &result))
GATHERS(CompressFromIOVecWith, 2, snappy::CompressFromIOVec(input, 2, &result, 2))

COMPRESSES(RawCompressWith, 2, 0, PLAIN)
{
    size_t written;
    snappy::RawCompress(text, length, out, &written, snappy::CompressionOptions(2));
    packed_into(written);
}

COMPRESSES(CompressToStringWith, 2, 0, PLAIN)
{
    std::string result;
    packed_into(snappy::Compress(text, length, &result, snappy::CompressionOptions(2)));
    result.copy(out, ROOM);
}

COMPRESSES(CompressSourceWith, 2, 0, PLAIN)
{
    Trickle source(text, length);
    snappy::UncheckedByteArraySink sink(out);
    packed_into(snappy::Compress(&source, &sink, snappy::CompressionOptions(2)));
}
#endif

DECOMPRESSES(snappy_uncompress, PLAIN)
{
    size_t room = ROOM;
    unpacked(snappy_uncompress(packed->bytes, packed->size, out, &room));
}

DECOMPRESSES(RawUncompress, PLAIN)
{
    unpacked(snappy::RawUncompress(packed->bytes, packed->size, out));
}

DECOMPRESSES(cut_short, FAILS)
{
    tally_failure(snappy::RawUncompress(packed->bytes, 9, out), 9);
}

DECOMPRESSES(UncompressToString, PLAIN)
{
    std::string result;
    unpacked(snappy::Uncompress(packed->bytes, packed->size, &result));
    result.copy(out, ROOM);
}

static const iovec pieces[] = { { out, 99 }, { out + 99, LARGE } };

DECOMPRESSES(RawUncompressToIOVec, PLAIN)
{
    unpacked(snappy::RawUncompressToIOVec(packed->bytes, packed->size, pieces, 2));
}

DECOMPRESSES(RawUncompressSource, PLAIN)
{
    Trickle source(packed->bytes, packed->size);
    unpacked(snappy::RawUncompress(&source, out));
}

DECOMPRESSES(RawUncompressSourceToIOVec, PLAIN)
{
    Trickle source(packed->bytes, packed->size);
    unpacked(snappy::RawUncompressToIOVec(&source, pieces, 2));
}

DECOMPRESSES(UncompressSource, PLAIN)
{
    Trickle source(packed->bytes, packed->size);
    snappy::UncheckedByteArraySink sink(out);
    unpacked(snappy::Uncompress(&source, &sink));
}

DECOMPRESSES(UncompressAsMuchAsPossible, PLAIN)
{
    Trickle source(packed->bytes, packed->size);
    snappy::UncheckedByteArraySink sink(out);
    unpacked(static_cast<long long>(snappy::UncompressAsMuchAsPossible(&source, &sink)));
}
