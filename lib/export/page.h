/* Lines that fit a terminal. Everything put on a page is made printable first. */
#ifndef CT_EXPORT_PAGE_H
#define CT_EXPORT_PAGE_H

#include "base/text.h"
#include "export/writer.h"

enum { CT_NARROWEST_PAGE = 60, CT_USUAL_PAGE = 80, CT_WIDEST_PAGE = 240 };

struct ct_page {
    struct ct_writer *writer;
    size_t width, column;
    size_t indent; /* of the lines that a long one is wrapped onto */
};

/* The columns that a string takes once it is printable. */
size_t ct_page_measure(const char *string);

/* As much as fits in `room` columns, ending in "..." if that is not all. */
void ct_page_put(struct ct_page *page, const char *string, size_t room);
/* Spaces up to a column. */
void ct_page_tab(struct ct_page *page, size_t column);
/* Keeps the phrase whole, after `gap` spaces or on a new line. */
void ct_page_phrase(struct ct_page *page, const char *phrase, size_t gap);
/* Wraps at spaces. */
void ct_page_words(struct ct_page *page, const char *words);
void ct_page_end_line(struct ct_page *page);

#endif
