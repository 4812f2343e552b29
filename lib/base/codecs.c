#include "base/codecs.h"

#include <string.h>

#include "base/dynamic.h"
#include "base/text.h"

const char *const ct_codec_names[] = { "zstd", "zlib",  "lz4",        "brotli", "snappy",
                                       "xz",   "bzip2", "libdeflate", "custom", NULL };
const char *const ct_direction_names[] = { "compress", "decompress", NULL };

bool ct_is_codec_library(const struct link_map *map, enum ct_codec codec)
{
    static const char *const witnesses[CT_FIRST_CUSTOM_CODEC][2] = {
        [CT_ZSTD] = { "ZSTD_versionNumber" },
        [CT_ZLIB] = { "zlibVersion" },
        [CT_LZ4] = { "LZ4_compressBound" },
        [CT_BROTLI] = { "BrotliEncoderVersion", "BrotliDecoderVersion" },
        [CT_SNAPPY] = { "snappy_max_compressed_length" },
        [CT_XZ] = { "lzma_version_number" },
        [CT_BZIP2] = { "BZ2_bzlibVersion" },
        [CT_LIBDEFLATE] = { "libdeflate_alloc_decompressor" },
    };
    const char *const *names = witnesses[codec];
    return ct_dynamic_lookup(map, names[0]) || (names[1] && ct_dynamic_lookup(map, names[1]));
}

bool ct_codec_name_is_valid(const char *name)
{
    size_t length = 0;
    for (char c; (c = name[length]) && length < CT_CODEC_NAME_SIZE; length++) {
        bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (!letter && !(c >= '0' && c <= '9') && !strchr("._-", c))
            return false;
    }
    return length > 0 && length < CT_CODEC_NAME_SIZE;
}

void ct_algorithm_name(char name[CT_ALGORITHM_SIZE], const char *codec, int32_t level,
                       uint32_t window_log)
{
    struct ct_text text = ct_text_over(name, CT_ALGORITHM_SIZE);
    ct_text_add(&text, codec);
    if (level == COMPTRACE_LEVEL_UNKNOWN && !window_log)
        return;
    ct_text_add(&text, ":");
    if (level == COMPTRACE_LEVEL_UNKNOWN)
        ct_text_add(&text, "?");
    else
        ct_text_add_signed(&text, level);
    if (window_log) {
        ct_text_add(&text, ",");
        ct_text_add_number(&text, window_log);
    }
}
