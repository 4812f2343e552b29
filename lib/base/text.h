/*
 * Building text in a fixed buffer. printf will not do inside a host: it follows the host's locale,
 * needs kilobytes of stack and is not for signal handlers.
 */
#ifndef CT_BASE_TEXT_H
#define CT_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Always NUL-terminated. What does not fit is left out, and `overflowed` says so. */
struct ct_text {
    char *bytes;
    size_t capacity, length;
    bool overflowed;
};

struct ct_text ct_text_over(char *buffer, size_t capacity);
void ct_text_add_bytes(struct ct_text *text, const char *bytes, size_t size);
void ct_text_add(struct ct_text *text, const char *string);
void ct_text_add_number(struct ct_text *text, uint64_t number);
void ct_text_add_signed(struct ct_text *text, int64_t number);
/* With at least `digits` digits. */
void ct_text_add_hex(struct ct_text *text, uint64_t number, unsigned digits);
/* A number that is not negative, rounded to `decimals` places. */
void ct_text_add_fixed(struct ct_text *text, double number, unsigned decimals);
/* Someone else's text for a terminal: whatever is not plain is shown as \xNN. */
void ct_text_add_printable(struct ct_text *text, const char *string);

#define CT_NOT_UTF8 UINT32_MAX

/* Reads one character of a string and moves past it. A stray byte gives CT_NOT_UTF8. */
uint32_t ct_utf8_next(const char **string);
/* False for stray bytes, and for characters that steer a terminal or reorder a line. */
bool ct_character_is_plain(uint32_t character);

/* The place of a word in a NULL-terminated list, or -1. */
int ct_word_index(const char *const *list, const char *word, size_t length);
bool ct_starts_with(const char *string, const char *start);
const char *ct_base_name(const char *path);

#endif
