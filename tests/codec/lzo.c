#include <lzo/lzo1.h>
#include <lzo/lzo1a.h>
#include <lzo/lzo1b.h>
#include <lzo/lzo1c.h>
#include <lzo/lzo1f.h>
#include <lzo/lzo1x.h>
#include <lzo/lzo1y.h>
#include <lzo/lzo1z.h>
#include <lzo/lzo2a.h>
#include <string.h>

#include "scenarios.h"

enum { X, Y, Z, ONE, A, B, C, F, TWO_A, FORMATS };

const char codec_name[] = "lzo";

static lzo_align_t memory[(1 << 20) / sizeof(lzo_align_t)];
static struct packed blocks[FORMATS];

#define TEXT (unsigned char *)text, length
#define BYTES (unsigned char *)dictionary, DICTIONARY_SIZE

/* The older algorithms find matches through whatever their memory holds. */
static void *cleared(void)
{
    return memset(memory, 0, sizeof memory);
}

void pack_inputs(void)
{
    static const lzo_compress_t compressors[] = {
        lzo1x_1_compress, lzo1y_1_compress, lzo1z_999_compress, lzo1_compress,     lzo1a_compress,
        lzo1b_1_compress, lzo1c_1_compress, lzo1f_1_compress,   lzo2a_999_compress
    };
    CHECK(lzo_init() == LZO_E_OK);
    /* Only LZO1X is read at both sizes. */
    for (int format = X; format < (length < LARGE ? FORMATS : Y); format++)
        compressors[format](TEXT, (unsigned char *)blocks[format].bytes, &blocks[format].size,
                            cleared());
}

static lzo_uint written;

static void made(int result, size_t input)
{
    CHECK(result == LZO_E_OK);
    tally(result, input, written);
}

#define PACKS_WITH(name, level, traits, ...)                                                       \
    COMPRESSES(name, level, 0, traits)                                                             \
    {                                                                                              \
        made(name(TEXT, (unsigned char *)out, &written, __VA_ARGS__), length);                     \
    }
#define PACKS(name, level) PACKS_WITH(name, level, ONLY_SMALL, cleared())

#define FROM(format)                                                                               \
    (unsigned char *)blocks[format].bytes, blocks[format].size, (unsigned char *)out, &written
#define UNPACKS_WITH(name, format, traits, ...)                                                    \
    DECOMPRESSES(name, traits)                                                                     \
    {                                                                                              \
        written = ROOM;                                                                            \
        made(name(FROM(format), __VA_ARGS__), blocks[format].size);                                \
    }
#define UNPACKS(name, format) UNPACKS_WITH(name, format, ONLY_SMALL, NULL)
#define UNPACKS_BOTH(family, format)                                                               \
    UNPACKS(family##_decompress, format) UNPACKS(family##_decompress_safe, format)

#define THOROUGH(family, format)                                                                   \
    PACKS(family##_999_compress, 8)                                                                \
    PACKS_WITH(family##_999_compress_dict, 8, DICTIONARY | ONLY_SMALL, memory, BYTES)              \
    PACKS_WITH(family##_999_compress_level, 3, ONLY_SMALL, memory, NULL, 0, NULL, 3)               \
    UNPACKS_WITH(family##_decompress_dict_safe, format, DICTIONARY | ONLY_SMALL, NULL, BYTES)

#define AT(family, level) PACKS(family##_##level##_compress, level)
/* clang-format off */
#define NUMBERED(family, format)                                                                   \
    PACKS_WITH(family##_compress, 4, ONLY_SMALL, cleared(), 4)                                     \
    AT(family, 1) AT(family, 2) AT(family, 3) AT(family, 4)                                        \
    AT(family, 5) AT(family, 6) AT(family, 7) AT(family, 8)                                        \
    AT(family, 9) AT(family, 99) AT(family, 999) UNPACKS_BOTH(family, format)
/* clang-format on */

PACKS_WITH(lzo1x_1_compress, 1, PLAIN, memory)
PACKS_WITH(lzo1x_1_11_compress, 1, PLAIN, memory)
PACKS_WITH(lzo1x_1_12_compress, 1, PLAIN, memory)
PACKS_WITH(lzo1x_1_15_compress, 1, PLAIN, memory)
UNPACKS_WITH(lzo1x_decompress, X, PLAIN, NULL)
UNPACKS_WITH(lzo1x_decompress_safe, X, PLAIN, NULL)
THOROUGH(lzo1x, X)
AT(lzo1y, 1)
THOROUGH(lzo1y, Y)
UNPACKS_BOTH(lzo1y, Y)
THOROUGH(lzo1z, Z)
UNPACKS_BOTH(lzo1z, Z)
PACKS(lzo1_compress, 1)
AT(lzo1, 99)
UNPACKS(lzo1_decompress, ONE)
PACKS(lzo1a_compress, 1)
AT(lzo1a, 99)
UNPACKS(lzo1a_decompress, A)
NUMBERED(lzo1b, B)
NUMBERED(lzo1c, C)
AT(lzo1f, 1)
AT(lzo1f, 999)
UNPACKS_BOTH(lzo1f, F)
AT(lzo2a, 999)
UNPACKS_BOTH(lzo2a, TWO_A)

DECOMPRESSES(too_little_room, FAILS)
{
    written = 10;
    tally_failure(lzo1x_decompress_safe(FROM(X), NULL), blocks[X].size);
}
