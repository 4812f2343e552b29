#include "base/codecs.h"

#include <string.h>

#include "base/text.h"

const char *const ct_codec_names[] = { "zstd", "zlib",  "lz4",        "brotli", "snappy",
                                       "xz",   "bzip2", "libdeflate", "custom", NULL };
const char *const ct_direction_names[] = { "compress", "decompress", NULL };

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
