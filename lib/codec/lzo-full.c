/* Wrappers for the rest of liblzo2. They do without the fast path, to keep the code small. */
#include "codec/lzo_calls.h"

enum { FAST = 1, DEFAULT_999_LEVEL = 8, NO_LEVEL = COMPTRACE_LEVEL_UNKNOWN };

static CT_NOINLINE bool entering(struct ct_call *call, enum comptrace_direction direction,
                                 const void *output, lzo_uint size, int level)
{
    return ct_lzo_enter(&(struct ct_wrapper_entry){ .call = call }, direction, CT_PLAIN, output,
                        size, level <= FAST);
}

static CT_NOINLINE int finished(struct ct_call *call, int result, const void *src, lzo_uint size,
                                const void *dst, const lzo_uint *dst_size, int level,
                                const struct ct_bytes *dictionary)
{
    if (!ct_leave_frame(call, ct_lzo_outcome(result, src, size, dst, dst_size)))
        return result;
    bool has_dictionary = dictionary && dictionary->start && dictionary->size;
    call->settings =
        (struct ct_settings){ .level = level, .flags = has_dictionary ? COMPTRACE_DICTIONARY : 0 };
    if (has_dictionary && result == LZO_E_OK && ct_is_being_recorded())
        ct_record_dictionary(call, *dictionary);
    ct_sample(call);
    return result;
}

#define WRAPPER(name, direction, more, pass_more, level, given)                                    \
    CT_WRAPPER(ct_lzo_version, int, LZO_E_ERROR, name, (CT_LZO_BUFFERS CT_LIST more),              \
               (CT_LZO_PASS CT_LIST pass_more),                                                    \
               entry->call &&entering(entry->call, direction, dst, size, level))                   \
    {                                                                                              \
        return finished(call, real(CT_LZO_PASS CT_LIST pass_more), src, size, dst, dst_size,       \
                        level, given);                                                             \
    }

#define COMPRESSOR(name, level) WRAPPER(name, COMPTRACE_COMPRESS, (), (), level, NULL)
#define DECOMPRESSOR(name) WRAPPER(name, COMPTRACE_DECOMPRESS, (), (), NO_LEVEL, NULL)
#define DECOMPRESSORS(family)                                                                      \
    DECOMPRESSOR(family##_decompress) DECOMPRESSOR(family##_decompress_safe)

/* LZO1X, LZO1Y and LZO1Z have a thorough compressor, with levels and dictionaries. */
#define DICTIONARY , const unsigned char *dictionary, lzo_uint dictionary_size
#define GIVEN (&(struct ct_bytes){ dictionary, dictionary_size })
#define THOROUGH(family)                                                                           \
    COMPRESSOR(family##_999_compress, DEFAULT_999_LEVEL)                                           \
    WRAPPER(family##_999_compress_dict, COMPTRACE_COMPRESS, (DICTIONARY),                          \
            (, dictionary, dictionary_size), DEFAULT_999_LEVEL, GIVEN)                             \
    WRAPPER(family##_999_compress_level, COMPTRACE_COMPRESS,                                       \
            (DICTIONARY, lzo_callback_t * progress, int level),                                    \
            (, dictionary, dictionary_size, progress, level), level, GIVEN)                        \
    WRAPPER(family##_decompress_dict_safe, COMPTRACE_DECOMPRESS, (DICTIONARY),                     \
            (, dictionary, dictionary_size), NO_LEVEL, GIVEN)

/* LZO1B and LZO1C have a function for each level, and one that chooses among them. */
#define AT_LEVEL(family, level) COMPRESSOR(family##_##level##_compress, level)
/* clang-format off */
#define NUMBERED(family)                                                                           \
    WRAPPER(family##_compress, COMPTRACE_COMPRESS, (, int level), (, level), CT_MAX(level, FAST),  \
            NULL)                                                                                  \
    AT_LEVEL(family, 1) AT_LEVEL(family, 2) AT_LEVEL(family, 3) AT_LEVEL(family, 4)                \
    AT_LEVEL(family, 5) AT_LEVEL(family, 6) AT_LEVEL(family, 7) AT_LEVEL(family, 8)                \
    AT_LEVEL(family, 9) AT_LEVEL(family, 99) AT_LEVEL(family, 999) DECOMPRESSORS(family)
/* clang-format on */

COMPRESSOR(lzo1x_1_11_compress, FAST)
COMPRESSOR(lzo1x_1_12_compress, FAST)
COMPRESSOR(lzo1x_1_15_compress, FAST)
THOROUGH(lzo1x)

AT_LEVEL(lzo1y, 1)
THOROUGH(lzo1y)
DECOMPRESSORS(lzo1y)

THOROUGH(lzo1z)
DECOMPRESSORS(lzo1z)

COMPRESSOR(lzo1_compress, FAST)
AT_LEVEL(lzo1, 99)
DECOMPRESSOR(lzo1_decompress)

COMPRESSOR(lzo1a_compress, FAST)
AT_LEVEL(lzo1a, 99)
DECOMPRESSOR(lzo1a_decompress)

NUMBERED(lzo1b)
NUMBERED(lzo1c)

AT_LEVEL(lzo1f, 1)
AT_LEVEL(lzo1f, 999)
DECOMPRESSORS(lzo1f)

AT_LEVEL(lzo2a, 999)
DECOMPRESSORS(lzo2a)
