#include "catalog/codecs.h"

#include <string.h>

#include "base/text.h"

#define CT_CODEC(constant, number, ...)                                                            \
    _Static_assert((number) < CT_FIRST_CUSTOM_CODEC || (number) > CT_LAST_CUSTOM_CODEC,            \
                   "stored files give this number to a custom codec");                             \
    _Static_assert((number) < CT_CODEC_LIMIT, "live files have no room for this number");          \
    _Static_assert(CT_CODEC_ROW(number) < CT_CODEC_ROWS, "a codec takes the next free number");
#include "catalog/codecs.def"
#undef CT_CODEC

#define MARK CT_BYTE_PATTERN

const struct ct_codec_info ct_codecs[CT_CODEC_ROWS] = {
#define CT_CODEC(constant, number, name, header, package, libraries, ...)                          \
    [CT_CODEC_ROW(number)] = { #name, constant, __VA_ARGS__ },
#include "catalog/codecs.def"
#undef CT_CODEC
    [CT_FIRST_CUSTOM_CODEC] = { .name = "custom", .number = CT_FIRST_CUSTOM_CODEC }
};

const char *const ct_codec_names[CT_CODEC_ROWS + 1] = {
#define CT_CODEC(constant, number, name, ...) [CT_CODEC_ROW(number)] = #name,
#include "catalog/codecs.def"
#undef CT_CODEC
    [CT_FIRST_CUSTOM_CODEC] = "custom"
};

const char *const ct_direction_names[] = { "compress", "decompress", NULL };

const struct ct_codec_info *ct_codec_info(unsigned codec)
{
    unsigned row = ct_codec_row(codec);
    return &ct_codecs[row < CT_CODEC_ROWS ? row : CT_FIRST_CUSTOM_CODEC];
}

const struct ct_codec_info *ct_codec_named(const char *name)
{
    int row = ct_word_index(ct_codec_names, name, strlen(name));
    return row < 0 || ct_codec_is_custom(ct_codecs[row].number) ? NULL : &ct_codecs[row];
}

/* A wheel's or a jar's copy has more after the name, as in libzstd-1a2b3c4d.so. */
const struct ct_codec_info *ct_codec_in_library(const char *file_name)
{
    const struct ct_codec_info *found = NULL;
    /* The last that fits, since libz-ng.so starts like a copy of libz.so. */
    for (size_t row = 0; row < CT_CODEC_ROWS && ct_starts_with(file_name, "lib"); row++) {
        const char *library = ct_codecs[row].library;
        size_t stem = library ? strcspn(library, ".") : 0;
        if (stem && strncmp(file_name, library, stem) == 0 &&
            (!library[stem] || file_name[stem] == '.' || file_name[stem] == '-'))
            found = &ct_codecs[row];
    }
    return found;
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

void ct_add_setting(struct ct_text *text, const char *codec, int32_t level)
{
    ct_text_add(text, codec);
    if (level == COMPTRACE_LEVEL_UNKNOWN)
        return;
    ct_text_add(text, " level ");
    ct_text_add_signed(text, level);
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
