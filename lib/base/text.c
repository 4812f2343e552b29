#include "base/text.h"

#include <string.h>

struct ct_text ct_text_over(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct ct_text){ .bytes = buffer, .capacity = capacity };
}

void ct_text_add_bytes(struct ct_text *text, const char *bytes, size_t size)
{
    size_t room = text->capacity - 1 - text->length;
    if (size > room) {
        size = room;
        text->overflowed = true;
    }
    memcpy(text->bytes + text->length, bytes, size);
    text->length += size;
    text->bytes[text->length] = '\0';
}

void ct_text_add(struct ct_text *text, const char *string)
{
    ct_text_add_bytes(text, string, strlen(string));
}

static void add_digits(struct ct_text *text, uint64_t number, unsigned base, unsigned least)
{
    char digits[20];
    size_t first = sizeof digits;
    while (first > 0 && (number || sizeof digits - first < least)) {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    }
    ct_text_add_bytes(text, digits + first, sizeof digits - first);
}

void ct_text_add_number(struct ct_text *text, uint64_t number)
{
    add_digits(text, number, 10, 1);
}

void ct_text_add_signed(struct ct_text *text, int64_t number)
{
    if (number < 0)
        ct_text_add(text, "-");
    ct_text_add_number(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void ct_text_add_hex(struct ct_text *text, uint64_t number, unsigned digits)
{
    add_digits(text, number, 16, digits);
}

void ct_text_add_fixed(struct ct_text *text, double number, unsigned decimals)
{
    uint64_t scale = 1;
    for (unsigned place = 0; place < decimals; place++)
        scale *= 10;
    /* The cap keeps the result within the 64-bit integers of any JSON reader. */
    number = number > 9e18 ? 9e18 : number > 0 ? number : 0;
    uint64_t whole = (uint64_t)number;
    uint64_t fraction = ((uint64_t)((number - (double)whole) * (double)scale * 2) + 1) / 2;
    ct_text_add_number(text, whole + fraction / scale);
    if (decimals) {
        ct_text_add(text, ".");
        add_digits(text, fraction % scale, 10, decimals);
    }
}

void ct_text_add_printable(struct ct_text *text, const char *string)
{
    while (*string && !text->overflowed) {
        const char *start = string;
        bool plain = ct_character_is_plain(ct_utf8_next(&string));
        size_t size = (size_t)(string - start);
        if (text->length + (plain ? size : 4 * size) >= text->capacity) {
            text->overflowed = true; /* never half a character */
        } else if (plain) {
            ct_text_add_bytes(text, start, size);
        } else {
            for (; start < string; start++) {
                ct_text_add(text, "\\x");
                ct_text_add_hex(text, (unsigned char)*start, 2);
            }
        }
    }
}

uint32_t ct_utf8_next(const char **string)
{
    static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
    const unsigned char *bytes = (const unsigned char *)(*string)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return CT_NOT_UTF8;
    unsigned more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    uint32_t character = bytes[0] & (0x3fU >> more);
    for (unsigned i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return CT_NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    if (character < smallest[more] || character > 0x10ffff ||
        (character >= 0xd800 && character <= 0xdfff))
        return CT_NOT_UTF8;
    *string += more;
    return character;
}

bool ct_character_is_plain(uint32_t character)
{
    bool control = character < 0x20 || (character >= 0x7f && character <= 0x9f);
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return !control && !reorders && character != CT_NOT_UTF8;
}

int ct_word_index(const char *const *list, const char *word, size_t length)
{
    for (int index = 0; list[index]; index++)
        if (strlen(list[index]) == length && memcmp(list[index], word, length) == 0)
            return index;
    return -1;
}

bool ct_starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

const char *ct_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
