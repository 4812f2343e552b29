#include "export/page.h"

#include <string.h>

#include "base/compiler.h"

/* Takes one character off a string, as it will be shown, and returns its columns. */
static size_t take_character(const char **string, char shown[static 20])
{
    char raw[5] = { 0 };
    const char *start = *string;
    uint32_t character = ct_utf8_next(string);
    memcpy(raw, start, (size_t)(*string - start));
    struct ct_text text = ct_text_over(shown, 20);
    ct_text_add_printable(&text, raw);
    if (!ct_character_is_plain(character))
        return text.length;
    /* wcwidth would need the host's locale. Too wide a guess only shortens a line. */
    return character >= 0x2e80 || (character >= 0x1100 && character < 0x1160) ? 2 : 1;
}

size_t ct_page_measure(const char *string)
{
    char shown[20];
    size_t columns = 0;
    while (*string)
        columns += take_character(&string, shown);
    return columns;
}

void ct_page_put(struct ct_page *page, const char *string, size_t room)
{
    bool cut = ct_page_measure(string) > room;
    size_t end = page->column + (cut ? CT_MAX(room, 3) - 3 : room);
    while (*string) {
        char shown[20];
        size_t columns = take_character(&string, shown);
        if (page->column + columns > end)
            break;
        ct_put(page->writer, shown);
        page->column += columns;
    }
    if (cut) {
        ct_put(page->writer, "...");
        page->column += 3;
    }
}

void ct_page_tab(struct ct_page *page, size_t column)
{
    for (; page->column < column; page->column++)
        ct_put(page->writer, " ");
}

void ct_page_phrase(struct ct_page *page, const char *phrase, size_t gap)
{
    if (page->column > page->indent && page->column + gap + ct_page_measure(phrase) > page->width)
        ct_page_end_line(page);
    ct_page_tab(page, page->column > page->indent ? page->column + gap : page->indent);
    ct_page_put(page, phrase, page->width - page->column);
}

void ct_page_words(struct ct_page *page, const char *words)
{
    while (*words) {
        char word[CT_WIDEST_PAGE + 1];
        struct ct_text text = ct_text_over(word, sizeof word);
        size_t length = strcspn(words, " ");
        ct_text_add_bytes(&text, words, length);
        ct_page_phrase(page, word, 1);
        words += length + strspn(words + length, " ");
    }
}

void ct_page_end_line(struct ct_page *page)
{
    ct_put(page->writer, "\n");
    page->column = 0;
}
