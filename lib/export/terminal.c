#include "export/terminal.h"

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

size_t ct_terminal_measure(const char *string)
{
    char shown[20];
    size_t columns = 0;
    while (*string)
        columns += take_character(&string, shown);
    return columns;
}

void ct_terminal_put(struct ct_terminal *terminal, const char *string, size_t room)
{
    bool cut = ct_terminal_measure(string) > room;
    size_t end = terminal->column + (cut ? CT_MAX(room, 3) - 3 : room);
    while (*string) {
        char shown[20];
        size_t columns = take_character(&string, shown);
        if (terminal->column + columns > end)
            break;
        ct_put(terminal->writer, shown);
        terminal->column += columns;
    }
    if (cut) {
        ct_put(terminal->writer, "...");
        terminal->column += 3;
    }
}

void ct_terminal_tab(struct ct_terminal *terminal, size_t column)
{
    for (; terminal->column < column; terminal->column++)
        ct_put(terminal->writer, " ");
}

static bool fits(const struct ct_terminal *terminal, const char *phrase, size_t gap)
{
    return terminal->column <= terminal->indent ||
           terminal->column + gap + ct_terminal_measure(phrase) <= terminal->width;
}

void ct_terminal_phrase(struct ct_terminal *terminal, const char *phrase, size_t gap)
{
    if (!fits(terminal, phrase, gap))
        ct_terminal_end_line(terminal);
    ct_terminal_tab(terminal, terminal->column > terminal->indent ? terminal->column + gap
                                                                  : terminal->indent);
    ct_terminal_put(terminal, phrase, terminal->width - terminal->column);
}

void ct_terminal_words(struct ct_terminal *terminal, const char *words)
{
    for (size_t line = 1; *words;) {
        char word[CT_WIDEST_TERMINAL + 1];
        struct ct_text text = ct_text_over(word, sizeof word);
        size_t length = strcspn(words, " ");
        ct_text_add_bytes(&text, words, length);
        if (!fits(terminal, word, 1) && ++line == terminal->longest_paragraph) {
            ct_terminal_phrase(terminal, words, 1);
            return;
        }
        ct_terminal_phrase(terminal, word, 1);
        words += length + strspn(words + length, " ");
    }
}

void ct_terminal_end_line(struct ct_terminal *terminal)
{
    ct_put(terminal->writer, "\n");
    terminal->column = 0;
}
