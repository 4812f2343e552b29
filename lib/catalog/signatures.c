#include "catalog/signatures.h"

#include <string.h>

#include "base/compiler.h"

#define THREE_BYTES "\xff\xff\xff\x00"
#define FOUR_BYTES "\xff\xff\xff\xff"

static const struct {
    char magic[4], mask[4];
    uint8_t offset;
    const char *name;
} formats[] = {
    { "\x1f\x8b\x08\x00", THREE_BYTES, 0, "gzip" },
    { "\x28\xb5\x2f\xfd", FOUR_BYTES, 0, "zstd" },
    { "\xfd\x37\x7a\x58", FOUR_BYTES, 0, "xz" },
    { "PK\x03\x04", FOUR_BYTES, 0, "zip" },
    { "BZh", THREE_BYTES, 0, "bzip2" },
    { "\x04\x22\x4d\x18", FOUR_BYTES, 0, "lz4" },
    { "sNaP", FOUR_BYTES, 4, "snappy" },
    { "7z\xbc\xaf", FOUR_BYTES, 0, "7z" },
    { "Rar!", FOUR_BYTES, 0, "RAR" },
    { "\xff\xd8\xff", THREE_BYTES, 0, "JPEG" },
    { "\x89PNG", FOUR_BYTES, 0, "PNG" },
    { "GIF8", FOUR_BYTES, 0, "GIF" },
    { "WEBP", FOUR_BYTES, 8, "WebP" },
    { "ftyp", FOUR_BYTES, 4, "MP4" }, /* HEIF and AVIF too */
    { "\x1a\x45\xdf\xa3", FOUR_BYTES, 0, "Matroska" },
    { "OggS", FOUR_BYTES, 0, "Ogg" },
    { "fLaC", FOUR_BYTES, 0, "FLAC" },
    { "ID3", THREE_BYTES, 0, "MP3" },
    { "wOF", THREE_BYTES, 0, "WOFF" },
    { "%PDF", FOUR_BYTES, 0, "PDF" },
    { "PAR1", FOUR_BYTES, 0, "Parquet" },
    { "\x78\x98", "\xff\xb9", 0, "zlib" }, /* 78 9c and 78 da */
};

_Static_assert(CT_COUNT(formats) <= 8 * sizeof(ct_signatures), "a bit for each");

static uint32_t word_at(const void *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

ct_signatures ct_signature_of(const uint8_t *bytes, size_t size)
{
    for (unsigned bit = 0; size >= CT_SIGNATURE_SIZE && bit < CT_COUNT(formats); bit++)
        if ((word_at(bytes + formats[bit].offset) & word_at(formats[bit].mask)) ==
            word_at(formats[bit].magic))
            return (ct_signatures)1 << bit;
    return 0;
}

const char *ct_signature_name(unsigned bit)
{
    return bit < CT_COUNT(formats) ? formats[bit].name : NULL;
}
