/*
 * A web page that needs nothing else. Its markup, style and scripts are fixed when the command is
 * built (pages.mk), and its content policy allows no others. The scripts draw the JSON that is
 * added here, so users' text is never markup.
 */
#ifndef CT_CLI_FORMATS_PAGES_PAGE_H
#define CT_CLI_FORMATS_PAGES_PAGE_H

#include "export/writer.h"

typedef void ct_content_writer(struct ct_writer *writer, const void *content);

struct ct_page {
    const char *html;              /* as pages.mk assembled it */
    const char *data_id;           /* the one that its script gives to startPage */
    ct_content_writer *write_text; /* for a browser without scripts */
    ct_content_writer *write_json;
};

void ct_write_page(struct ct_writer *writer, const struct ct_page *page, const void *content);

/* JSON for other programs to take out of a page. They find it by its type, which it alone has. */
struct ct_attachment {
    const char *id;
    ct_content_writer *write_json; /* NULL leaves it out */
};

void ct_write_page_with(struct ct_writer *writer, const struct ct_page *page,
                        const struct ct_attachment *attachment, const void *content);

#endif
