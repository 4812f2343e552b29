#include "cli/engines/advice/wishes.h"

#include "base/text.h"
#include "cli/engines/coders/coder.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"

uint64_t ct_parse_formats(const char *flag, const char *list)
{
    enum { OTHER_NAMES = 5, MAX_NAMES = OTHER_NAMES + CT_CODEC_ROWS };
    const char *names[MAX_NAMES + 1] = { "same", "uncompressed", "zstd-dictionary", "gzip",
                                         "deflate" };
    uint64_t bits[MAX_NAMES] = { 0, CT_UNCOMPRESSED_FORMAT, CT_DICTIONARY_FORMAT,
                                 ct_codec_bit(CT_ZLIB), ct_codec_bit(CT_ZLIB) };
    for (size_t row = 0, count = OTHER_NAMES; row < CT_CODEC_ROWS; row++) {
        unsigned codec = ct_codecs[row].number;
        if (!ct_codec_is_custom(codec) && ct_format_of(codec) == codec) {
            names[count] = ct_codecs[row].name;
            bits[count++] = ct_codec_bit(codec);
        }
    }
    uint64_t formats = 0;
    for (const char *name = list;; name++) {
        size_t length = strcspn(name, ",");
        int index = ct_word_index(names, name, length);
        if (index < 0)
            ct_fail("%s %s is not allowed; expected some of %s, with commas between", flag, list,
                    ct_join_words(names, " and ").text);
        formats |= bits[index];
        if (!*(name += length))
            return formats;
    }
}
