/* Lines that fit a terminal. Everything put on a terminal is made printable first. */
#ifndef CT_EXPORT_TERMINAL_H
#define CT_EXPORT_TERMINAL_H

#include "base/text.h"
#include "export/writer.h"

enum { CT_NARROWEST_TERMINAL = 60, CT_USUAL_TERMINAL = 80, CT_WIDEST_TERMINAL = 240 };

struct ct_terminal {
    struct ct_writer *writer;
    size_t width, column;
    size_t indent;            /* of the lines that a long one is wrapped onto */
    size_t longest_paragraph; /* in lines, or 0 for no limit */
};

/* The columns that a string takes once it is printable. */
size_t ct_terminal_measure(const char *string);

/* As much as fits in `room` columns, ending in "..." if that is not all. */
void ct_terminal_put(struct ct_terminal *terminal, const char *string, size_t room);
/* Spaces up to a column. */
void ct_terminal_tab(struct ct_terminal *terminal, size_t column);
/* Keeps the phrase whole, after `gap` spaces or on a new line. */
void ct_terminal_phrase(struct ct_terminal *terminal, const char *phrase, size_t gap);
/* Wraps at spaces, and cuts what is past the longest paragraph. */
void ct_terminal_words(struct ct_terminal *terminal, const char *words);
void ct_terminal_end_line(struct ct_terminal *terminal);

#endif
